//! One decision: check, gather, judge.

use pi_common::host::Data;
use pi_common::models::{Catalog, Kind, Model, Selection};
use pi_common::scoped::Scoped;

use crate::builder::Builder;
use crate::call::Call;
use crate::fault::{Code, Fault, Phase};
use crate::protocol::{Decided, Failed, Models, Outcome};
use crate::question::{ABSTAIN, Question};
use crate::settings::{DEFAULT_REQUESTS, JUDGE, SPEC, Settings};
use crate::sources::Collection;
use crate::state::State;
use crate::{classifier, votes};

/// A whole brief. A failure returns it too, since it has been paid for.
type Gathered = Option<(State, Collection)>;

/// `arguments` are the tool's.
pub async fn decide(call: &Call<'_>, settings: &Scoped<Settings>, arguments: &Data) -> Outcome {
    let mut gathered = None;
    let result = attempt(call, settings, arguments, &mut gathered).await;
    call.transcript.finish(result.as_ref().err());
    let fault = match result {
        Ok(decided) => return Outcome::Done(Box::new(decided)),
        Err(fault) => fault,
    };
    let error = fault.at(call.phase.get(), arguments.get("diagnostics").json() == true);
    let (state, collection) = gathered.unzip();
    Outcome::Failed(Box::new(Failed { ok: false, error, state, collection, spent: call.meter.spent.get() }))
}

async fn attempt(
    call: &Call<'_>,
    settings: &Scoped<Settings>,
    arguments: &Data,
    gathered: &mut Gathered,
) -> Result<Decided, Fault> {
    let meter = &call.meter;
    meter.deadline.check()?;
    let question = Question::read(arguments).map_err(|rule| Fault::new(Code::InvalidInput, rule))?;

    call.enter(Phase::Preparation);
    let settings = meter.deadline.run(settings.load(call.ctx)).await??.settings;
    meter.deadline.set(settings.timeout_ms.unwrap_or(SPEC.default_timeout));
    meter.max_cost.set(settings.max_cost);
    let (builder, classifier) = settings.builder.zip(settings.classifier).ok_or_else(Fault::not_configured)?;
    let catalog = call.ctx.catalog();
    let chat = builder.resolve(&*catalog, Kind::Chat).map_err(|why| Fault::unusable("builder", why))?;
    let judge = meter.deadline.run(judge(&classifier, &*catalog)).await??;

    let most_requests = settings.max_requests.map_or(DEFAULT_REQUESTS, |most| most.0);
    let mut gathering = Builder::new(call, &question, &chat, builder.level(), most_requests);
    let price = if judge.kind == Kind::Chat { votes::price } else { classifier::price };
    let ending = gathering.gather(|state| price(&judge, &question, state)).await;
    *gathered = gathering.gathered();
    ending?;
    // A brief that is whole when the requests run out is used.
    let message = "The builder used up its requests. Ask the user to allow more with /magic8ball maxRequests.";
    let (state, collection) = gathered.clone().ok_or_else(|| Fault::new(Code::BudgetExhausted, message))?;
    call.enter(Phase::StateValidation);

    let verdict = match judge.kind {
        Kind::Classifier => classifier::weigh(call, &judge, &question, &state).await?,
        Kind::Chat => votes::hold(call, &judge, &question, &state).await?,
    };
    Ok(Decided {
        ok: true,
        abstained: verdict.answer == ABSTAIN,
        verdict,
        advisory: true,
        state,
        models: Models { builder, classifier },
        collection,
        spent: meter.spent.get(),
    })
}

/// A login may reach only some of its provider's models, which must be known before the builder is paid.
async fn judge(selection: &Selection, catalog: &dyn Catalog) -> Result<Model, Fault> {
    let model = JUDGE.kind_of(selection, catalog).and_then(|kind| selection.resolve(catalog, kind));
    let model = model.map_err(|why| Fault::unusable(JUDGE.key, why))?;
    let message = "The classifier cannot be used: this login does not reach it, though an API key may. Ask the user \
                   to pick another with /magic8ball; a chat model will do.";
    let is_reached = catalog.available(model.kind).await.iter().any(|it| it.is(selection));
    is_reached.then_some(model).ok_or_else(|| Fault::new(Code::ModelUnavailable, message))
}
