//! `preview`: a compaction worked out, and neither sent nor stored.

use checkpoint::Options;
use pi_common::text::{count, dollars};
use pi_session::tokens;

use super::{Answer, Command};
use crate::failure::describe;
use crate::job::{Order, Work};
use crate::receipt::{SUMMARY_TOKENS, stock_price, tables};
use crate::settings::Method;

const NOTHING: &str = "There is nothing to compact yet: all of the context would stay.";

impl Command<'_> {
    pub(super) async fn preview(&self) -> Answer {
        let (extension, ctx) = (self.extension, &**self.ctx);
        let plan = extension.plan(ctx).map_err(|invalid| invalid.fault)?;
        let room = extension.room(&plan, &extension.synced(ctx), ctx);
        let first_kept = extension.synced(ctx).history.context().first_kept;
        let pi_cut = ctx.cut_point(first_kept, room.settings.keep_recent_tokens).filter(|&cut| cut > first_kept);
        let cut = if plan.is_checkpoint() { room.cut(&extension.synced(ctx).history, pi_cut, 0) } else { pi_cut };
        let Some(cut) = cut else { return Ok(Some(NOTHING.into())) };
        let focus = plan.focus(None).unwrap_or_default();
        let price_on = |model: &_| dollars(stock_price(&extension.synced(ctx).history, cut, model));

        // Who would work, and the tokens that they would add to what code writes.
        let (work, added) = match plan.method {
            Method::Digest => ("No model is called, so it is free.".into(), 0),
            Method::Standard => {
                let chosen = match plan.chain.first() {
                    Some(link) => link.resolve(ctx).await.map_err(|fault| fault.about(link))?.model,
                    None => ctx.model().ok_or("No model is selected.")?,
                };
                (
                    format!("{chosen} would write Pi's own summary, for about {}.", price_on(&chosen)),
                    SUMMARY_TOKENS as usize,
                )
            }
            _ => self.preview_work(&Order { plan: &plan, focus: &focus, room: &room, cut, is_manual: true }).await,
        };

        let branch = extension.synced(ctx);
        let history = &branch.history;
        let options = Options { budget: room.budget(), focus: &focus, ..Options::new(cut) };
        let checkpoint = plan.is_checkpoint().then(|| checkpoint::render(history, &*branch, &options));
        let written = checkpoint.as_ref().map_or(0, |checkpoint| match plan.method {
            Method::Verified => checkpoint.tally.ledger_tokens,
            _ => tokens::estimate(&checkpoint.summary),
        });
        let tail = history.tokens(cut..history.len());
        let [before, after, tail] = [room.size, room.overhead + room.scaled(written + added + tail), room.scaled(tail)]
            .map(|size| count(size as u64));
        let mut lines = vec![
            format!(
                "A {} compaction now: {before} → about {after} tokens. The newest {tail} stay as they are.",
                plan.method
            ),
            work,
        ];
        lines.extend(
            ctx.model()
                .filter(|_| !plan.is_stock())
                .map(|model| format!("Pi's own, on {model}: about {}.", price_on(&model))),
        );
        lines.extend(extension.job_status().map(Into::into));
        lines.push(match checkpoint {
            Some(checkpoint) => format!("\n{}", tables(&checkpoint.tally)),
            None => "Nothing older is sure to be kept. /compaction-model method verified adds the ledger.".into(),
        });
        Ok(Some(lines.join("\n")))
    }

    async fn preview_work(&self, order: &Order<'_>) -> (String, usize) {
        let candidates = self.extension.prepare(order, &**self.ctx).await;
        let failures: Vec<_> = candidates.iter().filter_map(|candidate| candidate.as_ref().err().copied()).collect();
        let Some((summariser, work)) = candidates.into_iter().flatten().next() else {
            return (
                describe(
                    &format!("No model is ready, so onFailure ({}) would apply.", order.plan.on_failure),
                    &failures,
                ),
                0,
            );
        };
        let (requests, input) = work.size();
        let (output, added) = match &work {
            Work::Narrate(_) => (SUMMARY_TOKENS * requests as u64, SUMMARY_TOKENS as usize),
            Work::Classify(_) => {
                let history = &self.extension.branch.borrow().history;
                let sizes = [history.context().first_kept..order.cut, order.cut..history.len()]
                    .map(|range| history.tokens(range));
                (0, order.room.transcript(sizes[0], order.room.scaled(sizes[1])))
            }
        };
        let (model, price) = (&summariser.model, dollars(summariser.model.price(input as u64, output)));
        let requests = if requests == 1 { "one request".into() } else { format!("{requests} requests") };
        (format!("{model} would read {} tokens in {requests}, for about {price}.", count(input as u64)), added)
    }
}
