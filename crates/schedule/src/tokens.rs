//! Two ways to count tokens, which differ by a factor that each session has to learn.

use std::iter::Sum;
use std::ops::{Add, Div, Mul, Sub};

/// Providers count as few as this many tokens for one of ours, as when they drop old thinking.
const SMALLEST_SCALE: f64 = 0.6;
/// Providers count up to this many tokens for one of ours. More is taken for a context that we cannot see.
const LARGEST_SCALE: f64 = 2.5;

macro_rules! count {
    ($(#[$doc:meta] $name:ident),*) => {$(
        #[$doc]
        /// Its arithmetic saturates, so a difference is never below zero.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(pub u64);

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0.saturating_add(other.0))
            }
        }

        impl Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self(self.0.saturating_sub(other.0))
            }
        }

        impl Mul<u64> for $name {
            type Output = Self;
            fn mul(self, factor: u64) -> Self {
                Self(self.0.saturating_mul(factor))
            }
        }

        impl Div<u64> for $name {
            type Output = Self;
            fn div(self, parts: u64) -> Self {
                Self(self.0 / parts)
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
                counts.fold(Self(0), Add::add)
            }
        }

        impl From<usize> for $name {
            fn from(count: usize) -> Self {
                Self(count as u64)
            }
        }

        impl From<$name> for usize {
            fn from(count: $name) -> Self {
                // Small enough that sums and small multiples fit wasm's 32 bits.
                count.0.min(1 << 30) as usize
            }
        }
    )*};
}

count! {
    /// Tokens by our own estimate of a text.
    Estimated,
    /// Tokens as the provider counts and bills them.
    Reported
}

/// The provider's tokens for each estimated one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scale(f64);

impl Default for Scale {
    fn default() -> Self {
        Self(1.0)
    }
}

impl Scale {
    /// From both counts of one context.
    pub fn between(reported: Reported, estimated: Estimated) -> Self {
        Self((reported.0 as f64 / estimated.0.max(1) as f64).clamp(SMALLEST_SCALE, LARGEST_SCALE))
    }

    /// For text that the provider has not counted yet, and that must fit.
    pub fn cautious(self) -> Self {
        Self(self.0.max(1.0))
    }

    /// The factor.
    pub fn factor(self) -> f64 {
        self.0
    }

    /// What the provider would count.
    pub fn reported(self, estimated: Estimated) -> Reported {
        Reported((estimated.0 as f64 * self.0) as u64)
    }

    /// What we would estimate.
    pub fn estimated(self, reported: Reported) -> Estimated {
        Estimated((reported.0 as f64 / self.0) as u64)
    }
}
