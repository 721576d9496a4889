//! Asking the schedule, starting the notes that it calls for, and showing how they stand.

use std::rc::Rc;

use pi_common::host::Context;
use schedule::{Action, Event, Moment, Room};

use crate::config::Plan;
use crate::methods::{Order, Parts};
use crate::ui::Footer;

pub struct Ahead {
    parts: Rc<Parts>,
    footer: Footer,
}

impl Ahead {
    pub fn new(parts: Rc<Parts>) -> Self {
        Self { parts, footer: Footer::default() }
    }

    /// What the schedule wants at this moment. Notes are started here; a compaction is the caller's to make.
    pub async fn decide(
        self: &Rc<Self>,
        moment: Moment,
        plan: &Plan,
        room: &Room,
        ctx: &Rc<dyn Context>,
    ) -> Option<Action> {
        let (Parts { pi, timing, background, .. }, focus) = (&*self.parts, plan.standing_focus());
        background.check(plan, &focus, &**ctx);
        let action = timing.schedule().decide(moment, room, background.notes());
        let Some(Action::WriteNotes { cut }) = action else { return action };
        let ended = background
            .start(&Order { plan, focus: &focus, room, cut, left_from: None, is_manual: false }, &**ctx)
            .await;
        self.show(&**ctx);
        let (ahead, ctx) = (self.clone(), ctx.clone());
        pi.spawn(Box::pin(async move {
            if let Some(succeeded) = ended.await {
                ahead.parts.timing.schedule().note(Event::NotesEnded { succeeded });
                ahead.show(&*ctx);
            }
        }));
        None
    }

    /// Brings the footer up to date.
    pub fn show(&self, ctx: &dyn Context) {
        self.footer.show(self.parts.background.notes(), ctx);
    }
}
