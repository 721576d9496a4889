//! The values of `timeoutMs` and `maxCost`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::settings::Whole;

/// Milliseconds that a JavaScript timer can count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Timeout(pub u32);

/// An amount above zero.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Dollars(pub f64);

const UNITS: [(&str, f64); 4] = [("ms", 1.0), ("s", 1e3), ("m", 60e3), ("h", 3_600e3)];

impl TryFrom<f64> for Timeout {
    type Error = &'static str;

    fn try_from(milliseconds: f64) -> Result<Self, Self::Error> {
        let valid = Whole::try_from(milliseconds).ok().filter(|whole| whole.0 <= i32::MAX as u64);
        valid.map(|whole| Self(whole.0 as u32)).ok_or("a timeout is 1 to 2147483647 whole milliseconds")
    }
}

/// From whole milliseconds, or a number with a unit: `90s`, `1.5m`.
impl FromStr for Timeout {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
        let scaled = |(_, scale): &(&str, f64)| Some((number.parse::<f64>().ok()? * scale).round());
        let milliseconds = match unit {
            "" => number.parse().ok(),
            _ => UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit)).and_then(scaled),
        };
        milliseconds.ok_or("a timeout is typed as milliseconds, or like 90s or 5m")?.try_into()
    }
}

impl fmt::Display for Timeout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ms", self.0)?;
        let whole = UNITS[1..].iter().rfind(|(_, scale)| f64::from(self.0) % scale == 0.0);
        whole.map_or(Ok(()), |(unit, scale)| write!(f, " = {}{unit}", f64::from(self.0) / scale))
    }
}

impl TryFrom<f64> for Dollars {
    type Error = &'static str;

    fn try_from(amount: f64) -> Result<Self, Self::Error> {
        if amount.is_finite() && amount > 0.0 {
            Ok(Self(amount))
        } else {
            Err("a cost is a number of dollars above zero")
        }
    }
}

impl FromStr for Dollars {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim_start_matches('$').parse::<f64>().map_err(|_| "a cost is typed like 0.50")?.try_into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timeouts_take_units_and_stay_within_a_timers_range() {
        let read = ["1", "90s", "5M", "1.5m", "250ms", "2147483647"].map(|text| text.parse::<Timeout>().unwrap().0);
        assert_eq!(read, [1, 90_000, 300_000, 90_000, 250, 2_147_483_647]);
        for text in ["0", "-1", "+5", "1.5", "1e3", "s", "5 m", "2147483648", "600h"] {
            assert!(text.parse::<Timeout>().is_err(), "{text}");
        }
        assert_eq!([300_000, 1_500].map(|ms| Timeout(ms).to_string()), ["300000 ms = 5m", "1500 ms"]);
    }

    #[test]
    fn a_cost_is_above_zero() {
        assert_eq!("$0.50".parse(), Ok(Dollars(0.5)));
        assert!(["0", "-1", "inf", "NaN", "0,5"].iter().all(|text| text.parse::<Dollars>().is_err()));
    }
}
