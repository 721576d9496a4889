//! What the user asked for: our file, two other extensions' blocks and this session's overrides, as one [`Plan`].

mod invalid;
mod link;
mod model_aware;
mod overrides;
mod plan;
mod policy;
mod session_compaction;
pub mod settings;
mod sources;

pub use self::invalid::Invalid;
pub use self::link::Link;
pub use self::overrides::Overrides;
pub use self::plan::Plan;
pub use self::policy::Layer;
pub use self::sources::{FLAG, Sources, model_key, pi_settings, plan_now};
