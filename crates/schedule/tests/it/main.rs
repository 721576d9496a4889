//! The schedule, driven by tables and by seeded random sessions.

mod guard;
mod random;
mod tables;
mod world;
