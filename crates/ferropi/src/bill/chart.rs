//! The context's size over a session.

use pi_common::text::count;
use schedule::Reported;

const CHART_COLUMNS: usize = 50;
const CHART_ROWS: u64 = 8;

/// Each column is the largest of its requests. Where `auto` reaches, it covers the other.
pub fn chart(recorded: &[Reported], auto: &[Reported]) -> String {
    let columns = CHART_COLUMNS.min(recorded.len());
    let heights = |sizes: &[Reported]| -> Vec<u64> {
        let largest =
            |column: usize| sizes[column * sizes.len() / columns..(column + 1) * sizes.len() / columns].iter().max();
        (0..columns).map(|column| largest(column).map_or(0, |size| size.0)).collect()
    };
    let (recorded_heights, auto_heights) = (heights(recorded), heights(auto));
    let top = recorded_heights.iter().chain(&auto_heights).copied().max().unwrap_or(0);
    let row = |row: u64| {
        let middle = top * (2 * row - 1) / (2 * CHART_ROWS);
        let cell = |(recorded, auto): (&u64, &u64)| match () {
            () if *auto > middle => '█',
            () if *recorded > middle => '░',
            () => ' ',
        };
        let scale = if row.is_multiple_of(CHART_ROWS / 2) { count(top * row / CHART_ROWS) } else { String::new() };
        let cells: String = recorded_heights.iter().zip(&auto_heights).map(cell).collect();
        format!("  {scale:>5} │{}\n", cells.trim_end())
    };
    let rows: String = (1..=CHART_ROWS).rev().map(row).collect();
    format!("{rows}        └ request 1 to {}", recorded.len())
}
