//! `cargo xtask fit-tokens FILE...`: fits the costs in `pi_session::tokens` to o200k on these texts, and prints them.
//!
//! Give it code, JSON, logs, encoded data and prose in many languages. A cost that the texts say little about stays
//! near its present value.

use pi_session::tokens::{self, KINDS};

/// The texts are compared in pieces of about the size of a short message.
const PIECE_BYTES: usize = 600;
/// How strongly each cost is held to its present value, against the squared relative errors of the pieces.
const ANCHOR: f64 = 0.002;
const SWEEPS: usize = 2000;

fn main() -> Result<(), String> {
    let present: Vec<f64> = tokens::costs().map(|cost| f64::from(cost) / 100.0).collect();
    let mut pieces = Vec::new();
    for path in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
            pieces.push(shares(piece, present.len()));
        }
    }
    if pieces.is_empty() {
        return Err("name some text files".into());
    }
    let fitted: Vec<f64> = fit(&pieces, &present).iter().map(|cost| (cost * 100.0).round() / 100.0).collect();
    let row = |costs: &[f64]| costs.iter().map(|cost| format!("{:3.0}", cost * 100.0)).collect::<Vec<_>>().join(", ");
    let (pairs, others) = fitted.split_at(KINDS * (KINDS + 1));
    println!("PAIRS");
    pairs.chunks(KINDS).for_each(|costs| println!("    [{}],", row(costs)));
    println!("OTHERS\n    [{}]", row(others));
    let [before, after] = [&present, &fitted].map(|costs| 100.0 * mean_error(&pieces, costs));
    println!("Mean error on {} pieces: {before:.1}% with the present costs, {after:.1}% with these", pieces.len());
    Ok(())
}

/// How often a piece incurs each cost, for each token that it really has. The right costs make their sum 1.
fn shares(piece: &str, costs: usize) -> Vec<f64> {
    let exact = tiktoken_rs::o200k_base_singleton().encode_ordinary(piece).len() as f64;
    let mut shares = vec![0.0; costs];
    tokens::cost_indexes(piece).for_each(|index| shares[index] += 1.0 / exact);
    shares
}

/// Least squares with each cost from 0 to what a byte can hold, by improving one cost at a time.
fn fit(pieces: &[Vec<f64>], present: &[f64]) -> Vec<f64> {
    let count = present.len();
    let (mut products, mut sums) = (vec![vec![0.0; count]; count], vec![0.0; count]);
    for shares in pieces {
        for (index, share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
            sums[index] += share;
            products[index].iter_mut().zip(shares).for_each(|(product, other)| *product += share * other);
        }
    }
    let mut costs = present.to_vec();
    for index in (0..count).cycle().take(count * SWEEPS) {
        let slope = sums[index] - dot(&products[index], &costs) + ANCHOR * (present[index] - costs[index]);
        costs[index] = (costs[index] + slope / (products[index][index] + ANCHOR)).clamp(0.0, 2.55);
    }
    costs
}

fn mean_error(pieces: &[Vec<f64>], costs: &[f64]) -> f64 {
    pieces.iter().map(|shares| (dot(shares, costs) - 1.0).abs()).sum::<f64>() / pieces.len() as f64
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
