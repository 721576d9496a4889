//! Thinking that is bound to the prompt it followed.
//!
//! Recent Claude models refuse a thinking block once anything before it has changed, as a compaction does to the
//! replies that it keeps. On most routes Pi has the provider drop such blocks. On the others we do.

use pi_common::host::{Data, Pi};
use pi_common::models::Model;

/// The first generation of Claude that binds. The earlier ones need the last reply's thinking to go on with a tool.
const FIRST_BINDING_VERSION: u32 = 5;

/// Whether stale thinking would be refused on this model.
pub fn would_be_refused(model: &Model) -> bool {
    let id = model.id.to_lowercase();
    let numbers = id.split_once("claude").unwrap_or_default().1.split(|c: char| !c.is_ascii_digit());
    let version = numbers.filter_map(|number| number.parse::<u32>().ok()).next();
    !model.drops_stale_thinking && version.is_some_and(|version| (FIRST_BINDING_VERSION..100).contains(&version))
}

/// Whether a reply is such a refusal. Behind a proxy, a model's name need not give it away.
pub fn was_refused(reply: &Data) -> bool {
    let error = reply.get("errorMessage").text().unwrap_or_default().to_lowercase();
    error.contains("signature") && error.contains("thinking")
}

/// Takes the thinking out of the replies that began before a time.
///
/// Pi hands the `context` hook copies. They are changed in place, since for a new list Pi would also fold its system
/// messages into one, and that changes the start of the prompt whenever a tool is added.
pub fn drop_before(time_ms: u64, messages: &[Data], pi: &dyn Pi) {
    let replies = messages.iter().filter(|message| message.has("role", "assistant"));
    for reply in replies.take_while(|reply| reply.get("timestamp").parse::<u64>() < Some(time_ms)) {
        let (thinking, rest): (Vec<_>, _) =
            reply.get("content").items().into_iter().partition(|block| block.has("type", "thinking"));
        if !thinking.is_empty() {
            pi.assign(reply, "content", pi.list(rest));
        }
    }
}
