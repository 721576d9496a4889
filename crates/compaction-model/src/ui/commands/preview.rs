//! `preview`: a compaction worked out, and neither sent nor stored.

use bill::STOCK_SUMMARY;
use pi_common::text::{count, dollars};
use pi_session::tokens;
use schedule::Estimated;

use super::command::{Answer, Command};
use super::outlook;
use crate::config::settings::Method;
use crate::methods::{Order, Work, stock_price};
use crate::models::{Summariser, describe};
use crate::timing::prices;
use crate::ui::receipt::tables;

const NOTHING: &str = "There is nothing to compact yet: all of the context would stay.";
const NO_GAIN: &str = "There is nothing to gain yet: a summary would be as large as what it replaces.";

pub async fn preview(command: Command<'_>) -> Answer {
    let (Command { parts, ctx }, plan) = (command, command.plan()?);
    let room = parts.room(&plan, ctx).await;
    let (first_kept, own_start) = (room.context().head.first_kept, parts.session.branch().own_start());
    let pi_cut = ctx.cut_point(first_kept.saturating_sub(own_start), room.situation.pi.keep_recent.0);
    let pi_cut = pi_cut.map(|cut| own_start + cut).filter(|&cut| cut > first_kept);
    let Some(cut) = (if plan.is_checkpoint() { room.cut(pi_cut) } else { pi_cut }) else {
        return Ok(Some(NOTHING.into()));
    };
    let focus = plan.standing_focus();
    let order = Order { plan: &plan, focus: &focus, room: &room, cut, left_from: None, is_manual: true };
    let price_on = |model: &_| dollars(stock_price(&parts.session.branch().history, cut, model));

    // Who would work, and the tokens that they would add to what code writes.
    let (work, added) = match plan.method {
        Method::Digest => ("No model is called, so it is free.".into(), Estimated(0)),
        Method::Standard => {
            let chosen = match plan.chain.first() {
                Some(link) => Summariser::of(link, ctx).await.map_err(|fault| fault.about(link))?.model,
                None => ctx.model().ok_or("No model is selected.")?,
            };
            let work = format!("{chosen} would write Pi's own summary, for about {}.", price_on(&chosen));
            (work, Estimated(STOCK_SUMMARY))
        }
        _ => model_work(command, &order).await,
    };

    let branch = parts.session.branch();
    let checkpoint = plan.is_checkpoint().then(|| checkpoint::render(&branch.history, &*branch, &order.options()));
    let size = added + checkpoint.as_ref().map_or(0, |checkpoint| tokens::estimate(&checkpoint.summary)).into();
    if size >= room.context().replaced(cut) {
        return Ok(Some(NO_GAIN.into()));
    }
    let tail = room.scale.reported(room.context().tail(cut));
    let [before, after, tail] = [room.size, room.size_after(size, cut), tail].map(|size| count(size.0));
    let method = plan.method;
    let mut lines = vec![
        format!("A {method} compaction now: about {before} → {after} tokens. The newest {tail} stay as they are."),
        work,
    ];
    let compared = ctx.model().filter(|_| !plan.is_stock());
    lines.extend(compared.map(|model| format!("Pi's own, on {model}: about {}.", price_on(&model))));
    lines.extend(outlook::background(parts));
    lines.push(match checkpoint {
        Some(checkpoint) => format!("\n{}", tables(&checkpoint.tally, room.scale.factor())),
        None => "Nothing older is sure to be kept. /compaction-model method verified adds the ledger.".into(),
    });
    Ok(Some(lines.join("\n")))
}

async fn model_work(Command { parts, ctx }: Command<'_>, order: &Order<'_>) -> (String, Estimated) {
    let candidates = order.candidates(&parts.session, &parts.models, ctx).await;
    let failures: Vec<_> = candidates.iter().filter_map(|candidate| candidate.as_ref().err().copied()).collect();
    let Some((Summariser { model, .. }, work)) = candidates.into_iter().flatten().next() else {
        let outcome = format!("No model is ready, so onFailure ({}) would apply.", order.plan.on_failure);
        return (describe(&outcome, &failures), Estimated(0));
    };
    let (requests, input, output, added) = match &work {
        Work::Notes(_, Some(cached)) => {
            let (size, output) = (cached.size.0, cached.writer.output_tokens() as u64);
            let price = dollars(prices(&model).read(cached.size, cached.size) + model.price(0, output));
            let work = format!("{model} would reread its cached prompt of {} tokens, for about {price}.", count(size));
            return (work, Estimated(output));
        }
        Work::Notes(writer, None) => {
            (writer.requests(), writer.input_tokens(), writer.output_tokens() as u64, writer.output_tokens().into())
        }
        Work::Classify(triage) => (triage.batches().len(), triage.input_tokens(), 0, order.room.transcript(order.cut)),
    };
    let price = dollars(model.price(input as u64, output));
    let requests = if requests == 1 { "one request".into() } else { format!("{requests} requests") };
    (format!("{model} would read {} tokens in {requests}, for about {price}.", count(input as u64)), added)
}
