//! What the ferropi extensions share, and the traits through which they see Pi.
//!
//! This crate registers nothing, picks no model by itself and has no global state. It knows no JavaScript:
//! `pi-bridge` implements [`host`] on the real Pi.
//!
//! ```
//! use pi_common::grammar::{Form, Grammar, Slot};
//!
//! let grammar = Grammar { command: "/greet", forms: &[Form::new(1, &[Slot::Word("say"), Slot::Text("text")], "")] };
//! assert_eq!(grammar.parse("say hello  there").unwrap(), (1, vec!["hello  there"]));
//! ```

mod foreign;
pub mod grammar;
pub mod host;
pub mod models;
pub mod picker;
pub mod reply;
pub mod report;
pub mod request;
pub mod scoped;
pub mod settings;
mod strict;
pub mod text;
pub mod tier;
pub mod tool;
pub mod view;
pub mod waiting;
