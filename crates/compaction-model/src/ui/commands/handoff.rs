//! `handoff`: a new session that starts from a checkpoint of this one.

use checkpoint::stored::{Pin, Record};
use pi_common::host::{NewEntry, NewSession};
use pi_common::text::{label, shorten};
use pi_common::waiting::show_while;
use pi_session::Role;
use serde_json::json;

use super::command::{Answer, Command};
use crate::methods::{Compacted, Compaction};
use crate::models::{Category, describe};
use crate::session::{Choices, Draft, Handoff, Label, Origin, OwnEntry};

const STAYED: &str = "No hand-off was made, and this session is as it was.";

pub async fn handoff(command: Command<'_>, task: Option<&str>) -> Answer {
    let Command { state, ctx } = command;
    ctx.wait_for_idle().await;
    let (plan, measured) = &command.measure_for("handoff").await?;
    let parent = ctx.session_file().ok_or("handoff needs a saved session, and Pi was started with --no-session.")?;
    let last_message =
        || state.session.branch().history.outlines().iter().rfind(|it| it.tokens > 0).map(|it| it.id.clone());
    let leaf = last_message().ok_or("There is nothing to hand off yet.")?;

    let (focus, signal) = (plan.focus(task).unwrap_or_default(), state.pi.new_signal());
    let compaction = Compaction {
        state,
        ctx,
        plan,
        measured,
        focus,
        is_manual: true,
        pi_is_asking: false,
        signal: signal.clone(),
        started_ms: state.pi.clock(),
    };
    let compacted = show_while(ctx, "Writing the hand-off…", move || signal.abort(), compaction.of_all()).await;
    let compacted = match compacted {
        Err(failures) if failures.iter().any(|failure| failure.category == Category::Aborted) => {
            return Ok(Some(STAYED.into()));
        }
        compacted => compacted.map_err(|failures| describe(STAYED, &failures))?,
    };
    compacted.meter.record();
    drop(state.session.sync(ctx).await);
    if last_message() != Some(leaf) || !ctx.is_idle() {
        return Err(format!("{STAYED} It went on while the checkpoint was written; try again."));
    }

    let entries = {
        let branch = state.session.branch();
        let link = Handoff {
            parent: parent.clone(),
            session_id: ctx.session_id(),
            leaf: branch.id(branch.history.len() - 1).into(),
        };
        let first_request =
            (0..branch.history.len()).filter(|&at| branch.history.outlines()[at].role == Some(Role::User));
        let first_request =
            first_request.filter_map(|at| branch.shown(at)).next().map(|(message, _)| message.text().into_owned());
        let subject = task.or(first_request.as_deref()).unwrap_or_default();
        opening(compacted, &link, &Choices::now(&*state.pi, ctx), branch.history.pins(), subject)
    };
    let notice = "This session starts from a checkpoint of the last one, and session_recall reaches back into it.";
    let (notice, editor_text) = (Some(notice.into()), task.map(Into::into));
    match ctx.new_session(NewSession { parent: Some(parent), entries, notice, editor_text, prompt: None }).await {
        Ok(true) => Ok(None),
        Ok(false) => Err(format!("{STAYED} Another extension refused the new session.")),
        Err(_) => Err("Pi could not open the new session. /resume lists the last one, which is as it was.".into()),
    }
}

/// The new session's entries.
fn opening(
    Compacted { entry, label: made, .. }: Compacted,
    link: &Handoff,
    choices: &Choices,
    pins: Vec<Pin>,
    subject: &str,
) -> Vec<NewEntry> {
    let custom = |draft: Draft| match draft {
        Draft::Custom { custom_type, data } => NewEntry::Custom { custom_type, data },
        _ => unreachable!("records and labels are custom entries"),
    };
    // Each pin is made anew, so that it outlives the parent's file.
    let pins = pins.into_iter().flat_map(|Pin { id, text }| [Record::Unpin { id }, Record::Pin { text }]);
    let made = made.unwrap_or(Label::new(Origin::Handoff));
    let mut entries: Vec<_> = pins.map(|record| custom(record.into())).collect();
    entries.extend([
        // Pi writes no file without a message, and lists a session by its first. It lies before the cut.
        NewEntry::User(format!("Hand-off: {}", shorten(&label(subject), 200))),
        custom(link.draft()),
        NewEntry::Compaction {
            summary: entry.summary,
            keeps_previous: true,
            tokens_before: made.tokens_before,
            details: json!(entry.details),
            usage: None,
        },
        custom(Label { origin: Origin::Handoff, ..made }.draft()),
        custom(choices.draft()),
    ]);
    entries
}
