//! The extension's state, and where each call from Pi goes.

use std::rc::Rc;

use async_trait::async_trait;
use pi_common::grammar::Slot::Word;
use pi_common::grammar::{Completion, Form};
use pi_common::host::{Context, Data, Extension, Mode, Pi, Severity, Subject, ToolCall};
use pi_common::scoped::Scoped;
use pi_common::tool;
use pi_common::view::Row;
use serde_json::Value;

use crate::settings::{SPEC, Settings};
use crate::transcript::Transcripts;
use crate::viewer::Viewer;
use crate::{decision, protocol, view, workspace};

#[derive(Clone, Copy)]
enum Action {
    Toggle,
    Switch(bool),
    Show,
}

const FORMS: &[Form<Action>] = &[
    Form::new(Action::Toggle, &[Word("transcripts")], "switch capture on or off"),
    Form::new(Action::Switch(true), &[Word("transcripts"), Word("on")], "keep the last call's messages in memory"),
    Form::new(Action::Switch(false), &[Word("transcripts"), Word("off")], "stop, and erase them"),
    Form::new(Action::Show, &[Word("transcripts"), Word("show")], "read them"),
];

/// The extension.
pub struct Magic8Ball {
    pub(crate) pi: Rc<dyn Pi>,
    pub(crate) settings: Scoped<Settings>,
    pub(crate) transcripts: Transcripts,
}

#[async_trait(?Send)]
impl Extension for Magic8Ball {
    fn new(pi: Rc<dyn Pi>) -> Self {
        Self { settings: Scoped::new(pi.clone(), &SPEC), pi, transcripts: Transcripts::default() }
    }

    fn register(&self) {
        self.pi.register_command(SPEC.name, "Choose magic8ball's models and limits, or read its last transcript");
        self.pi.register_tool(protocol::definition());
        workspace::definitions().into_iter().for_each(|definition| self.pi.register_tool(definition));
        for event in ["session_start", "session_shutdown"] {
            self.pi.subscribe_once_used(event);
        }
    }

    async fn command(self: Rc<Self>, _name: String, arguments: String, ctx: Rc<dyn Context>) {
        let Some((action, _)) = self.settings.command(FORMS, &arguments, &*ctx).await else { return };
        match action {
            Action::Toggle => self.switch(!self.transcripts.is_on(), &*ctx),
            Action::Switch(on) => self.switch(on, &*ctx),
            Action::Show => self.show(&*ctx).await,
        }
    }

    async fn complete(self: Rc<Self>, _name: String, typed: String, ctx: Option<Rc<dyn Context>>) -> Vec<Completion> {
        self.settings.complete(FORMS, &typed, ctx.as_deref(), &|_| Vec::new()).await
    }

    async fn event(self: Rc<Self>, _name: String, _event: Data, _ctx: Rc<dyn Context>) -> Option<Data> {
        self.transcripts.switch(false);
        None
    }

    async fn tool(self: Rc<Self>, call: ToolCall, ctx: Rc<dyn Context>) -> Value {
        match call.name.as_str() {
            protocol::TOOL => tool::result(&decision::decide(&self, &call, &*ctx).await),
            _ => workspace::run(&*self.pi, &call, &ctx.cwd()).await,
        }
    }

    fn draw(&self, subject: &Subject) -> Vec<Row> {
        view::draw(subject)
    }
}

impl Magic8Ball {
    fn switch(&self, on: bool, ctx: &dyn Context) {
        self.transcripts.switch(on);
        let text = if on { "Transcripts are on, in memory only." } else { "Transcripts are off and erased." };
        self.settings.report(ctx, Severity::Info, text);
    }

    /// Without a UI a report is a message in the session, where a transcript must never go.
    async fn show(&self, ctx: &dyn Context) {
        let notice = match (self.transcripts.text(), ctx.mode()) {
            (Some(text), Mode::Tui) => return ctx.show(Rc::new(Viewer::new(self.pi.clone(), text))).await,
            (Some(text), Mode::Rpc) => text,
            (Some(_), Mode::NoUi) => "A transcript can only be shown in a UI.".into(),
            (None, _) if self.transcripts.is_on() => "No call has been made since transcripts were switched on.".into(),
            (None, _) => "Transcripts are off. /magic8ball transcripts on keeps the next call's.".into(),
        };
        self.settings.report(ctx, Severity::Info, &notice);
    }
}
