//! The session entry that holds the answer to a question of the user's.

use pi_common::host::Data;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::protocol::Decided;

pub const CUSTOM_TYPE: &str = "ferropi.magic8ball";
/// The first format always has odds. The second may have votes in their place.
pub const VERSION: u64 = 2;

/// The data of the entry.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub version: u64,
    /// In the form of the tool's.
    pub arguments: Value,
    pub result: Decided,
}

impl Record {
    /// One of a later version is passed over.
    pub fn read(data: &Data) -> Option<Self> {
        data.parse().filter(|record: &Self| record.version <= VERSION)
    }
}
