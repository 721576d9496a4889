//! The advisor extension: consultations with a second model that has no tools and sees only what is written to it.
//!
//! | Module | Job |
//! |---|---|
//! | `protocol`, `fault`, `prompts` | What the agent and the advisor are told |
//! | `consultation`, `replay`, `state` | A consultation's history, in the session and in memory |
//! | `consult` | One message and its reply |
//! | `review` | What the user can have sent of the session |
//! | `settings`, `commands`, `view` | What the user types and sees |

mod commands;
mod consult;
mod consultation;
mod extension;
mod fault;
mod prompts;
mod protocol;
mod replay;
mod review;
mod settings;
mod state;
mod view;

pub use state::Advisor;

#[cfg(target_family = "wasm")]
pi_bridge::export!(Advisor);
