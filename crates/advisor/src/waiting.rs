//! The screen that shows the reply to `/advisor ask` as it comes, and takes Escape.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::channel::oneshot;
use pi_common::host::{Context, Mode};
use pi_common::models::Selection;
use pi_common::tool::Deadline;
use pi_common::view::{Flow, Key, Row, Screen, Style, Window};

use crate::consult::Progress;
use crate::view;

pub struct Waiting {
    deadline: Rc<Deadline>,
    model: RefCell<Option<Selection>>,
    text: RefCell<String>,
    window: RefCell<Option<Rc<dyn Window>>>,
    /// Fired when the request goes, and dropped if it never does.
    sending: Cell<Option<oneshot::Sender<()>>>,
    sent: Cell<Option<oneshot::Receiver<()>>>,
    is_finished: Cell<bool>,
}

impl Waiting {
    pub fn new(deadline: Rc<Deadline>) -> Self {
        let (sender, receiver) = oneshot::channel();
        Self {
            deadline,
            model: RefCell::default(),
            text: RefCell::default(),
            window: RefCell::default(),
            sending: Cell::new(Some(sender)),
            sent: Cell::new(Some(receiver)),
            is_finished: Cell::new(false),
        }
    }

    /// Opens once the request is on its way, since until then a dialog may need the keyboard.
    pub async fn show(self: &Rc<Self>, ctx: &dyn Context) {
        let Some(sent) = self.sent.take().filter(|_| ctx.mode() == Mode::Tui) else { return };
        if sent.await.is_ok() {
            ctx.show(self.clone()).await;
        }
    }

    pub fn update(&self, progress: &Progress<'_>) {
        let Progress::Waiting(model, text) = progress else { return };
        self.model.replace(Some((*model).clone()));
        self.text.replace((*text).into());
        self.sending.take().map(|sender| sender.send(()));
        self.window.borrow().iter().for_each(|window| window.redraw());
    }

    pub fn finish(&self) {
        self.is_finished.set(true);
        drop(self.sending.take());
        self.window.take().iter().for_each(|window| window.close());
    }

    /// The model that was asked, if one was.
    pub fn model(&self) -> Option<Selection> {
        self.model.borrow().clone()
    }
}

impl Screen for Waiting {
    fn rows(&self, _width: usize, height: usize) -> Vec<Row> {
        let reply = view::streaming(&self.text.borrow(), height.saturating_sub(8).max(1));
        [vec![Row::Rule], reply, vec![Row::Clipped(vec![Style::Dim.label("esc cancel")]), Row::Rule]].concat()
    }

    fn press(&self, key: Key) -> Flow {
        if key == Key::Cancel {
            self.deadline.cancel();
        }
        Flow::Stay
    }

    fn opened(&self, window: Rc<dyn Window>) {
        if self.is_finished.get() { window.close() } else { drop(self.window.replace(Some(window))) }
    }
}
