//! When to write notes, compact or clip, and what that costs. Plain numbers: no host, clock or I/O.
//!
//! A [`Schedule`] is told each [`Event`] of a run, which costs next to nothing. When it is no longer
//! [quiet](Schedule::is_quiet), the caller describes the [`Situation`], gets it measured as a [`Room`], applies the
//! room's [clips](Room::clips), and asks for the next [`Action`].
//!
//! Positions are indexes into the branch. A *cut* is the position of the first entry that stays in the context.
//!
//! ```
//! use schedule::{Action, CompactAt, Context, Estimated, Head, Item, Moment, Notes, Reported, Schedule, Situation};
//!
//! let context = Context::new(Head::default(), [Item::reply(Estimated(5_000)); 12]);
//! let situation = Situation { compact_at: CompactAt::Size(Reported(50_000)), ..Situation::new(context) };
//! let mut schedule = Schedule::default();
//! let room = schedule.measure(situation);
//! assert_eq!(schedule.decide(Moment::Boundary, &room, Notes::None), Some(Action::Compact { cut: 8 }));
//! ```

mod between_runs;
mod clips;
mod context;
mod decide;
mod early;
mod pace;
mod prices;
mod room;
mod situation;
mod tokens;
mod watch;

pub use between_runs::BetweenRuns;
pub use clips::Clip;
pub use context::{Context, Head, Item, Kind};
pub use decide::{Action, Event, Notes, REST_MS, Schedule};
pub use early::{FEWEST_STEPS, Outlook, REREAD};
pub use prices::{DEFAULT_CACHE_LIFETIME_MS, Economy, NOTES_OUTPUT, Prices, Rates, Writer};
pub use room::Room;
pub use situation::{CompactAt, Moment, PiSettings, Situation, Writing};
pub use tokens::{Estimated, Reported, Scale};
