//! One call: check, gather, classify.

use std::cell::Cell;

use pi_common::host::{Context, Pi, ToolCall};
use pi_common::models::Kind;
use pi_common::tool::{self, Deadline};
use serde_json::json;

use crate::builder::Builder;
use crate::fault::{Code, Fault, Phase};
use crate::meter::Meter;
use crate::protocol::{Collection, Decided, Failed, Models, Outcome};
use crate::question::{ABSTAIN, Question};
use crate::settings::{DEFAULT_REQUESTS, SPEC};
use crate::state::State;
use crate::transcript::Recorder;
use crate::{Magic8Ball, classifier, prompts};

/// What the stages of a call share.
pub struct Call<'a> {
    pub pi: &'a dyn Pi,
    pub ctx: &'a dyn Context,
    pub meter: Meter,
    pub transcript: Recorder,
    tool: &'a ToolCall,
    phase: Cell<Phase>,
    /// Kept for a failure to return, since it has been paid for.
    gathered: Cell<Option<(State, Collection)>>,
}

pub async fn decide(extension: &Magic8Ball, tool: &ToolCall, ctx: &dyn Context) -> Outcome {
    let deadline = Deadline::new(extension.pi.clone(), SPEC.default_timeout, tool.signal.clone());
    let call = Call {
        pi: &*extension.pi,
        ctx,
        meter: Meter { deadline, max_cost: Cell::default(), spent: Cell::default() },
        transcript: extension.transcripts.begin(),
        tool,
        phase: Cell::default(),
        gathered: Cell::default(),
    };
    let result = call.attempt(extension).await;
    call.transcript.finish(result.as_ref().err());
    result.map_or_else(|fault| call.failed(fault), |decided| Outcome::Done(Box::new(decided)))
}

impl Call<'_> {
    /// Moves on, and tells the view of a new stage.
    pub fn enter(&self, phase: Phase) {
        if self.phase.replace(phase).stage() != phase.stage() || phase == Phase::Preparation {
            (self.tool.update)(tool::progress(json!({"stage": phase.stage()})));
        }
    }

    async fn attempt(&self, extension: &Magic8Ball) -> Result<Decided, Fault> {
        self.meter.deadline.check()?;
        let question = Question::read(&self.tool.arguments).map_err(|rule| Fault::new(Code::InvalidInput, rule))?;

        self.enter(Phase::Preparation);
        let settings = self.meter.deadline.run(extension.settings.load(self.ctx)).await??.settings;
        self.meter.deadline.set(settings.timeout_ms.unwrap_or(SPEC.default_timeout));
        self.meter.max_cost.set(settings.max_cost);
        let (Some(builder), Some(classifier)) = (settings.builder, settings.classifier) else {
            let message = "A builder and a classifier must be set. Ask the user to choose them with /magic8ball.";
            return Err(Fault::new(Code::NotConfigured, message));
        };
        let catalog = self.ctx.catalog();
        let chat = builder.resolve(&*catalog, Kind::Chat).map_err(|why| Fault::unusable("builder", why))?;
        let judge =
            classifier.resolve(&*catalog, Kind::Classifier).map_err(|why| Fault::unusable("classifier", why))?;

        let most_requests = settings.max_requests.map_or(DEFAULT_REQUESTS, |most| most.0);
        let (state, collection) =
            self.gather(Builder::new(self, &question, &chat, builder.level(), most_requests)).await?;

        let (odds, reversed) = classifier::weigh(self, &judge, &question, &state).await?;
        Ok(Decided {
            ok: true,
            abstained: odds.answer == ABSTAIN,
            order_sensitive: reversed.as_ref().map(|reversed| reversed.answer != odds.answer),
            odds,
            reversed,
            advisory: true,
            confidence_meaning: prompts::CONFIDENCE.into(),
            state,
            models: Models { builder, classifier },
            collection,
            spent: self.meter.spent.get(),
        })
    }

    /// A brief that is whole when the requests run out is used, and one that is whole at a failure is kept.
    async fn gather(&self, mut builder: Builder<'_>) -> Result<(State, Collection), Fault> {
        let ending = builder.gather().await;
        let gathered = builder.gathered();
        self.gathered.set(gathered.clone());
        ending?;
        let message =
            "The builder used up its requests. Name the files that matter, or ask the user for more maxRequests.";
        let gathered = gathered.ok_or_else(|| Fault::new(Code::BudgetExhausted, message))?;
        self.enter(Phase::StateValidation);
        Ok(gathered)
    }

    fn failed(&self, fault: Fault) -> Outcome {
        let error = fault.at(self.phase.get(), self.tool.arguments.get("diagnostics").json() == true);
        let (state, collection) = self.gathered.take().unzip();
        Outcome::Failed(Box::new(Failed { ok: false, error, state, collection, spent: self.meter.spent.get() }))
    }
}
