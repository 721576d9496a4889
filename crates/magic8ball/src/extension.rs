//! Where each call from Pi goes.

use std::cell::Cell;
use std::rc::Rc;

use async_trait::async_trait;
use pi_common::grammar::Completion;
use pi_common::host::{Context, Data, Extension, Pi, Subject, ToolCall};
use pi_common::scoped::Scoped;
use pi_common::tool::{self, Deadline};
use pi_common::view::Row;
use serde_json::{Value, json};

use crate::call::Asker;
use crate::commands::{FORMS, Magic8Ball};
use crate::settings::SPEC;
use crate::transcript::Transcripts;
use crate::{decision, protocol, record, view, workspace};

#[async_trait(?Send)]
impl Extension for Magic8Ball {
    fn new(pi: Rc<dyn Pi>) -> Self {
        let (settings, transcripts) = (Scoped::new(pi.clone(), &SPEC), Transcripts::default());
        Self { pi, settings, transcripts, may_read: Cell::default(), asking: Cell::default() }
    }

    fn register(&self) {
        self.pi.register_command(SPEC.name, "Choose magic8ball's models, or put a question to them");
        self.pi.register_entry_view(record::CUSTOM_TYPE);
        let definitions = [protocol::definition()].into_iter().chain(workspace::definitions());
        definitions.for_each(|definition| self.pi.register_hidden_tool(definition));
        for event in ["session_start", "input"] {
            self.pi.subscribe_if_file(event, &format!("{}.json", SPEC.name));
        }
        for event in ["session_tree", "session_shutdown"] {
            self.pi.subscribe_once_used(event);
        }
    }

    async fn command(self: Rc<Self>, _name: String, arguments: String, ctx: Rc<dyn Context>) {
        self.run(&arguments, &*ctx).await;
        self.settings.offer_tools(&*ctx, || false);
    }

    async fn complete(self: Rc<Self>, _name: String, typed: String, ctx: Option<Rc<dyn Context>>) -> Vec<Completion> {
        self.settings.complete(FORMS, &typed, ctx.as_deref(), &|_| Vec::new()).await
    }

    async fn event(self: Rc<Self>, name: String, _event: Data, ctx: Rc<dyn Context>) -> Option<Data> {
        if name != "input" {
            self.asking.take().iter().for_each(|deadline| deadline.cancel());
        }
        if matches!(name.as_str(), "session_start" | "session_shutdown") {
            self.transcripts.switch(false);
            self.may_read.set(false);
        }
        if name == "session_start" {
            self.settings.warn_at_start(&*ctx);
        }
        if matches!(name.as_str(), "session_start" | "input") {
            self.settings.offer_tools(&*ctx, || false);
        }
        None
    }

    async fn tool(self: Rc<Self>, tool: ToolCall, ctx: Rc<dyn Context>) -> Value {
        if tool.name != protocol::TOOL {
            let arguments = tool.arguments.json();
            return workspace::run(&*self.pi, &tool.name, &arguments, &ctx.cwd(), tool.signal.as_deref()).await;
        }
        let deadline = Rc::new(Deadline::new(self.pi.clone(), SPEC.default_timeout, tool.signal.clone()));
        let on_stage = |stage| (tool.update)(tool::progress(json!({"stage": stage})));
        let call = self.call(&*ctx, Asker::Agent, deadline, &on_stage);
        tool::result(&decision::decide(&call, &self.settings, &tool.arguments).await)
    }

    fn draw(&self, subject: &Subject) -> Vec<Row> {
        view::draw(subject)
    }
}
