//! The magic8ball extension: a builder model gathers neutral facts, and a classifier turns them into odds.
//!
//! | Module | Job |
//! |---|---|
//! | `question`, `protocol`, `fault`, `prompts` | What the agent and the builder are told, and may say |
//! | `decision`, `meter` | One call from start to end, and its limits |
//! | `builder`, `conversation`, `state` | Gathering the facts |
//! | `workspace` | The three tools that read the project, and their guard |
//! | `classifier` | The odds, in both orders |
//! | `settings`, `view`, `transcript`, `viewer` | What the user types and sees |

mod builder;
mod classifier;
mod conversation;
mod decision;
mod extension;
mod fault;
mod meter;
mod prompts;
mod protocol;
mod question;
mod settings;
mod state;
mod transcript;
mod view;
mod viewer;
mod workspace;

pub use extension::Magic8Ball;
pub use prompts::ABSTENTION;
pub use question::ABSTAIN;

#[cfg(target_family = "wasm")]
pi_bridge::export!(Magic8Ball);
