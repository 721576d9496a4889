//! The results, as a Markdown table that also reads well in a terminal.

/// One line of the table.
pub struct Line([String; 5]);

impl Line {
    /// `baseline` names its source unless that is stock Pi.
    pub fn new(measure: impl ToString, baseline: impl ToString, ours: impl ToString) -> Self {
        Self([measure.to_string(), baseline.to_string(), ours.to_string(), String::new(), String::new()])
    }

    pub fn target(mut self, target: &str, is_met: bool) -> Self {
        self.0[3] = target.to_owned();
        self.0[4] = if is_met { "met" } else { "MISSED" }.to_owned();
        self
    }
}

pub fn render(lines: &[Line]) -> String {
    let header = ["Measure", "Stock Pi, or baseline", "ferropi", "Target", "Result"].map(str::to_owned);
    let rows = || lines.iter().map(|line| &line.0);
    let width = |column: usize| rows().chain([&header]).map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; 5] = std::array::from_fn(width);
    let rule = widths.map(|width| "-".repeat(width));
    let draw = |row: &[String; 5]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("| {cell:width$} ")).collect();
        cells + "|\n"
    };
    [&header, &rule].into_iter().chain(rows()).map(draw).collect()
}

pub fn ms(milliseconds: f64) -> String {
    let decimals = [1.0, 100.0].into_iter().filter(|&limit| milliseconds.abs() < limit).count();
    format!("{milliseconds:.decimals$} ms")
}

pub fn percent(part: usize, whole: usize) -> String {
    format!("{:.0}% of {whole}", 100.0 * part as f64 / whole.max(1) as f64)
}
