//! The extension's state, what it listens to, and where each event goes.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use async_trait::async_trait;
use checkpoint::stored::Record;
use pi_common::grammar::Completion;
use pi_common::host::{Context, Data, Extension, OnCrash, Part, Pi, Subject, ToolCall};
use pi_common::reply::Usage;
use pi_common::view::Row;
use serde_json::{Value, json};

use crate::attempts::Rests;
use crate::branch::Branch;
use crate::failure::{Category, describe};
use crate::hook::Handover;
use crate::job::Job;
use crate::overrides::Overrides;
use crate::plan::{FLAG, Invalid, Layer, Plan, Sources};
use crate::proactive::Proactive;
use crate::recall::Recall;
use crate::steps::Steps;
use crate::{commands, label, recall, report};

/// The events that tell us the plan may have changed, or that end what we began.
const ALWAYS: [&str; 6] =
    ["session_start", "session_shutdown", "input", "model_select", "session_compact", "session_compact_failed"];
/// The events that only a checkpoint method needs.
const EACH_STEP: [&str; 3] = ["context", "message_end", "session_tree"];

/// The extension. All of this state is a cache or belongs to work in flight: the session is the only store.
pub struct CompactionModel {
    pub(crate) pi: Rc<dyn Pi>,
    pub(crate) branch: RefCell<Branch>,
    pub(crate) job: RefCell<Option<Rc<Job>>>,
    pub(crate) rests: Rc<Rests>,
    pub(crate) owed: Rc<Cell<Usage>>,
    pub(crate) handover: Handover,
    pub(crate) steps: Steps,
    pub(crate) proactive: Proactive,
    pub(crate) recall: Recall,
}

#[async_trait(?Send)]
impl Extension for CompactionModel {
    fn new(pi: Rc<dyn Pi>) -> Self {
        Self {
            rests: Rc::new(Rests::new(pi.clone())),
            pi,
            branch: RefCell::default(),
            job: RefCell::default(),
            owed: Rc::default(),
            handover: Handover::default(),
            steps: Steps::default(),
            proactive: Proactive::default(),
            recall: Recall::default(),
        }
    }

    fn register(&self) {
        self.pi.register_command(commands::NAME, "Choose who summarises this session when it is compacted, and how");
        self.pi.register_entry_view(label::CUSTOM_TYPE);
        // If the hook gave no answer, Pi would send the session to the conversation model.
        let report = describe("Compaction cancelled by an internal error.", &[Category::SummaryError.into()]);
        let cancel = OnCrash { result: Some(json!({"cancel": true})), report: Some((report::NAME, report)) };
        self.pi.subscribe("session_before_compact", cancel);
        ALWAYS.iter().for_each(|event| self.listen(event, true));
        self.pi.register_flag_if_given(FLAG, "The tier of the compaction model: inherit, xhigh, high, medium or low");
    }

    async fn command(self: Rc<Self>, name: String, arguments: String, ctx: Rc<dyn Context>) {
        commands::run(&self, &name, &arguments, &ctx).await;
    }

    async fn complete(self: Rc<Self>, name: String, typed: String, ctx: Option<Rc<dyn Context>>) -> Vec<Completion> {
        commands::complete(&self, &name, &typed, ctx.as_deref()).await
    }

    async fn event(self: Rc<Self>, name: String, event: Data, ctx: Rc<dyn Context>) -> Option<Data> {
        match name.as_str() {
            "session_before_compact" => return self.before_compact(&event, &*ctx).await,
            "context" => return self.before_request(&event, &ctx).await,
            "turn_end" => return self.after_step(&event, &*ctx).await,
            "agent_before_settle" => return self.after_refusal(&event, &*ctx).await,
            "message_end" => self.after_message(&event.get("message"), &*ctx),
            "agent_settled" => self.after_run(&ctx).await,
            "session_compact" => self.after_compact(&*ctx),
            "session_compact_failed" => self.handover.abandon(),
            "session_start" => self.start(&ctx),
            "session_shutdown" => self.drop_job(),
            "input" => self.note_input(&event, &ctx),
            _ => _ = self.refresh(&ctx),
        }
        None
    }

