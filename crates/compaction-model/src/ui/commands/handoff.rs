//! `handoff`: a new session that starts from a checkpoint of this one.

use std::collections::BTreeMap;

use checkpoint::handoff::{self, CARRIED_TYPE};
use checkpoint::stored::{Pin, Record};
use pi_common::host::{FileSystem, NewEntry, NewSession};
use pi_common::text::label;
use pi_common::waiting::show_while;
use pi_session::OWN_TYPE_PREFIX;
use serde_json::json;

use super::command::{Answer, Command};
use crate::methods::{Compacted, Compaction};
use crate::models::{Category, describe};
use crate::session::{Branch, Choices, Content, Draft, Handoff, Intent, Label, Origin, OwnEntry};

const STAYED: &str = "No hand-off was made, and this session is as it was.";
const FULL_DISK: &str = "The new session could not be saved; the disk may be full.";
/// The most that goes along of one type of other extensions' entries.
const STATE_BYTES: usize = 256 << 10;
/// For the header, and the keys that Pi adds to an entry.
const FRAME_BYTES: usize = 256;

pub async fn handoff(command: Command<'_>, task: Option<&str>) -> Answer {
    let Command { state, ctx } = command;
    ctx.wait_for_idle().await;
    let (plan, measured) = &command.measure_for("handoff").await?;
    let parent = ctx.session_file().ok_or("handoff needs a saved session, and Pi was started with --no-session.")?;
    if Intent::waiting(&state.session.branch()).is_some_and(|intent| intent.is_undo()) {
        return Err(format!("{STAYED} Your undo takes effect with your next message; hand off after that."));
    }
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

    let (entries, notice) = {
        let branch = state.session.branch();
        let link = Handoff {
            parent: parent.clone(),
            session_id: ctx.session_id(),
            leaf: branch.id(branch.history.len() - 1).into(),
        };
        let (mut entries, notice) = others_state(&branch);
        entries.extend(ctx.session_name().map(NewEntry::Name));
        entries.extend(opening(compacted, &link, &Choices::now(&*state.pi, ctx), &branch, task));
        (entries, notice)
    };
    if !has_room(&*state.pi.files(), &parent, &entries) {
        return Err(format!("{STAYED} {FULL_DISK}"));
    }
    let notice = format!(
        "This session starts from a checkpoint of the last one, and session_recall reaches back into it.{notice}"
    );
    let session = NewSession {
        parent: Some(parent),
        entries,
        notice: Some(notice),
        editor_text: task.map(Into::into),
        prompt: None,
        if_unsaved: format!("No hand-off was made. {FULL_DISK}"),
    };
    match ctx.new_session(session).await {
        Ok(true) => Ok(None),
        Ok(false) => Err(format!("{STAYED} Another extension refused the new session.")),
        Err(_) => Err("Pi could not open the new session. /resume lists the last one, which is as it was.".into()),
    }
}

/// Whether the entries can be written beside a file. Pi closes the old session before it tries.
fn has_room(files: &dyn FileSystem, beside: &str, entries: &[NewEntry]) -> bool {
    let size = |entry: &NewEntry| match entry {
        NewEntry::Compaction { summary, details, .. } => json!([summary, details]).to_string().len(),
        NewEntry::Custom { data, .. } => data.to_string().len(),
        _ => FRAME_BYTES,
    };
    let (path, bytes) = (format!("{beside}.{}", files.uuid()), entries.iter().map(|it| size(it) + FRAME_BYTES).sum());
    files.create(&path).is_ok() && {
        let written = files.write(&path, &vec![b' '; bytes]);
        let _ = files.remove(&path);
        written.is_ok()
    }
}

/// Other extensions' entries, as a fork would have them, and the sentence that names their types.
fn others_state(branch: &Branch) -> (Vec<NewEntry>, String) {
    let (mut entries, mut sizes) = (Vec::new(), BTreeMap::<String, usize>::new());
    for entry in (branch.own_start()..branch.history.len()).rev().map(|at| branch.raw(at)) {
        let custom_type = entry.has("type", "custom").then(|| entry.get("customType").text()).flatten();
        let Some(custom_type) = custom_type.filter(|it| !it.starts_with(OWN_TYPE_PREFIX)) else { continue };
        let size = sizes.entry(custom_type.clone()).or_default();
        if *size <= STATE_BYTES {
            let data = entry.get("data").json();
            *size += data.to_string().len() + FRAME_BYTES;
            entries.extend((*size <= STATE_BYTES).then_some(NewEntry::Custom { custom_type, data }));
        }
    }
    entries.reverse();
    let named = |(name, size): (&String, &usize)| match *size <= STATE_BYTES {
        true => label(name),
        false => format!("{} (only the newest that fit in {} KiB)", label(name), STATE_BYTES >> 10),
    };
    let types = sizes.iter().map(named).collect::<Vec<_>>().join(", ");
    (entries, if types.is_empty() { types } else { format!(" Other extensions' state came along: {types}.") })
}

/// Our own entries in the new session.
fn opening(
    Compacted { entry, label: made, .. }: Compacted,
    link: &Handoff,
    choices: &Choices,
    branch: &Branch,
    task: Option<&str>,
) -> Vec<NewEntry> {
    let custom = |draft: Draft| match draft {
        Draft::Custom { custom_type, data } => NewEntry::Custom { custom_type, data },
        _ => unreachable!("records and labels are custom entries"),
    };
    // Each pin is made anew, so that it outlives the parent's file.
    let pins =
        branch.history.pins().into_iter().flat_map(|Pin { id, text }| [Record::Unpin { id }, Record::Pin { text }]);
    let made = made.unwrap_or(Label::new(Origin::Handoff));
    let mut entries: Vec<_> = pins.map(|record| custom(record.into())).collect();
    let notes = if let Content::Checkpoint(details) = &entry.details.content { details.notes.as_deref() } else { None };
    let carried = handoff::carried(&branch.history, branch, notes);
    entries.extend(carried.into_iter().map(|data| NewEntry::Custom { custom_type: CARRIED_TYPE.into(), data }));
    entries.extend([
        // Pi writes no file without a message, and lists a session by its first. It lies before the cut.
        NewEntry::User(handoff::title(&branch.history, task)),
        custom(link.draft()),
        NewEntry::Compaction {
            summary: handoff::for_new_session(&entry.summary),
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
