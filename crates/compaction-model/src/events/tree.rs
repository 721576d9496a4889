//! `/tree`: the summary of a branch that is left, and the pins that stay on it.

use std::cell::RefCell;
use std::rc::Rc;

use checkpoint::stored::Pin;
use pi_common::host::{Context, Data, Severity};
use pi_common::text::{label, shorten};

use crate::methods::Parts;
use crate::report::tell_after_redraw;

pub struct Tree {
    parts: Rc<Parts>,
    /// The pins of the branch that is being left.
    pins: RefCell<Vec<Pin>>,
}

impl Tree {
    pub fn new(parts: Rc<Parts>) -> Self {
        Self { parts, pins: RefCell::default() }
    }

    pub async fn before(&self, _event: &Data, ctx: &dyn Context) -> Option<Data> {
        let pins = self.parts.session.sync(ctx).await.history.pins();
        self.pins.replace(pins);
        None
    }

    pub async fn after(&self, _event: &Data, ctx: &Rc<dyn Context>) {
        let mut left = self.pins.take();
        if left.is_empty() {
            return;
        }
        let here = self.parts.session.sync(&**ctx).await.history.pins();
        left.retain(|pin| here.iter().all(|other| other.text != pin.text));
        if !left.is_empty() {
            let lines: String = left.iter().map(|pin| format!("\n- {}", shorten(&label(&pin.text), 200))).collect();
            let text =
                format!("Pinned only on the branch that you left:{lines}\n/compaction-model pin <text> pins it here.");
            tell_after_redraw(&self.parts.pi, ctx, Severity::Warning, text);
        }
    }
}
