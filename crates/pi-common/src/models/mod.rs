//! Which model the user chose, and whether it can be used as chosen.

mod address;
mod catalog;
mod model;

pub use self::catalog::{Catalog, NativeSummary, Observer, SendRequest, choosable};
pub use pi_session::tokens::HELD_BACK;

pub use self::model::{Kind, Level, Model, Rates, Selection, Unusable};
