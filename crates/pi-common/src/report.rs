//! Telling the user, in every mode.

use serde_json::json;

use crate::host::{Context, Mode, Pi, Severity};
use crate::text::sanitise;

/// Shows a notice, or without a UI appends a message of `custom_type` that starts no turn.
///
/// Such a message reaches the conversation model, so `text` must hold nothing from the session.
pub fn report(pi: &dyn Pi, ctx: &dyn Context, custom_type: &str, severity: Severity, text: &str) {
    let text = sanitise(text);
    let delivered = if ctx.mode() == Mode::NoUi {
        let level = if severity == Severity::Error { severity } else { Severity::Info };
        pi.send_message(
            json!({"customType": custom_type, "content": text, "display": true, "details": {"level": level}}),
        )
    } else {
        ctx.notify(&text, severity)
    };
    if delivered.is_err() {
        pi.log(&format!("{custom_type}: a report could not be shown."));
    }
}
