//! What the models of the latest call were sent and said. It is off by default, and only ever in memory.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use mask::mask;
use pi_common::text::sanitise;
use pi_common::tool::word;

use crate::fault::Fault;

const MOST_BYTES: usize = 128_000;
const MOST_ID_BYTES: usize = 512;

#[derive(Default)]
pub struct Transcripts {
    is_on: Cell<bool>,
    latest: RefCell<Option<Rc<RefCell<Capture>>>>,
}

/// A call's means to write. It goes dead when the capture is erased, or a later call takes its place.
pub struct Recorder(Weak<RefCell<Capture>>);

#[derive(Default)]
struct Capture {
    ending: Option<String>,
    body: String,
    is_cut: bool,
    /// Kept apart, so that it shows after a cut.
    refusal: String,
}

impl Transcripts {
    pub fn is_on(&self) -> bool {
        self.is_on.get()
    }

    pub fn switch(&self, on: bool) {
        self.is_on.set(on);
        self.latest.borrow_mut().take_if(|_| !on);
    }

    pub fn begin(&self) -> Recorder {
        self.latest.replace(self.is_on().then(Rc::default));
        Recorder(self.latest.borrow().as_ref().map(Rc::downgrade).unwrap_or_default())
    }

    pub fn text(&self) -> Option<String> {
        let latest = self.latest.borrow();
        let Capture { ending, body, is_cut, refusal } = &*latest.as_ref()?.borrow();
        let (status, cut) =
            (ending.as_deref().unwrap_or("running"), if *is_cut { "\n[cut at 128000 bytes]" } else { "" });
        Some(sanitise(&format!("magic8ball transcript: {status}{body}{cut}{refusal}")))
    }
}

impl Recorder {
    /// `text` is only made if it will be kept.
    pub fn record(&self, title: &str, text: impl FnOnce() -> String) {
        self.write(|capture| {
            if !capture.is_cut {
                capture.body += &format!("\n\n── {title}\n{}", mask(text().trim()));
                capture.is_cut = capture.body.len() > MOST_BYTES;
                capture.body.truncate(capture.body.floor_char_boundary(MOST_BYTES));
            }
        });
    }

    pub fn refusal(&self, tool: &str, id: &str) {
        let id = &id[..id.floor_char_boundary(MOST_ID_BYTES)];
        self.write(|capture| capture.refusal = format!("\n\n── Failure of {tool} ({id})\ntool-denied-or-failed"));
    }

    pub fn finish(&self, fault: Option<&Fault>) {
        let ending = fault.map_or("completed".into(), |fault| format!("failed ({})", word(&fault.code)));
        self.write(|capture| capture.ending = Some(ending));
    }

    fn write(&self, change: impl FnOnce(&mut Capture)) {
        if let Some(capture) = self.0.upgrade() {
            change(&mut capture.borrow_mut());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_call_writes_and_a_refusal_outlasts_the_cut() {
        let transcripts = Transcripts::default();
        transcripts.switch(true);
        let [earlier, latest] = [transcripts.begin(), transcripts.begin()];
        earlier.record("Earlier", String::new);
        latest.record("Long", || "é".repeat(MOST_BYTES));
        latest.refusal("tool", "1");
        let text = transcripts.text().unwrap();
        assert!(text.starts_with("magic8ball transcript: running\n\n── Long") && text.len() < MOST_BYTES + 200);
        assert!(text.ends_with("é\n[cut at 128000 bytes]\n\n── Failure of tool (1)\ntool-denied-or-failed"));
        transcripts.switch(false);
        transcripts.switch(true);
        latest.finish(None);
        assert_eq!(transcripts.text(), None);
    }
}
