//! One message to the advisor. It is stored with its reply, or not at all.

use std::cell::RefCell;
use std::rc::Rc;

use pi_common::host::{Context, Data};
use pi_common::models::{HELD_BACK, Kind, Model, Selection, Unusable};
use pi_common::reply::{Reply, Stop};
use pi_common::scoped::Scope;
use pi_common::tool::{Deadline, Spent, exchange_options};
use serde_json::json;

use crate::consultation::{Consultation, Event, Record, Terms, Turn, size_with, user_message};
use crate::fault::{Code, Fault, Phase};
use crate::protocol::{Advice, Ask, Failed, Outcome};
use crate::settings::SPEC;
use crate::{Advisor, replay};

/// A request is not paid for unless the reply could be this long.
const SHORTEST_REPLY: u64 = 256;
/// Each update carries the whole reply so far, so past this size they come no more often than `UPDATE_MS`.
const EAGER_BYTES: usize = 2_000;
const UPDATE_MS: f64 = 50.0;

/// How a call is going, for the view alone.
pub enum Progress<'a> {
    Preparing,
    /// For this model, whose reply so far is this text.
    Waiting(&'a Selection, &'a str),
}

/// One call, with what is known so far, which a failure reports.
pub struct Call<'a> {
    advisor: &'a Advisor,
    ctx: &'a dyn Context,
    deadline: Rc<Deadline>,
    progress: Rc<dyn Fn(Progress<'_>)>,
    by_user: bool,
    phase: Phase,
    chosen: Option<(Selection, Scope)>,
    spent: Spent,
    /// Whether this call made its consultation busy.
    has_claim: bool,
}

