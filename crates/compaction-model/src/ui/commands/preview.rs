//! `preview`: a compaction worked out, and neither sent nor stored.

use pi_common::host::Context;
use pi_common::models::Model;
use pi_common::text::{count, dollars};
use pi_session::tokens;
use schedule::{Estimated, STOCK_SUMMARY};

use super::command::{Answer, Command};
use super::outlook;
use crate::config::settings::Method;
use crate::methods::stock_price;
use crate::models::{Summariser, describe, is_paid_in_dollars, prices};
use crate::notes::{NotesRequest, Span};
use crate::ui::receipt::tables;

const NOTHING: &str = "There is nothing to compact yet: all of the context would stay.";
const NO_GAIN: &str = "There is nothing to gain yet: a summary would be as large as what it replaces.";

pub async fn preview(command: Command<'_>) -> Answer {
    let (Command { state, ctx }, plan) = (command, command.plan()?);
    let measured = state.measure(&plan, ctx).await;
    let pi_cut = state.session.branch().pi_cut(measured.situation.pi.keep_recent, ctx);
    let Some(cut) = (if plan.is_checkpoint() { measured.cut(pi_cut) } else { pi_cut }) else {
        return Ok(Some(NOTHING.into()));
    };
    let focus = plan.standing_focus();
    let span = Span { plan: &plan, focus: &focus, measured: &measured, cut, left_from: None, is_manual: true };
    let price_on = |model: &_| at_a_price(stock_price(&state.session.branch().history, cut, model), model, ctx);

    // Who would work, and the tokens that they would add to what code writes.
    let (work, added) = match plan.method {
        Method::Digest => ("No model is called, so it is free.".into(), Estimated(0)),
        Method::Standard => {
            let chosen = match plan.chain.first() {
                Some(link) => Summariser::of(link, ctx).await.map_err(|fault| fault.about(link))?.model,
                None => ctx.model().ok_or("No model is selected.")?,
            };
            let work = format!("{chosen} would write Pi's own summary{}.", price_on(&chosen));
            (work, Estimated(STOCK_SUMMARY.0))
        }
        _ => model_work(command, &span).await,
    };

    let branch = state.session.branch();
    let checkpoint = plan.is_checkpoint().then(|| checkpoint::render(&branch.history, &*branch, &span.options()));
    let size = added + checkpoint.as_ref().map_or(0, |checkpoint| tokens::estimate(&checkpoint.summary)).into();
    if size >= measured.entries().replaced(cut) {
        return Ok(Some(NO_GAIN.into()));
    }
    let tail = measured.scale.reported(measured.entries().tail(cut));
    let [before, after, tail] = [measured.size, measured.size_after(size, cut), tail].map(|size| count(size.0));
    let method = plan.method;
    let mut lines = vec![
        format!("A {method} compaction now: about {before} → {after} tokens. The newest {tail} stay as they are."),
        work,
    ];
    let compared = ctx.model().filter(|_| !plan.is_stock() && command.pays_dollars());
    lines.extend(compared.map(|model| format!("Pi would write its own on {model}{}.", price_on(&model))));
    lines.extend(outlook::background(state));
    lines.push(match checkpoint {
        Some(checkpoint) => format!("\n{}", tables(&checkpoint.tally, measured.scale.factor())),
        None => "Nothing older is sure to be kept. /compaction-model method verified adds the ledger.".into(),
    });
    Ok(Some(lines.join("\n")))
}

async fn model_work(Command { state, ctx }: Command<'_>, span: &Span<'_>) -> (String, Estimated) {
    let candidates = span.candidates(&state.session, &state.models, state.pi.now(), ctx).await;
    let failures: Vec<_> = candidates.iter().filter_map(|candidate| candidate.as_ref().err().copied()).collect();
    let Some((Summariser { model, .. }, work)) = candidates.into_iter().flatten().next() else {
        let outcome = format!("No model is ready, so onFailure ({}) would apply.", span.plan.on_failure);
        return (describe(&outcome, &failures), Estimated(0));
    };
    let (requests, input, output, added) = match &work {
        NotesRequest::Notes(_, Some(cached)) => {
            let (size, output) = (cached.size.0, cached.writer.output_tokens() as u64);
            let price = at_a_price(
                prices(&model, &*ctx.catalog()).read(cached.size, cached.size) + model.price(0, output),
                &model,
                ctx,
            );
            let work = format!("{model} would reread its cached prompt of {} tokens{price}.", count(size));
            return (work, Estimated(output));
        }
        NotesRequest::Notes(writer, None) => {
            (writer.requests(), writer.input_tokens(), writer.output_tokens() as u64, writer.output_tokens().into())
        }
        NotesRequest::Classify(triage) => {
            (triage.batches().len(), triage.input_tokens(), 0, span.measured.transcript(span.cut))
        }
    };
    let price = at_a_price(model.price(input as u64, output), &model, ctx);
    let requests = if requests == 1 { "one request".into() } else { format!("{requests} requests") };
    (format!("{model} would read {} tokens in {requests}{price}.", count(input as u64)), added)
}

/// The end of a sentence, unless the model is local or on a plan.
fn at_a_price(price: f64, model: &Model, ctx: &dyn Context) -> String {
    if is_paid_in_dollars(model, &*ctx.catalog()) { format!(", for about {}", dollars(price)) } else { String::new() }
}
