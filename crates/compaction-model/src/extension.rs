//! What we listen to, and where each event goes.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use async_trait::async_trait;
use checkpoint::stored::Record;
use pi_common::grammar::Completion;
use pi_common::host::{Context, Data, Extension, OnCrash, Part, Pi, Severity, Subject, ToolCall};
use pi_common::view::Row;
use schedule::{Event, Moment};
use serde_json::{Value, json};

use crate::config::settings::RecallScope;
use crate::config::{FLAG, Plan, Sources};
use crate::events::{Hook, Idle, Steps, Tree, listen};
use crate::models::{Category, Summariser, describe};
use crate::report::{NAME, tell};
use crate::session::{Choices, Intent, Label, OwnEntry, load_tools};
use crate::state::State;
use crate::ui::{Recall, commands, label, recall};

/// The events that tell us the plan may have changed, or that end what we began.
const ALWAYS: [&str; 7] = [
    "session_start",
    "session_shutdown",
    "input",
    "model_select",
    "session_compact",
    "session_compact_failed",
    "session_tree",
];
/// The events that only a checkpoint method needs.
const EACH_STEP: [&str; 2] = ["context", "message_end"];
/// A resumed session is indexed once Pi's own start is over.
const START_MS: f64 = 250.0;

/// The extension. All that its parts hold is a cache or belongs to work in flight: the session is the only store.
pub struct CompactionModel {
    state: Rc<State>,
    hook: Rc<Hook>,
    steps: Steps,
    idle: Rc<Idle>,
    tree: Tree,
    recall: Recall,
    has_taken_over: Cell<bool>,
    /// Those that a hand-off brought, until they are loaded or its first run is over.
    waiting_tools: RefCell<Vec<String>>,
}

/// What earlier checkpoints still need of us, whatever the plan is now.
#[derive(Default)]
struct StillNeeded {
    /// The context points at entries that only recall can open.
    recall: bool,
    /// An undo or an edit waits for the next request.
    intent: bool,
}

#[async_trait(?Send)]
impl Extension for CompactionModel {
    fn new(pi: Rc<dyn Pi>) -> Self {
        let state = Rc::new(State::new(pi));
        let hook = Rc::new(Hook::new(state.clone()));
        Self {
            steps: Steps::new(state.clone(), hook.clone()),
            idle: Rc::new(Idle::new(state.clone())),
            tree: Tree::new(state.clone()),
            recall: Recall::default(),
            has_taken_over: Cell::default(),
            waiting_tools: RefCell::default(),
            hook,
            state,
        }
    }

    fn register(&self) {
        let pi = &*self.state.pi;
        pi.register_command(commands::NAME, "Choose who summarises this session when it is compacted, and how");
        pi.register_entry_view(Label::CUSTOM_TYPE);
        pi.subscribe("session_before_compact", cancel_on_crash("Compaction"));
        ALWAYS.iter().for_each(|event| listen(pi, event, true));
        pi.register_flag_if_given(FLAG, "The tier of the compaction model: inherit, xhigh, high, medium or low");
    }

    async fn command(self: Rc<Self>, name: String, arguments: String, ctx: Rc<dyn Context>) {
        self.take_over(&*ctx).await;
        commands::run(&self.state, self.hook.was_replaced(), &name, &arguments, &*ctx).await;
        // A hand-off has put another session in this one's place.
        if !ctx.cwd().is_empty() {
            self.refresh(&ctx).await;
        }
    }

    async fn complete(self: Rc<Self>, name: String, typed: String, ctx: Option<Rc<dyn Context>>) -> Vec<Completion> {
        commands::complete(&*self.state.pi, &name, &typed, ctx.as_deref()).await
    }

    async fn event(self: Rc<Self>, name: String, event: Data, ctx: Rc<dyn Context>) -> Option<Data> {
        let mut result = None;
        load_tools(&*self.state.pi, &mut self.waiting_tools.borrow_mut());
        match name.as_str() {
            "session_before_compact" => result = self.hook.before_compact(&event, &*ctx).await,
            "session_before_tree" => result = self.tree.before(&event, &*ctx).await,
            "context" => result = self.steps.before_request(&event, &ctx).await,
            "turn_end" => result = self.steps.after_step(&event, &ctx).await,
            "agent_before_settle" => result = self.steps.after_refusal(&event, &ctx).await,
            "message_end" => self.steps.after_message(&event.get("message"), &*ctx).await,
            "agent_settled" => {
                self.waiting_tools.take();
                self.hook.catch_up(Moment::Idle, &*ctx).await;
                self.idle.after_run(&ctx).await;
            }
            "session_compact" => {
                self.hook.after_compact(&ctx);
                self.forecast_in_background(&ctx);
            }
            "session_compact_failed" => self.hook.after_failure(&event, &*ctx),
            "session_start" => self.clone().start(&ctx),
            "session_shutdown" => {
                self.hook.withdraw();
                self.state.notes.discard();
            }
            "input" => self.note_input(&event, &ctx).await,
            "session_tree" => {
                self.tree.after(&event, &ctx).await;
                self.refresh(&ctx).await;
            }
            _ => _ = self.refresh(&ctx).await,
        }
        self.state.update_footer(&*ctx);
        result
    }

    async fn tool(self: Rc<Self>, call: ToolCall, ctx: Rc<dyn Context>) -> Value {
        self.recall.answer(&self.state, &call, &*ctx).await
    }

    fn draw(&self, subject: &Subject) -> Vec<Row> {
        if subject.part == Part::Entry { label::draw(&subject.data.get("data")) } else { recall::draw(subject) }
    }
}

