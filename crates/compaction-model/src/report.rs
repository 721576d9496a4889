//! Our notices.

use pi_common::host::{Context, Mode, Pi, Severity};
use pi_common::text::sanitise;

/// The custom type of our messages, and the mark of our `standard` compactions.
pub const NAME: &str = "pi-compaction-model";

/// Tells the user. Without a UI the text joins the conversation, so it must hold nothing from the session.
pub fn tell(pi: &dyn Pi, ctx: &dyn Context, severity: Severity, text: &str) {
    pi_common::report::report(pi, ctx, NAME, severity, text);
}

/// Tells the user what went wrong with a compaction, on standard error too where that spoils no screen.
pub fn alert(pi: &dyn Pi, ctx: &dyn Context, severity: Severity, text: &str) {
    if ctx.mode() != Mode::Tui {
        log(pi, text);
    }
    tell(pi, ctx, severity, text);
}

pub fn log(pi: &dyn Pi, text: &str) {
    pi.log(&format!("[{NAME}] {}", sanitise(text)));
}