impl<'a> Call<'a> {
    pub fn new(
        advisor: &'a Advisor,
        ctx: &'a dyn Context,
        deadline: Rc<Deadline>,
        progress: Rc<dyn Fn(Progress<'_>)>,
        by_user: bool,
    ) -> Self {
        let (phase, spent) = (Phase::Validation, Spent::default());
        Self { advisor, ctx, deadline, progress, by_user, phase, chosen: None, spent, has_claim: false }
    }

    pub async fn run(mut self, ask: Ask) -> Outcome<Advice> {
        self.advisor.track(&self.deadline);
        let result = self.attempt(&ask).await;
        // After a change of branch, the consultations in memory are no longer the ones that this call knew.
        let is_current = self.advisor.untrack(&self.deadline);
        let mut error = match result {
            Ok(advice) => return Outcome::Done(advice),
            Err(error) => error,
        };
        error.diagnostics.take_if(|_| ask.diagnostics != Some(true));
        if let Some(diagnostics) = &mut error.diagnostics {
            (diagnostics.phase, (diagnostics.model, diagnostics.selection_source)) =
                (self.phase, self.chosen.take().unzip());
        }
        let totals = ask.session.as_deref().filter(|_| is_current).and_then(|id| {
            if self.spent != Spent::default() {
                let _ = self.advisor.store(Record::new(id, Event::Failure(self.spent)), None, self.ctx);
            }
            let mut all = self.advisor.consultations(self.ctx);
            let consultation = all.get(id)?;
            consultation.is_busy &= !self.has_claim;
            Some(consultation.totals())
        });
        Outcome::Failed(Box::new(Failed { ok: false, error, spent: self.spent, session: ask.session, totals }))
    }

    async fn attempt(&mut self, ask: &Ask) -> Result<Advice, Fault> {
        check(ask)?;
        let (pi, deadline) = (&*self.advisor.pi, self.deadline.clone());
        let (id, earlier) = match &ask.session {
            Some(id) => (id.clone(), self.claim(id)?),
            None => {
                let id = format!("adv_{}", pi.files().uuid());
                let terms = deadline.run(self.pin(ask)).await??;
                (id.clone(), Earlier::of(&Consultation::new(pi, id, terms)))
            }
        };
        let terms = &earlier.terms;
        (self.phase, self.chosen) = (Phase::Preparation, Some((terms.model.clone(), terms.source)));
        deadline.set(terms.timeout_ms);
        let model = terms.model.resolve(&*self.ctx.catalog(), Kind::Chat)?;
        let message = user_message(pi, &ask.message);
        check_limits(&earlier, earlier.tokens + pi.estimate_tokens(&message), &model)?;

        let answer = self.request(&id, &earlier, message, &model).await?;
        let reply = self.judge(&answer, &model)?;
        let truncated = reply.stop == Stop::Length;
        let turn = Turn {
            message: ask.message.clone(),
            response: reply.text,
            truncated,
            by_user: self.by_user,
            spent: self.spent,
        };
        let tokens = size_with(pi, earlier.tokens, &turn);
        if tokens > terms.context_window {
            return Err(Fault::too_long(terms.context_window, tokens));
        }

        self.phase = Phase::Commit;
        let (response, first) = (turn.response.clone(), ask.session.is_none().then(|| Box::new(terms.clone())));
        self.advisor.store(
            Record::new(&id, Event::Turn { terms: first, turn }),
            replay::of(&answer.json(), &terms.model),
            self.ctx,
        )?;
        let mut all = self.advisor.consultations(self.ctx);
        let consultation = all.get(&id).ok_or_else(Fault::not_found)?;
        consultation.is_busy = false;
        let (turns, totals, model) = (consultation.turns.len(), consultation.totals(), terms.model.clone());
        Ok(Advice {
            ok: true,
            advisory: true,
            session: id,
            preset: terms.preset,
            response,
            truncated,
            turns,
            model,
            spent: self.spent,
            totals,
        })
    }

    fn claim(&mut self, id: &str) -> Result<Earlier, Fault> {
        let mut all = self.advisor.consultations(self.ctx);
        let consultation = all.get(id).ok_or_else(Fault::not_found)?;
        if std::mem::replace(&mut consultation.is_busy, true) {
            return Err(Fault::busy());
        }
        self.has_claim = true;
        Ok(Earlier::of(consultation))
    }

    /// The terms of a new consultation, from the settings.
    async fn pin(&mut self, ask: &Ask) -> Result<Terms, Fault> {
        self.phase = Phase::Preparation;
        (self.progress)(Progress::Preparing);
        let effective = self.advisor.settings.load(self.ctx).await?;
        let unset =
            || Fault::new(Code::NotConfigured, "No advisor model is set. Ask the user to choose one with /advisor.");
        let (selection, source) = effective.settings.model.clone().zip(effective.source("model")).ok_or_else(unset)?;
        self.chosen = Some((selection.clone(), source));
        let model = selection.find(&*self.ctx.catalog(), Kind::Chat)?;
        Ok(Terms {
            model: selection,
            api: model.api,
            source,
            timeout_ms: effective.settings.timeout_ms.unwrap_or(SPEC.default_timeout),
            context_window: model.context_window.filter(|&window| window > 0).ok_or(Unusable::NoWindow)?,
            preset: ask.preset.unwrap_or_default(),
            max_cost: effective.settings.max_cost,
        })
    }

    /// The request holds the preset's prompt and this consultation, and nothing else.
    async fn request(&mut self, id: &str, earlier: &Earlier, message: Data, model: &Model) -> Result<Data, Fault> {
        let pi = self.advisor.pi.clone();
        let messages = pi.list(earlier.messages.iter().cloned().chain([message]).collect());
        let context = pi.data(json!({"systemPrompt": earlier.terms.preset.system_prompt()})).with("messages", messages);
        let options = exchange_options(id, earlier.terms.model.level());
        let (progress, streamed) = (self.progress.clone(), RefCell::new((String::new(), f64::NEG_INFINITY)));
        let asked = model.selection();
        let on_text = move |piece: String| {
            let (text, shown) = &mut *streamed.borrow_mut();
            text.push_str(&piece);
            if text.len() < EAGER_BYTES || pi.clock() - *shown >= UPDATE_MS {
                *shown = pi.clock();
                progress(Progress::Waiting(&asked, text));
            }
        };
        self.deadline.check()?;
        (self.progress)(Progress::Waiting(&earlier.terms.model, ""));
        (self.phase, self.spent.usage_complete) = (Phase::Completion, false);
        let catalog = self.ctx.catalog();
        Ok(self
            .deadline
            .run(catalog.stream(model, context, self.deadline.options(options), Box::new(on_text)))
            .await??)
    }

    fn judge(&mut self, answer: &Data, model: &Model) -> Result<Reply, Fault> {
        let reply = Reply::read(answer);
        self.spent = Spent { usage: reply.usage, usage_complete: true };
        match reply.stop {
            Stop::Error if self.advisor.pi.is_overflow(answer) => return Err(Fault::refused_as_too_long()),
            Stop::Error => {
                return Err(Fault::provider_error(
                    &model.provider,
                    &answer.get("errorMessage").text().unwrap_or_default(),
                ));
            }
            Stop::Aborted => return Err(Fault::provider_aborted()),
            _ => self.phase = Phase::ResponseValidation,
        }
        let is_plain = |block: &Data| block.has("type", "text") || block.has("type", "thinking");
        let fault = match reply.stop {
            Stop::ToolUse | Stop::Other => {
                "The advisor stopped before it had answered. Ask again, or have the user pick another model."
            }
            _ if !answer.get("content").items().iter().all(is_plain) => {
                "The advisor sent something other than text. Ask for words alone."
            }
            _ if reply.text.trim().is_empty() => {
                "The advisor's reply has no text. Ask again, or have the user lower its reasoning level."
            }
            _ => return Ok(reply),
        };
        Err(Fault::new(Code::InvalidResponse, fault))
    }
}

/// A consultation as it stood when the call began.
struct Earlier {
    terms: Terms,
    messages: Vec<Data>,
    tokens: u64,
    cost: f64,
}

impl Earlier {
    fn of(consultation: &Consultation) -> Self {
        let Consultation { terms, messages, context_tokens, spent, .. } = consultation;
        Self { terms: terms.clone(), messages: messages.clone(), tokens: *context_tokens, cost: spent.usage.cost.total }
    }
}

fn check(ask: &Ask) -> Result<(), Fault> {
    let fault = match ask {
        Ask { message, .. } if message.trim().is_empty() => "`message` is blank. Write what the advisor should know.",
        Ask { session: Some(id), .. } if id.trim().is_empty() => {
            "`session` is blank. Leave it out to start a consultation."
        }
        Ask { session: Some(_), preset: Some(_), .. } => {
            "`preset` is fixed when a consultation starts. Leave out one of the two."
        }
        _ => return Ok(()),
    };
    Err(Fault::new(Code::InvalidArgument, fault))
}

/// Pi lowers a request's output limit as its input nears the window, down to one token that is still paid for.
fn check_limits(Earlier { terms, cost, .. }: &Earlier, input: u64, model: &Model) -> Result<(), Fault> {
    let needed = input + HELD_BACK + SHORTEST_REPLY;
    if needed > terms.context_window {
        return Err(Fault::too_long(terms.context_window, needed));
    }
    let least = cost + model.price(input, 0);
    terms.max_cost.filter(|most| least >= most.0).map_or(Ok(()), |most| Err(Fault::too_dear(most.0, least)))
}
