//! The magic8ball extension: a builder model gathers neutral facts, and a judge weighs the choices on them.
//!
//! | Module | Job |
//! |---|---|
//! | `question`, `protocol`, `fault`, `prompts` | What the agent and the builder are told, and may say |
//! | `decision`, `call`, `meter` | One call from start to end, and its limits |
//! | `builder`, `conversation`, `sources`, `state` | Gathering the facts |
//! | `workspace` | The three tools that read the project, and their guard |
//! | `classifier`, `votes` | The two kinds of judge: a classifier's odds, and a chat model's votes |
//! | `settings`, `commands`, `reading`, `record`, `view`, `transcript`, `viewer` | What the user types and sees |

mod builder;
mod call;
mod classifier;
mod commands;
mod conversation;
mod decision;
mod extension;
mod fault;
mod meter;
mod prompts;
mod protocol;
mod question;
mod reading;
mod record;
mod settings;
mod sources;
mod state;
mod transcript;
mod view;
mod viewer;
mod votes;
mod workspace;

pub use commands::Magic8Ball;
pub use prompts::ABSTENTION;
pub use question::ABSTAIN;

#[cfg(target_family = "wasm")]
pi_bridge::export!(Magic8Ball);
