//! When to write notes, compact or clip, and what that costs. Plain numbers: no host, clock or I/O.
//!
//! A [`Schedule`] is told each [`Event`] of a run, which costs next to nothing. When it is no longer
//! [quiet](Schedule::is_quiet), the caller describes the [`Situation`], gets it measured as a [`ContextSize`], makes
//! its [clips](ContextSize::clips), and asks for the next [`Action`]. That is [carried out](Action::carry_out) on a
//! [`Compactor`]: the extension in Pi, or a [`Simulation`].
//!
//! Positions are indexes into the branch. A *cut* is the position of the first entry that stays in the context.
//!
//! ```
//! use schedule::{Action, CompactAt, EntrySizes, Estimated, Head, Item, Moment, Reported, Schedule, Situation};
//!
//! let entries = EntrySizes::new(Head::default(), [Item::reply(Estimated(5_000)); 12]);
//! let situation = Situation { compact_at: CompactAt::Size(Reported(50_000)), ..Situation::new(entries) };
//! let mut schedule = Schedule::default();
//! let measured = schedule.measure(situation);
//! assert_eq!(schedule.decide(Moment::Boundary, &measured), Some(Action::Compact { cut: 8 }));
//! ```

mod account;
mod action;
mod between_runs;
mod clips;
mod decide;
mod early;
mod entries;
mod pace;
mod prices;
mod simulation;
mod situation;
mod size;
mod tokens;
mod watch;

pub use account::{Account, Billed, StockContext};
pub use action::{Action, COOLDOWN_MS, Compactor, NotesState};
pub use between_runs::BetweenRuns;
pub use clips::Clip;
pub use decide::{Event, Schedule};
pub use early::{FEWEST_STEPS, Outlook, REREAD};
pub use entries::{EntrySizes, Head, Item, Kind};
pub use prices::{
    DEFAULT_CACHE_LIFETIME_MS, Economy, NOTES_OUTPUT, NotesFrom, Prices, Rates, SHORT_CACHE_LIFETIME_MS, STOCK_SUMMARY,
    cache_lifetime_ms,
};
pub use simulation::{Branch, Log, Simulation};
pub use situation::{CompactAt, Moment, NotesTiming, PiSettings, Situation};
pub use size::{ContextSize, SMALL_WINDOW, held_after};
pub use tokens::{Estimated, Reported, Scale};
