//! What to draw in the terminal. The host applies Pi's theme and fits rows to the width.

use std::rc::Rc;

use crate::text::{label, sanitise};

/// One line of a view, before it is fitted to the width.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Row {
    /// Cut off at the edge.
    Clipped(Vec<Span>),
    /// Continued on as many lines as it needs.
    Wrapped(Vec<Span>),
    /// Wrapped, up to this many lines. If there are more, a line with the hint takes their place.
    Head(Vec<Span>, usize, Span),
    /// The last lines of a wrapped text, up to this many.
    Tail(Vec<Span>, usize),
    /// Rows within the margin that Pi gives its own notices.
    Inset(Vec<Row>),
    /// A border across the width.
    Rule,
    /// The screen's text box.
    Input,
}

/// A wrapped text in one style.
pub fn line(style: Style, text: &str) -> Row {
    Row::Wrapped(vec![style.lines(text)])
}

/// Rows as text without colours, for where there is no terminal UI.
pub fn plain(rows: &[Row]) -> String {
    let text = |row: &Row| match row {
        Row::Clipped(spans) | Row::Wrapped(spans) | Row::Head(spans, ..) | Row::Tail(spans, _) => {
            spans.iter().map(Span::text).collect()
        }
        Row::Inset(rows) => plain(rows),
        Row::Rule | Row::Input => String::new(),
    };
    rows.iter().map(text).collect::<Vec<String>>().join("\n")
}

/// Text in one style. It holds nothing that a terminal would obey.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    style: Style,
    text: String,
}

/// The colours of Pi's theme that we use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the theme colour of that name")]
pub enum Style {
    Text,
    Accent,
    Muted,
    Dim,
    Success,
    Warning,
    Error,
    ToolTitle,
    ToolOutput,
}

impl Style {
    /// Text in this style, on one line.
    pub fn label(self, text: &str) -> Span {
        Span { style: self, text: label(text) }
    }

    /// Text in this style that keeps its newlines, for a [`Row::Wrapped`].
    pub fn lines(self, text: &str) -> Span {
        Span { style: self, text: sanitise(text) }
    }
}

impl Span {
    /// Its style.
    pub fn style(&self) -> Style {
        self.style
    }

    /// Its text.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// A view that has the keyboard.
pub trait Screen {
    /// The rows for a terminal of this size.
    fn rows(&self, width: usize, height: usize) -> Vec<Row>;
    /// Handles a key.
    fn press(&self, key: Key) -> Flow;
    /// Whether it gets the page keys, which in Pi's full-screen mode scroll the transcript. An overlay always does.
    fn has_pages(&self) -> bool {
        false
    }
    /// Whether it lies over the transcript, and not in the editor's place.
    fn is_overlay(&self) -> bool {
        false
    }
    /// Gets the means to change without a key press, once the screen is up.
    fn opened(&self, _window: Rc<dyn Window>) {}
}

/// The terminal's side of an open [`Screen`].
pub trait Window {
    /// Has the screen drawn again.
    fn redraw(&self);
    /// Ends the screen.
    fn close(&self);
}

/// A key, after the user's key bindings.
#[derive(Debug, Clone, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "named after the keys")]
pub enum Key {
    Up,
    Down,
    PageUp,
    PageDown,
    Home,
    End,
    Tab,
    Confirm,
    Cancel,
    /// Any other key went to the text box, which now holds this.
    Typed(String),
}

/// Whether a screen stays open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// It does.
    Stay,
    /// It does not.
    Close,
}
