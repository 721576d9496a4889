//! Pins, the receipt, `edit` and `undo`.
//!
//! Without a UI a report joins the conversation, so there they quote nothing.

use checkpoint::Restored;
use checkpoint::stored::{Correction, Details, Pin, Record};
use pi_common::text::{count, label, shorten};
use pi_session::tokens;
use serde_json::{Value, json};

use super::{Answer, Command};
use crate::receipt::Receipt;
use crate::report::NAME;
use crate::room::Room;

const NO_COMPACTION: &str = "This branch has no compaction in force.";
const UNDO_WAITS: &str = "The last compaction is undone. Send a message before changing an earlier one.";
/// What the conversation may grow by after an undo before it is compacted again, if the window allows.
const GROWTH_AFTER_UNDO: usize = 10_000;

impl Command<'_> {
    pub(super) fn pin(&self, text: &str) -> Answer {
        let room = self.room("pin")?;
        if self.pin_list().iter().any(|pin| pin.text == text) {
            return Ok(Some("That text is already pinned.".into()));
        }
        let fits = checkpoint::check_pin(&self.extension.synced(&**self.ctx).history, text, room.budget());
        fits.map_err(|fault| format!("Not pinned: {fault}."))?;
        self.extension.record(&Record::Pin { text: text.into() })?;
        Ok(Some(format!("Pinned as number {}. Every later checkpoint carries it unchanged.", self.pin_list().len())))
    }

    pub(super) fn pins(&self) -> Answer {
        let labels = self.pin_labels();
        Ok(Some(if labels.is_empty() {
            "No pins. /compaction-model pin <text> makes one.".into()
        } else {
            labels.join("\n")
        }))
    }

    pub(super) async fn unpin(&self, which: Option<&str>) -> Answer {
        let pins = self.pin_list();
        let chosen = match which {
            _ if pins.is_empty() => return Err("There are no pins.".into()),
            Some(all) if all.eq_ignore_ascii_case("all") => 0..pins.len(),
            Some(number) => match number.parse() {
                Ok(number @ 1..) if number <= pins.len() => number - 1..number,
                _ => return Err(format!("Give a pin's number, from 1 to {}, or `all`.", pins.len())),
            },
            None if pins.len() == 1 => 0..1,
            None if !self.has_ui() => return Err("Say which: /compaction-model unpin <number|all>.".into()),
            None => match self.ctx.select("Remove which pin?", &self.pin_labels()).await {
                Some(index) => index..index + 1,
                None => return Ok(None),
            },
        };
        pins[chosen].iter().try_for_each(|pin| self.extension.record(&Record::Unpin { id: pin.id.clone() }))?;
        Ok(Some(format!("Unpinned from the next checkpoint on. Pins left: {}.", self.pin_list().len())))
    }

    pub(super) fn receipt(&self) -> Answer {
        let branch = self.extension.synced(&**self.ctx);
        let entry = branch.raw(branch.history.compaction_in_force().ok_or(NO_COMPACTION)?);
        let receipt =
            entry.get("details").get("receipt").parse::<Receipt>().filter(|receipt| receipt.label.is_readable());
        let text = receipt.map(|receipt| receipt.text(self.has_ui())).unwrap_or_else(|| {
            let before = entry.get("tokensBefore").parse().map_or("unknown".into(), count);
            let summary = count(branch.history.context().summary_tokens as u64);
            format!("The last compaction, at {before} tokens, left a summary of {summary}. Only checkpoint methods keep a receipt.")
        });
        let undone = branch.intent().is_some_and(|intent| intent.is_undo());
        Ok(Some(if undone { text + "\nThis compaction is undone." } else { text }))
    }

    pub(super) async fn edit(&self) -> Answer {
        if !self.has_ui() {
            return Err("edit needs Pi's editor, and this mode has none.".into());
        }
        self.ctx.wait_for_idle().await;
        let before = self.summary_in_force()?;
        let text = before["summary"].as_str().unwrap_or_default();
        let Some((edited, correction)) = self.ask_for_correction(text).await? else { return Ok(None) };
        if edited.trim() == text.trim() {
            return Ok(Some("The summary is unchanged.".into()));
        } else if edited.trim().is_empty() {
            return Err("An empty summary was not saved. /compaction-model undo brings the history back.".into());
        } else if self.summary_in_force()? != before {
            return Err("The summary changed while you edited it, so nothing was saved.".into());
        }
        let report = format!(
            "Summary corrected: lines removed {}, added {}. Later checkpoints keep that.",
            correction.removed.len(),
            correction.added.len()
        );
        self.extension.record(&Record::Correction(correction))?;
        let mut details = before["details"].clone();
        details["amended"] = true.into();
        self.extension.intend(
            &edited,
            before["firstKeptEntryId"].as_str().unwrap_or_default(),
            details,
            &**self.ctx,
        )?;
        self.extension.refresh(self.ctx);
        Ok(Some(report))
    }

    pub(super) async fn undo(&self) -> Answer {
        self.ctx.wait_for_idle().await;
        let room = self.room("undo")?;
        let branch = self.extension.synced(&**self.ctx);
        if branch.intent().is_some_and(|intent| intent.is_undo()) {
            return Err(UNDO_WAITS.into());
        }
        let Restored { summary, cut, details } = branch.history.undo(&*branch).ok_or(NO_COMPACTION)?;
        let size =
            room.overhead + room.scaled(tokens::estimate(&summary) + branch.history.tokens(cut..branch.history.len()));
        let [needed, most] = [size, room.ceiling()].map(|size| count(size as u64));
        if size > room.ceiling() {
            return Err(format!(
                "Not undone: the history would be about {needed} tokens, and this model has room for {most}."
            ));
        }
        let mut details = details.to_json();
        details["source"] = NAME.into();
        details["holdUntil"] = (size + size / 10 + GROWTH_AFTER_UNDO).into();
        let first_kept = branch.id(cut).to_owned();
        drop(branch);
        self.extension.intend(&summary, &first_kept, details, &**self.ctx)?;
        self.extension.refresh(self.ctx);
        Ok(Some(format!("Undone. The next request has the history and your later turns, about {needed} tokens.")))
    }

    /// An edit that adds more than later checkpoints can carry goes back to the editor, so that it is not lost.
    async fn ask_for_correction(&self, summary: &str) -> Result<Option<(String, Correction)>, String> {
        let most = self.room("edit")?.budget().ledger / 2;
        let (mut title, mut text) = ("Correct the summary".to_owned(), summary.to_owned());
        while let Some(edited) = self.ctx.edit(&title, &text).await {
            let correction = Correction::between(summary, &edited);
            let added: usize = correction.added.iter().map(|line| tokens::estimate(line)).sum();
            if added <= most {
                return Ok(Some((edited, correction)));
            }
            (title, text) = (format!("Too long: the new lines are about {added} tokens, and {most} fit"), edited);
        }
        Ok(None)
    }

    /// The last compaction as a draft, with any edit that waits.
    fn summary_in_force(&self) -> Result<Value, String> {
        self.room("edit")?;
        let branch = self.extension.synced(&**self.ctx);
        match branch.intent() {
            Some(intent) if intent.is_undo() => return Err(UNDO_WAITS.into()),
            Some(intent) => return Ok(intent.compaction),
            None => {}
        }
        let entry = branch.raw(branch.history.compaction_in_force().ok_or(NO_COMPACTION)?);
        let theirs = entry.get("details").json();
        let mut details = if Details::read(&theirs).is_some() { theirs.clone() } else { Details::default().to_json() };
        for key in ["readFiles", "modifiedFiles"].into_iter().filter(|key| theirs[key].is_array()) {
            details[key] = theirs[key].clone();
        }
        details["source"] = NAME.into();
        let [summary, first_kept] = ["summary", "firstKeptEntryId"].map(|key| entry.get(key).json());
        Ok(json!({"summary": summary, "firstKeptEntryId": first_kept, "details": details}))
    }

    /// The room, if the method is one that has the controls.
    fn room(&self, subcommand: &str) -> Result<Room, String> {
        let (extension, ctx) = (self.extension, &**self.ctx);
        let plan = extension.plan(ctx).map_err(|invalid| invalid.fault)?;
        if !plan.is_checkpoint() {
            return Err(format!("{subcommand} needs a checkpoint method. Try /compaction-model method verified."));
        }
        Ok(extension.room(&plan, &extension.synced(ctx), ctx))
    }

    fn pin_list(&self) -> Vec<Pin> {
        self.extension.synced(&**self.ctx).history.pins()
    }

    fn pin_labels(&self) -> Vec<String> {
        let line = |(pin, number): (Pin, usize)| match self.has_ui() {
            true => format!("{number}. {}", shorten(&label(&pin.text), 200)),
            false => format!("{number}. about {} tokens", tokens::estimate(&pin.text)),
        };
        self.pin_list().into_iter().zip(1..).map(line).collect()
    }
}
