//! The subcommands about the last compaction: `receipt`, `edit` and `undo`.

use checkpoint::Restored;
use checkpoint::stored::{Correction, Record};
use pi_common::text::count;
use pi_session::tokens;
use schedule::{ContextSize, Estimated, Reported, held_after};

use super::command::{Answer, Command};
use crate::notes::budget;
use crate::session::{Branch, CompactionEntry, Content, Details, Intent, Origin, OwnEntry, Receipt};
use crate::ui::receipt;

const NO_COMPACTION: &str = "This branch has no compaction in force.";
const UNDO_WAITS: &str = "The last compaction is undone. Send a message before changing an earlier one.";

pub async fn receipt(command: Command<'_>) -> Answer {
    let Command { state, ctx } = command;
    let account = state.savings.catch_up(&*state.pi, ctx).await;
    let spent = command.pays_dollars().then(|| state.savings.dollars());
    let branch = state.session.sync(ctx).await;
    let entry = branch.raw(branch.history.compaction_in_force().ok_or(NO_COMPACTION)?);
    let mut lines = vec![match Receipt::from_data(&entry.get("details").get("receipt").json()) {
        Some(mut receipt) => {
            if branch.starts_from_handoff() {
                receipt.label.origin = Origin::Handoff;
            }
            receipt::text(&receipt)
        }
        None => {
            let before = entry.get("tokensBefore").parse().map_or("unknown".into(), count);
            let summary = count(branch.history.context().summary_tokens as u64);
            format!(
                "The last compaction, at {before} tokens, left a summary of {summary}. Only checkpoint methods keep a receipt."
            )
        }
    }];
    lines.extend(receipt::session_cost(account, spent, state.savings.is_all_in_dollars()));
    lines.extend(Intent::waiting(&branch).filter(Intent::is_undo).map(|_| "This compaction is undone.".into()));
    Ok(Some(lines.join("\n")))
}

pub async fn edit(command: Command<'_>) -> Answer {
    if !command.has_ui() {
        return Err("edit needs Pi's editor, and this mode has none.".into());
    }
    command.ctx.wait_for_idle().await;
    let ((_, measured), session) = (command.measure_for("edit").await?, &command.state.session);
    let before = in_force(&session.branch())?;
    let Some((summary, correction)) = ask_for_correction(command, &before.summary, &measured).await else {
        return Ok(None);
    };
    if summary.trim() == before.summary.trim() {
        return Ok(Some("The summary is unchanged.".into()));
    } else if summary.trim().is_empty() {
        return Err("An empty summary was not saved. /compaction-model undo brings the history back.".into());
    } else if in_force(&*session.sync(command.ctx).await)? != before {
        return Err("The summary changed while you edited it, so nothing was saved.".into());
    }
    let (removed, added) = (correction.removed.len(), correction.added.len());
    session.append(Record::Correction(correction).into())?;
    intend(command, CompactionEntry { summary, details: before.details.amended(), ..before })?;
    Ok(Some(format!("Summary corrected: lines removed {removed}, added {added}. Later checkpoints keep that.")))
}

pub async fn undo(command: Command<'_>) -> Answer {
    command.ctx.wait_for_idle().await;
    let (_, measured) = command.measure_for("undo").await?;
    let branch = command.state.session.branch();
    if Intent::waiting(&branch).is_some_and(|intent| intent.is_undo()) {
        return Err(UNDO_WAITS.into());
    }
    let Restored { summary, cut, details } = branch.history.undo(&*branch).ok_or(NO_COMPACTION)?;
    if cut < branch.own_start() || branch.starts_from_handoff() {
        return Err("This session started from that checkpoint. /resume opens the one that it came from.".into());
    }
    let restored = Estimated::from(tokens::estimate(&summary) + branch.history.tokens(cut..branch.history.len()));
    let size = measured.overhead + measured.scale.reported(restored);
    // With no count from the provider yet, Pi caps the next answer by 3.5 characters a token, where this takes 4.
    let messages =
        (cut..branch.history.len()).map(|at| command.state.pi.estimate_tokens(&branch.raw(at).get("message")));
    let largest = size.max(measured.overhead + Reported(messages.sum::<u64>() + summary.len() as u64 / 4) * 8 / 7);
    if largest > measured.ceiling() {
        let [needed, most] = [largest.0, measured.ceiling().0].map(count);
        return Err(format!(
            "Not undone: the history would take about {needed} tokens, and this model has room for {most}."
        ));
    }
    let needed = count(size.0);
    let mut details = Details::new(Content::Checkpoint(details));
    details.hold_until = Some(held_after(size).0);
    intend(command, CompactionEntry { summary, first_kept_entry_id: branch.id(cut).into(), details, usage: None })?;
    Ok(Some(format!(
        "Undone. Your next message brings the history back, with your later turns: about {needed} tokens. \
         Pi's footer shows the old size until then."
    )))
}

fn intend(command: Command<'_>, compaction: CompactionEntry) -> Result<(), String> {
    let intent = Intent::new(&command.state.session.branch(), compaction);
    command.state.notes.discard();
    command.state.session.append(intent.draft())
}

/// An edit that adds more than later checkpoints can carry goes back to the editor, so that it is not lost.
async fn ask_for_correction(
    command: Command<'_>,
    summary: &str,
    measured: &ContextSize,
) -> Option<(String, Correction)> {
    let (mut title, mut text) = ("Correct the summary".to_owned(), summary.to_owned());
    loop {
        text = command.ctx.edit(&title, &text).await?;
        let correction = Correction::between(summary, &text);
        match checkpoint::check_correction(&command.state.session.branch().history, &correction, budget(measured)) {
            Ok(()) => return Some((text, correction)),
            Err(fault) => title = format!("Too long to keep what you added: {fault}"),
        }
    }
}

/// The last compaction, with any edit that waits.
fn in_force(branch: &Branch) -> Result<CompactionEntry, String> {
    match Intent::waiting(branch) {
        Some(intent) if intent.is_undo() => return Err(UNDO_WAITS.into()),
        Some(intent) => return Ok(intent.compaction),
        None => {}
    }
    let entry = branch.raw(branch.history.compaction_in_force().ok_or(NO_COMPACTION)?);
    let details = entry.get("details");
    let [summary, first_kept_entry_id] =
        ["summary", "firstKeptEntryId"].map(|key| entry.get(key).text().unwrap_or_default());
    let details = details.parse().unwrap_or_else(|| Details::new(Content::Foreign(details.json())));
    Ok(CompactionEntry { summary, first_kept_entry_id, details, usage: None })
}
