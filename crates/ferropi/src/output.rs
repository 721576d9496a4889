//! What a command gives back, and how it is printed.

use std::io::{self, Write};

use pi_common::text::sanitise;

/// The exit code of a search without a hit, as with grep.
pub const NOTHING_FOUND: u8 = 1;
/// The exit code of any error, which is also what clap gives for wrong usage.
pub const FAILED: u8 = 2;

/// A command's result, in both forms.
pub struct Output {
    pub text: String,
    pub json: serde_json::Value,
    pub code: u8,
}

impl Output {
    /// Gives the exit code.
    pub fn print(&self, as_json: bool) -> anyhow::Result<u8> {
        let text = if as_json { format!("{:#}", self.json) } else { self.text.clone() };
        // A pin is stored byte for byte, escapes too. Tabs are content.
        let text = text.split('\t').map(sanitise).collect::<Vec<_>>().join("\t");
        match writeln!(io::stdout(), "{text}") {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(self.code),
        }
    }
}

/// The day and minute of a Unix time in milliseconds, in the user's time zone.
pub fn local_time(milliseconds: Option<u64>) -> String {
    let time = milliseconds.and_then(|time| jiff::Timestamp::from_millisecond(time.try_into().ok()?).ok());
    time.map_or("no date".into(), |it| it.to_zoned(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string())
}
