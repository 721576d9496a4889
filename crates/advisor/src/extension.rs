//! Where each call from Pi goes.

use std::rc::Rc;

use async_trait::async_trait;
use pi_common::grammar::Completion;
use pi_common::host::{Context, Data, Extension, OnCrash, Pi, Subject, ToolCall};
use pi_common::tool::{self, Deadline};
use pi_common::view::Row;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::consult::{Asker, Call, Progress};
use crate::consultation::CUSTOM_TYPE;
use crate::fault::{Code, Fault};
use crate::protocol::{self, Advice, Ask, Close, List, Outcome};
use crate::settings::SPEC;
use crate::state::Advisor;
use crate::{commands, view};

const SKILLS: [&str; 2] = ["socratic-reasoning", "adversarial-review"];

#[async_trait(?Send)]
impl Extension for Advisor {
    fn new(pi: Rc<dyn Pi>) -> Self {
        Self::empty(pi)
    }

    fn register(&self) {
        self.pi.register_command(SPEC.name, "Choose the advisor, ask it, or have it review the work so far");
        self.pi.register_entry_view(CUSTOM_TYPE);
        protocol::definitions().into_iter().for_each(|definition| self.pi.register_hidden_tool(definition));
        self.pi.subscribe_if_file("session_start", &format!("{}.json", SPEC.name));
        for event in ["input", "before_agent_start"] {
            self.pi.subscribe(event, OnCrash::default());
        }
        for event in ["session_tree", "session_shutdown"] {
            self.pi.subscribe_once_used(event);
        }
    }

    async fn command(self: Rc<Self>, _name: String, arguments: String, ctx: Rc<dyn Context>) {
        commands::run(&self, &arguments, &*ctx).await;
        self.offer_tools(&*ctx);
    }

    async fn complete(self: Rc<Self>, _name: String, typed: String, ctx: Option<Rc<dyn Context>>) -> Vec<Completion> {
        commands::complete(&self, &typed, ctx.as_deref()).await
    }

    async fn event(self: Rc<Self>, name: String, event: Data, ctx: Rc<dyn Context>) -> Option<Data> {
        match name.as_str() {
            "session_start" => {
                self.leave_branch();
                self.settings.warn_at_start(&*ctx);
                self.offer_tools(&*ctx);
            }
            // The settings may have been edited by hand, or in another Pi.
            "input" => self.offer_tools(&*ctx),
            "before_agent_start" if self.settings.is_offered() => {}
            "before_agent_start" => self.hide_skills(&event.get("systemPromptOptions")),
            _ => self.leave_branch(),
        }
        None
    }

    async fn tool(self: Rc<Self>, call: ToolCall, ctx: Rc<dyn Context>) -> Value {
        let named = call.arguments.get("session").text().filter(|id| !id.trim().is_empty());
        let result = match call.name.as_str() {
            protocol::LIST => arguments(&call).map(|List {}| tool::result(&self.list(&*ctx))),
            protocol::CLOSE => arguments(&call)
                .and_then(|Close { session }| self.close(session, &*ctx))
                .map(|closed| tool::result(&closed)),
            _ => match arguments(&call) {
                Ok(ask) => Ok(tool::result(&self.ask(ask, &call, &*ctx).await)),
                Err(fault) => Err(fault),
            },
        };
        result.unwrap_or_else(|mut fault| {
            fault.diagnostics.take_if(|_| call.arguments.get("diagnostics").json() != true);
            tool::result(&Outcome::<()>::refused(fault, named))
        })
    }

    fn draw(&self, subject: &Subject) -> Vec<Row> {
        view::draw(subject)
    }
}

impl Advisor {
    /// Takes this package's skills out of the system prompt of one run.
    fn hide_skills(&self, options: &Data) {
        // Paths tell them apart, since all that is loaded with `-e`, or from one list of the settings, has one source.
        let commands = self.pi.commands().items();
        let own = commands.iter().find(|it| it.has("name", SPEC.name));
        let Some(entry) = own.and_then(|it| it.get("sourceInfo").get("path").text()) else { return };
        let paths = SKILLS.map(|name| self.pi.files().join(&entry, &format!("../skills/{name}/SKILL.md")));
        let mut skills = options.get("skills").items();
        skills.retain(|skill| !paths.iter().any(|path| skill.has("filePath", path)));
        self.pi.assign(options, "skills", self.pi.list(skills));
    }

    async fn ask(&self, ask: Ask, call: &ToolCall, ctx: &dyn Context) -> Outcome<Advice> {
        let deadline = Rc::new(Deadline::new(self.pi.clone(), SPEC.default_timeout, call.signal.clone()));
        let update = call.update.clone();
        let progress = move |progress: Progress<'_>| {
            update(tool::progress(match progress {
                Progress::Preparing => json!({"phase": "preparing"}),
                Progress::Waiting(_, "") => json!({"phase": "waiting"}),
                Progress::Waiting(_, text) => json!({"phase": "waiting", "text": text}),
            }));
        };
        Call::new(self, ctx, deadline, Rc::new(progress), Asker::Agent).run(ask).await
    }
}

fn arguments<T: DeserializeOwned>(call: &ToolCall) -> Result<T, Fault> {
    call.arguments.parse().ok_or_else(|| Fault::new(Code::InvalidArgument, tool::BAD_ARGUMENTS))
}