impl CompactionModel {
    fn start(self: Rc<Self>, ctx: &Rc<dyn Context>) {
        let (pi, ctx) = (self.state.pi.clone(), ctx.clone());
        let sources = Sources::load(&*pi, &*ctx);
        if sources.has_model_aware_block() {
            commands::MODEL_AWARE.iter().for_each(|(name, _, description)| pi.register_command(name, description));
        }
        let plan = sources.layer_for(&*ctx, None).map(Plan::from);
        let plan = plan.inspect_err(|invalid| tell(&*pi, &*ctx, Severity::Warning, &invalid.explained()));
        self.subscribe(plan.as_ref().ok(), &StillNeeded::default());
        pi.clone().spawn(Box::pin(async move {
            pi.sleep(START_MS).await;
            self.take_over(&*ctx).await;
            if self.state.session.has_own_entries(&*ctx) {
                self.state.session.catch_up(&*ctx).await;
                let missing = self.state.session.branch().missing_parent().map(recall::missing_parent);
                missing.inspect(|text| tell(&*pi, &*ctx, Severity::Warning, text));
            }
            if !ctx.cwd().is_empty() {
                self.refresh(&ctx).await;
            }
        }));
    }

    /// A hand-off's entries come after the session's start, so whatever we hear of next looks for them.
    async fn take_over(&self, ctx: &dyn Context) {
        if !self.has_taken_over.get()
            && let Some(mut tools) = Choices::take_over(&*self.state.pi, ctx).await
        {
            self.has_taken_over.set(true);
            load_tools(&*self.state.pi, &mut tools);
            self.waiting_tools.replace(tools);
        }
    }

    /// Follows a change of the settings, the model or the branch.
    async fn refresh(&self, ctx: &Rc<dyn Context>) -> Plan {
        let State { pi, session, notes, .. } = &*self.state;
        let valid = self.state.plan(&**ctx).ok();
        let plan = valid.clone().unwrap_or_default();
        if ctx.is_idle() {
            self.hook.withdraw();
        }
        self.state.schedule().note(Event::Changed);
        pi.watch_payloads(may_reuse_prompt(&plan, &**ctx).await);
        let mut needed = StillNeeded::default();
        if notes.attempt().is_some() || session.has_own_entries(&**ctx) {
            let branch = session.sync(&**ctx).await;
            needed = StillNeeded { recall: branch.has_references(), intent: Intent::waiting(&branch).is_some() };
            notes.follow(&plan, &**ctx);
        }
        self.subscribe(valid.as_ref(), &needed);
        if plan.is_checkpoint() {
            self.forecast_in_background(ctx);
        } else {
            self.state.footer.expect(None);
        }
        self.state.update_footer(&**ctx);
        plan
    }

    /// Indexes the session while Pi is idle, and shows where the next compaction is expected.
    fn forecast_in_background(&self, ctx: &Rc<dyn Context>) {
        let (state, ctx) = (self.state.clone(), ctx.clone());
        self.state.pi.spawn(Box::pin(async move {
            state.pi.sleep(0.0).await;
            let Some(plan) = state.plan(&*ctx).ok().filter(|plan| plan.is_checkpoint() && !ctx.cwd().is_empty()) else {
                return;
            };
            state.session.catch_up(&*ctx).await;
            state.footer.expect(Some(&state.measure(&plan, &*ctx).await));
            state.update_footer(&*ctx);
        }));
    }

    /// Listens to what is needed and nothing more, since each subscription costs Pi time.
    fn subscribe(&self, valid: Option<&Plan>, needed: &StillNeeded) {
        let plan = &valid.cloned().unwrap_or_default();
        let (pi, follows_steps) = (&*self.state.pi, plan.is_checkpoint() || needed.intent);
        EACH_STEP.iter().for_each(|event| listen(pi, event, follows_steps));
        listen(pi, "agent_settled", follows_steps || plan.compact_between_runs_at().is_some());
        if valid.is_none_or(Plan::is_checkpoint) {
            pi.subscribe("session_before_tree", cancel_on_crash("Navigation"));
        } else {
            pi.unsubscribe("session_before_tree");
        }
        self.recall.offer(pi, plan.recall, plan.may_use_ledger() || needed.recall);
    }

    async fn note_input(&self, event: &Data, ctx: &Rc<dyn Context>) {
        self.take_over(&**ctx).await;
        let plan = self.refresh(ctx).await;
        // Pi stores what an extension sends exactly like what the user types, so only now can we tell them apart.
        if (plan.may_use_ledger() || plan.recall == RecallScope::Project) && event.has("source", "extension") {
            let _ =
                self.state.session.append(Record::from_extension(&event.get("text").text().unwrap_or_default()).into());
        }
        if ctx.is_idle() {
            self.steps.before_prompt(&plan, ctx).await;
        }
    }
}

/// If a hook gave no answer, Pi would send the session to the conversation model.
fn cancel_on_crash(what: &str) -> OnCrash {
    let report = describe(&format!("{what} cancelled by an internal error."), &[Category::SummaryError.into()]);
    OnCrash { result: Some(json!({"cancel": true})), report: Some((NAME, report)) }
}

/// Whether the conversation model may be asked for notes, which it then writes from its own cached prompt.
async fn may_reuse_prompt(plan: &Plan, ctx: &dyn Context) -> bool {
    let is_conversation = |summariser: Summariser| Some(summariser.model) == ctx.model();
    plan.is_fully_verified() && Summariser::all(plan, ctx).await.into_iter().flatten().any(is_conversation)
}
