//! One message to the advisor. It is stored with its reply, or not at all.

use std::cell::Cell;
use std::rc::Rc;

use pi_common::host::{Context, Data};
use pi_common::models::{HELD_BACK, Kind, Model, Selection, Unusable};
use pi_common::reply::{Answer, Stop};
use pi_common::request::{Request, Route};
use pi_common::scoped::Scope;
use pi_common::tool::{Deadline, Spent};
use serde_json::json;

use crate::consultation::{Consultation, Event, Record, Terms, Turn, size_with, user_message};
use crate::fault::{Code, Fault, Phase, known_error};
use crate::protocol::{Advice, Ask, Failed, Outcome};
use crate::replay;
use crate::settings::SPEC;
use crate::state::Advisor;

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

/// Who wrote the message.
#[derive(PartialEq)]
pub enum Asker {
    Agent,
    User,
    /// We did, around this question of the user's.
    Review(String),
}

/// One call, with what is known so far, which a failure reports.
pub struct Call<'a> {
    advisor: &'a Advisor,
    ctx: &'a dyn Context,
    deadline: Rc<Deadline>,
    progress: Rc<dyn Fn(Progress<'_>)>,
    asker: Asker,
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
        asker: Asker,
    ) -> Self {
        let (phase, spent) = (Phase::Validation, Spent::default());
        Self { advisor, ctx, deadline, progress, asker, phase, chosen: None, spent, has_claim: false }
    }

    pub async fn run(mut self, mut ask: Ask) -> Outcome<Advice> {
        // Some models give every optional argument, and leave blank those that they do not mean.
        ask.session.take_if(|id| id.trim().is_empty());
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
        if ask.message.trim().is_empty() {
            return Err(Fault::new(Code::InvalidArgument, "`message` is blank. Write what the advisor should know."));
        }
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
        self.phase = Phase::ResponseValidation;
        judge(&answer)?;
        let Answer { message: answer, reply } = answer;
        let truncated = reply.stop == Stop::Length;
        let turn = Turn {
            message: ask.message.clone(),
            response: reply.text,
            truncated,
            by_user: self.asker != Asker::Agent,
            review: if let Asker::Review(question) = &self.asker { Some(question.clone()) } else { None },
            last_attempt: Some(reply.usage).filter(|last| last.context_tokens() != self.spent.usage.context_tokens()),
            spent: self.spent,
        };
        let tokens = size_with(pi, earlier.tokens, &turn);
        if tokens > terms.context_window {
            return Err(Fault::too_long(terms.context_window, tokens));
        }

        self.phase = Phase::Commit;
        let (response, first) = (turn.response.clone(), ask.session.is_none().then(|| Box::new(terms.clone())));
        self.advisor.store(
            Record::new(&id, Event::Turn { terms: first, turn: turn.into() }),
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
        let (selection, source) =
            effective.settings.model.clone().zip(effective.source("model")).ok_or_else(Fault::not_configured)?;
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
    async fn request(&mut self, id: &str, earlier: &Earlier, message: Data, model: &Model) -> Result<Answer, Fault> {
        let pi = self.advisor.pi.clone();
        let messages = pi.list(earlier.messages.iter().cloned().chain([message]).collect());
        let context = pi.data(json!({"systemPrompt": earlier.terms.preset.system_prompt()})).with("messages", messages);
        let (progress, shown, asked) = (self.progress.clone(), Cell::new(f64::NEG_INFINITY), model.selection());
        let on_text = move |text: &str| {
            if text.len() < EAGER_BYTES || pi.clock() - shown.get() >= UPDATE_MS {
                shown.set(pi.clock());
                progress(Progress::Waiting(&asked, text));
            }
        };
        let known = Rc::new(Cell::new(None));
        let (noted, provider) = (known.clone(), model.provider.clone());
        let request = Request::new(self.advisor.pi.clone(), self.ctx.catalog(), model.clone(), context)
            .level(earlier.terms.model.level())
            .route(Route::Exchange(id.into()))
            .on_text(on_text)
            .on_error_text(move |error| noted.set(known_error(&provider, error)));
        self.deadline.check()?;
        (self.progress)(Progress::Waiting(&earlier.terms.model, ""));
        self.phase = Phase::Completion;
        let spent = Cell::default();
        let sent = self.deadline.send(request, &spent).await;
        self.spent = spent.get();
        sent?.map_err(|failure| Fault::of_request(failure, known.get()))
    }
}

fn judge(Answer { message, reply }: &Answer) -> Result<(), Fault> {
    let is_plain = |block: &Data| block.has("type", "text") || block.has("type", "thinking");
    let fault = match reply.stop {
        Stop::ToolUse | Stop::Other => {
            "The advisor stopped before it had answered. Ask the user to pick another model if that happens again."
        }
        _ if !message.get("content").items().iter().all(is_plain) => {
            "The advisor sent something other than text. Ask for words alone."
        }
        _ if reply.text.trim().is_empty() => {
            "The advisor's reply has no text. Ask the user to lower its reasoning level if that happens again."
        }
        _ => return Ok(()),
    };
    Err(Fault::new(Code::InvalidResponse, fault))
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

/// Pi lowers a request's output limit as its input nears the window, down to one token that is still paid for.
fn check_limits(Earlier { terms, cost, .. }: &Earlier, input: u64, model: &Model) -> Result<(), Fault> {
    let needed = input + HELD_BACK + SHORTEST_REPLY;
    if needed > terms.context_window {
        return Err(Fault::too_long(terms.context_window, needed));
    }
    let least = cost + model.price(input, 0);
    terms.max_cost.filter(|most| least >= most.0).map_or(Ok(()), |most| Err(Fault::too_dear(most.0, least)))
}
