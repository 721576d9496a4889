//! Telling the user, in every mode, and never the model.

use crate::host::{Context, Mode, Pi, Severity};
use crate::text::sanitise;

/// Shows a notice. Without a UI, a command's answer in print mode goes to standard output, and all else to standard
/// error under the extension's `name`, so that a script gets only what it asked for.
pub fn report(pi: &dyn Pi, ctx: &dyn Context, name: &str, severity: Severity, text: &str) {
    let text = sanitise(text);
    if ctx.mode() != Mode::NoUi {
        if ctx.notify(&text, severity).is_err() {
            pi.log(&format!("[{name}] A report could not be shown."));
        }
    } else if severity == Severity::Info && ctx.is_printed_command() {
        pi.print(&text);
    } else {
        pi.log(&format!("[{name}] {text}"));
    }
}