    async fn tool(self: Rc<Self>, call: ToolCall, ctx: Rc<dyn Context>) -> Value {
        self.recall.answer(&self.synced(&*ctx), &call.arguments.json(), &*ctx)
    }

    fn draw(&self, subject: &Subject) -> Vec<Row> {
        if subject.part == Part::Entry { label::draw(&subject.data.get("data")) } else { recall::draw(subject) }
    }
}

impl CompactionModel {
    /// What the settings say now, for the conversation model.
    pub(crate) fn plan(&self, ctx: &dyn Context) -> Result<Plan, Invalid> {
        let overrides = Overrides::read(&*self.pi);
        if overrides.off {
            return Ok(Layer::default().into());
        }
        Sources::load(&*self.pi, ctx).layer_for(&model_key(ctx), overrides.model.as_ref()).map(Plan::from)
    }

    /// Listens to what the plan needs and nothing more, since each subscription costs Pi time.
    pub(crate) fn refresh(self: &Rc<Self>, ctx: &Rc<dyn Context>) -> Plan {
        self.follow(self.plan(&**ctx), ctx)
    }

    fn follow(self: &Rc<Self>, plan: Result<Plan, Invalid>, ctx: &Rc<dyn Context>) -> Plan {
        let plan = plan.unwrap_or_else(|_| Layer::default().into());
        self.steps.watch.reset();
        // An undo or edit is still owed to the user if they switch method before their next request.
        let follows_steps = plan.is_checkpoint() || self.has_intent(&**ctx);
        EACH_STEP.iter().for_each(|event| self.listen(event, follows_steps));
        self.listen("agent_settled", follows_steps || plan.compact_at.is_some());
        self.recall.offer(&*self.pi, plan.may_use_ledger());
        self.check_job(&plan, &**ctx);
        if plan.is_checkpoint() {
            self.pi.spawn(Box::pin(self.clone().catch_up(ctx.clone())));
        }
        plan
    }

    pub(crate) fn listen(&self, event: &str, wanted: bool) {
        if wanted { self.pi.subscribe(event, OnCrash::default()) } else { self.pi.unsubscribe(event) }
    }

    pub(crate) fn record(&self, record: &Record) -> Result<(), String> {
        let (custom_type, data) = record.to_entry();
        self.append(custom_type, data)
    }

    pub(crate) fn append(&self, custom_type: &str, data: Value) -> Result<(), String> {
        self.pi.append_entry(custom_type, data).map_err(|_| "Pi could not write to the session.".into())
    }

    fn start(self: &Rc<Self>, ctx: &Rc<dyn Context>) {
        let sources = Sources::load(&*self.pi, &**ctx);
        if sources.has_model_aware_block() {
            commands::MODEL_AWARE.iter().for_each(|(name, _, description)| self.pi.register_command(name, description));
        }
        let plan = self.follow(sources.layer_for(&model_key(&**ctx), None).map(Plan::from), ctx);
        if plan.is_checkpoint() && self.index_at_start(&**ctx) {
            self.rehearse(&plan, &**ctx);
        }
    }

    /// Pi stores what an extension sends exactly like what the user types, so only now can we tell them apart.
    fn note_input(self: &Rc<Self>, event: &Data, ctx: &Rc<dyn Context>) {
        if self.refresh(ctx).may_use_ledger() && event.has("source", "extension") {
            let _ = self.record(&Record::from_extension(&event.get("text").text().unwrap_or_default()));
        }
    }

    async fn after_run(self: &Rc<Self>, ctx: &Rc<dyn Context>) {
        self.steps.end_run();
        match self.plan(&**ctx) {
            Ok(plan) if plan.is_checkpoint() => self.work_while_idle(&plan, &**ctx).await,
            Ok(plan) => self.compact_if_due(plan, ctx).await,
            Err(_) => {}
        }
    }
}

/// The conversation model as rules name it. For a virtual model that is its own name, not where it routes.
pub fn model_key(ctx: &dyn Context) -> String {
    ctx.model().map(|model| model.to_string()).unwrap_or_default()
}
