//! The screen that shows a command's slow work as it goes, and takes Escape.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::channel::oneshot;
use futures::future::join;

use crate::host::{Context, Mode};
use crate::view::{Flow, Key, Row, Screen, Style, Window, line};

/// The rules, the status, the hint and Pi's footer.
const OTHER_ROWS: usize = 8;

/// It opens at the first [`say`](Self::say), so that the work can still ask the user something before that.
pub struct Waiting {
    on_escape: Box<dyn Fn()>,
    status: RefCell<String>,
    text: RefCell<String>,
    window: RefCell<Option<Rc<dyn Window>>>,
    /// Fired by the first `say`, and dropped if none comes.
    opener: Cell<Option<oneshot::Sender<()>>>,
    opening: Cell<Option<oneshot::Receiver<()>>>,
    is_finished: Cell<bool>,
}

/// Awaits `work` behind one line of status. `on_escape` must make the work end.
pub async fn show_while<T>(
    ctx: &dyn Context,
    status: &str,
    on_escape: impl Fn() + 'static,
    work: impl Future<Output = T>,
) -> T {
    let waiting = Waiting::new(on_escape);
    waiting.say(status, "");
    waiting.during(ctx, work).await
}

impl Waiting {
    /// `on_escape` must make the work end.
    pub fn new(on_escape: impl Fn() + 'static) -> Rc<Self> {
        let (opener, opening) = oneshot::channel();
        Rc::new(Self {
            on_escape: Box::new(on_escape),
            status: RefCell::default(),
            text: RefCell::default(),
            window: RefCell::default(),
            opener: Cell::new(Some(opener)),
            opening: Cell::new(Some(opening)),
            is_finished: Cell::new(false),
        })
    }

    /// Shows a line of status, and below it the end of a text.
    pub fn say(&self, status: &str, text: &str) {
        self.status.replace(status.into());
        self.text.replace(text.trim().into());
        self.opener.take().map(|opener| opener.send(()));
        self.window.borrow().iter().for_each(|window| window.redraw());
    }

    /// Awaits `work`. Outside the terminal UI it does no more than that.
    pub async fn during<T>(self: &Rc<Self>, ctx: &dyn Context, work: impl Future<Output = T>) -> T {
        let work = async {
            let result = work.await;
            self.is_finished.set(true);
            drop(self.opener.take());
            self.window.take().iter().for_each(|window| window.close());
            result
        };
        let show = async {
            let Some(opening) = self.opening.take().filter(|_| ctx.mode() == Mode::Tui) else { return };
            if opening.await.is_ok() && !self.is_finished.get() {
                ctx.show(self.clone()).await;
            }
        };
        join(work, show).await.0
    }
}

impl Screen for Waiting {
    fn rows(&self, _width: usize, height: usize) -> Vec<Row> {
        let text = self.text.borrow();
        let tail = Row::Tail(vec![Style::ToolOutput.lines(&text)], height.saturating_sub(OTHER_ROWS).max(1));
        let mut rows = vec![line(Style::Muted, &self.status.borrow())];
        rows.extend((!text.is_empty()).then_some(tail));
        rows.push(Row::Clipped(vec![Style::Dim.label("esc cancel")]));
        vec![Row::Rule, Row::Inset(rows), Row::Rule]
    }

    fn press(&self, key: Key) -> Flow {
        if key == Key::Cancel {
            (self.on_escape)();
        }
        Flow::Stay
    }

    fn opened(&self, window: Rc<dyn Window>) {
        if self.is_finished.get() { window.close() } else { drop(self.window.replace(Some(window))) }
    }
}
