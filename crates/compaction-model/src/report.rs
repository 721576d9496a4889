//! Our notices.

use std::rc::Rc;

use pi_common::host::{Context, Mode, Pi, Severity};
use pi_common::text::sanitise;

/// The name on our lines of standard error, and the mark of our compactions.
pub const NAME: &str = "pi-compaction-model";
/// Long enough for Pi to have drawn the transcript anew.
const REDRAW_MS: f64 = 50.0;

pub fn tell(pi: &dyn Pi, ctx: &dyn Context, severity: Severity, text: &str) {
    pi_common::report::report(pi, ctx, NAME, severity, text);
}

/// Tells the user in a moment. After a compaction or a navigation the terminal drops all notices.
pub fn tell_after_redraw(pi: &Rc<dyn Pi>, ctx: &Rc<dyn Context>, severity: Severity, text: String) {
    if ctx.mode() != Mode::Tui {
        return tell(&**pi, &**ctx, severity, &text);
    }
    let (host, ctx) = (pi.clone(), ctx.clone());
    pi.spawn(Box::pin(async move {
        host.sleep(REDRAW_MS).await;
        tell(&*host, &*ctx, severity, &text);
    }));
}

/// Tells the user what went wrong with a compaction, and on standard error too if a client may not show it.
pub fn alert(pi: &dyn Pi, ctx: &dyn Context, severity: Severity, text: &str) {
    if ctx.mode() == Mode::Rpc {
        log(pi, text);
    }
    tell(pi, ctx, severity, text);
}

pub fn log(pi: &dyn Pi, text: &str) {
    pi.log(&format!("[{NAME}] {}", sanitise(text)));
}
