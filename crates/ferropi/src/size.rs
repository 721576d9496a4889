//! Sizes as people type them.

/// A size such as `20000`, `20k` or `1.5M`.
pub fn tokens(text: &str) -> Result<usize, &'static str> {
    let text = text.to_lowercase().replace([',', '_'], "");
    let count = text.replace('k', "e3").replace('m', "e6").parse::<f64>().ok().filter(|it| (0.0..=1e9).contains(it));
    count.map(|count| count.round() as usize).ok_or("give a number of tokens, such as 20000 or 20k")
}
