//! Rows to terminal lines, with Pi's theme and Pi's measure of width.

use pi_common::view::{Row, Span, Style};

use crate::js::{Js, args};
use crate::runtime::host;

pub struct Painter {
    pub theme: Js,
    pub width: usize,
    /// The screen's text box, if it is a screen.
    pub input: Js,
}

impl Painter {
    pub fn paint(&self, rows: Vec<Row>) -> Js {
        let tui = host().at("tui");
        let wrap = |spans: &[Span]| tui.call("wrapTextWithAnsi", args![self.styled(spans), self.width.max(1)]).each();
        let lines = |row| match row {
            Row::Clipped(spans) => vec![self.styled(&spans).into()],
            Row::Wrapped(spans) => wrap(&spans),
            Row::Head(spans, most, hint) => {
                let mut lines = wrap(&spans);
                if lines.len() > most {
                    lines.splice(most.., wrap(&[hint]));
                }
                lines
            }
            Row::Tail(spans, most) => {
                let mut lines = wrap(&spans);
                lines.split_off(lines.len().saturating_sub(most))
            }
            Row::Inset(rows) => {
                let inner =
                    Self { theme: self.theme.clone(), width: self.width.saturating_sub(2), input: self.input.clone() };
                inner.paint(rows).each().iter().map(|line| format!(" {}", line.string()).into()).collect()
            }
            Row::Rule => vec![self.theme.call("fg", args!["border", "─".repeat(self.width)])],
            Row::Input => self.input.call("render", args![self.width]).each(),
        };
        // Pi ends the process over a line that is too wide, and a wide character can outgrow a wrapped one.
        let fit = |line: Js| tui.call("truncateToWidth", args![line, self.width, "…"]);
        Js::list(&rows.into_iter().flat_map(lines).map(fit).collect::<Vec<_>>())
    }

    fn styled(&self, spans: &[Span]) -> String {
        let style = |span: &Span| self.theme.call("fg", args![colour(span.style()), span.text()]).string();
        spans.iter().map(style).collect()
    }
}

fn colour(style: Style) -> &'static str {
    match style {
        Style::Text => "text",
        Style::Accent => "accent",
        Style::Muted => "muted",
        Style::Dim => "dim",
        Style::Success => "success",
        Style::Warning => "warning",
        Style::Error => "error",
        Style::ToolTitle => "toolTitle",
        Style::ToolOutput => "toolOutput",
    }
}
