//! The screen that scrolls through a transcript.

use std::cell::RefCell;
use std::rc::Rc;

use pi_common::host::Pi;
use pi_common::view::{Flow, Key, Row, Screen, Style};

/// The two rules and the hints.
const OTHER_ROWS: usize = 3;

pub struct Viewer {
    pi: Rc<dyn Pi>,
    text: String,
    layout: RefCell<Layout>,
}

#[derive(Default)]
struct Layout {
    width: usize,
    lines: Vec<String>,
    top: usize,
    page: usize,
}

impl Viewer {
    pub fn new(pi: Rc<dyn Pi>, text: String) -> Self {
        Self { pi, text, layout: RefCell::default() }
    }
}

impl Layout {
    fn scroll_to(&mut self, top: usize) {
        self.top = top.min(self.lines.len().saturating_sub(self.page));
    }
}

impl Screen for Viewer {
    fn rows(&self, width: usize, height: usize) -> Vec<Row> {
        let layout = &mut *self.layout.borrow_mut();
        if layout.width != width {
            (layout.width, layout.lines) = (width, self.pi.wrap(&self.text, width));
        }
        layout.page = height.saturating_sub(OTHER_ROWS).max(1);
        layout.scroll_to(layout.top);
        let (top, all) = (layout.top, layout.lines.len());
        let end = all.min(top + layout.page);
        let row = |style: Style, text: &str| Row::Clipped(vec![style.label(text)]);
        let lines = layout.lines[top..end].iter();
        let body = lines.map(|line| row(if line.starts_with("── ") { Style::Accent } else { Style::Text }, line));
        let hints = format!("{}-{end}/{all} · esc close · ↑↓ pgup pgdn home end", top + 1);
        [Row::Rule].into_iter().chain(body).chain([row(Style::Dim, &hints), Row::Rule]).collect()
    }

    fn is_overlay(&self) -> bool {
        true
    }

    fn press(&self, key: Key) -> Flow {
        let layout = &mut *self.layout.borrow_mut();
        layout.scroll_to(match key {
            Key::Cancel => return Flow::Close,
            Key::Up => layout.top.saturating_sub(1),
            Key::Down => layout.top + 1,
            Key::PageUp => layout.top.saturating_sub(layout.page),
            Key::PageDown => layout.top + layout.page,
            Key::Home => 0,
            Key::End => usize::MAX,
            _ => layout.top,
        });
        Flow::Stay
    }
}
