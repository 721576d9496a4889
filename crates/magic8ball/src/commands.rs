//! The user's own subcommands: `ask`, `share` and `transcripts`.

use std::cell::Cell;
use std::rc::Rc;

use pi_common::grammar::Form;
use pi_common::grammar::Slot::{Text, Word};
use pi_common::host::{Context, Mode, Pi};
use pi_common::scoped::Scoped;
use pi_common::text::sanitise;
use pi_common::tool::Deadline;
use pi_common::view::plain;
use pi_common::waiting::Waiting;
use serde_json::json;

use crate::call::{Asker, Call};
use crate::fault::{Fault, Stage};
use crate::meter::Meter;
use crate::protocol::Outcome;
use crate::reading::{Reading, UNCLEAR};
use crate::record::{self, Record};
use crate::settings::{SPEC, Settings};
use crate::transcript::Transcripts;
use crate::viewer::Viewer;
use crate::{decision, view};

const GROUP: &str = "Deciding";
/// The width of the odds where there is no terminal to measure.
const PLAIN_WIDTH: usize = 60;

#[derive(Clone, Copy)]
pub enum Action {
    Ask,
    Share,
    Toggle,
    Switch(bool),
    Show,
}

pub const FORMS: &[Form<Action>] = &[
    Form::new(Action::Ask, &[Word("ask"), Text("question? one | other")], "put your own question").under(GROUP),
    Form::new(Action::Share, &[Word("share")], "give your last answer to the agent").under(GROUP),
    Form::new(Action::Toggle, &[Word("transcripts")], "switch capture on or off").under(GROUP),
    Form::new(Action::Switch(true), &[Word("transcripts"), Word("on")], "keep the last call's messages in memory")
        .under(GROUP),
    Form::new(Action::Switch(false), &[Word("transcripts"), Word("off")], "stop, and erase them").under(GROUP),
    Form::new(Action::Show, &[Word("transcripts"), Word("show")], "read them").under(GROUP),
];

/// What to tell the user, if the screen does not show it.
type Answer = Result<Option<String>, String>;

/// The extension.
pub struct Magic8Ball {
    pub(crate) pi: Rc<dyn Pi>,
    pub(crate) settings: Scoped<Settings>,
    pub(crate) transcripts: Transcripts,
    /// Whether the user has let the builder read files for their own questions, in this session.
    pub(crate) may_read: Cell<bool>,
    /// That of the user's question, while it is open.
    pub(crate) asking: Cell<Option<Rc<Deadline>>>,
}

impl Magic8Ball {
    pub(crate) async fn run(&self, arguments: &str, ctx: &dyn Context) {
        let Some((action, words)) = self.settings.command(FORMS, arguments, ctx).await else { return };
        let answer = match action {
            Action::Ask => self.ask(words[0], ctx).await,
            Action::Share => self.share(ctx),
            Action::Toggle => self.switch(!self.transcripts.is_on()),
            Action::Switch(on) => self.switch(on),
            Action::Show => Ok(self.show(ctx).await),
        };
        self.settings.answer(ctx, answer);
    }

    pub(crate) fn call<'a>(
        &self,
        ctx: &'a dyn Context,
        asker: Asker,
        deadline: Rc<Deadline>,
        on_stage: &'a dyn Fn(Stage),
    ) -> Call<'a> {
        let meter = Meter::new(deadline, (asker == Asker::User).then(|| self.pi.clone()));
        let (pi, transcript) = (self.pi.clone(), self.transcripts.begin());
        Call { pi, ctx, meter, transcript, asker, on_stage, phase: Cell::default() }
    }

    async fn ask(&self, text: &str, ctx: &dyn Context) -> Answer {
        let reading = Reading::of(text)?;
        let effective = self.settings.load(ctx).await.map_err(|error| error.coded())?;
        let Settings { builder: Some(builder), classifier: Some(_), .. } = effective.settings else {
            return Err(view::fault_line(&Fault::not_configured()));
        };
        if !reading.is_sure && !ctx.confirm("Is this what you mean?", &sanitise(&reading.to_string())).await {
            return Err(UNCLEAR.into());
        }
        let mut arguments = reading.arguments();
        // Pi runs tools only for a tool, so the user's permission hooks cannot be asked. The user is, once.
        let question = format!(
            "{builder} would read it for your questions in this session. Hidden and credential files stay closed, but \
             your permission hooks are not asked. With No it reads only the conversation."
        );
        self.may_read.set(self.may_read.get() || ctx.confirm("Let the builder read this project?", &question).await);
        arguments["context"] = json!({"workspace": self.may_read.get()});

        let deadline = Rc::new(Deadline::new(self.pi.clone(), SPEC.default_timeout, None));
        self.asking.replace(Some(deadline.clone())).iter().for_each(|earlier| earlier.cancel());
        let cancelled = deadline.clone();
        let waiting = Waiting::new(move || cancelled.cancel());
        let on_stage = |stage| waiting.say(view::progress(stage), "");
        let (call, data) = (self.call(ctx, Asker::User, deadline, &on_stage), self.pi.data(arguments.clone()));
        let result = match waiting.during(ctx, decision::decide(&call, &self.settings, &data)).await {
            Outcome::Done(decided) => *decided,
            Outcome::Failed(failed) => return Err(view::fault_line(&failed.error)),
        };
        let record = Record { version: record::VERSION, arguments, result };
        let is_drawn = self.pi.append_entry(record::CUSTOM_TYPE, json!(record)).is_ok() && ctx.mode() == Mode::Tui;
        if ctx.mode() == Mode::NoUi {
            self.settings.warn_if_unsaved(ctx, "answer");
        }
        Ok((!is_drawn).then(|| plain(&view::record(&record, PLAIN_WIDTH, false))))
    }

    fn share(&self, ctx: &dyn Context) -> Answer {
        let last = ctx.custom_data(record::CUSTOM_TYPE).last().and_then(Record::read);
        self.settings.share(&view::shared(&last.ok_or("There is no answer to share. /magic8ball ask gets one.")?))
    }

    fn switch(&self, on: bool) -> Answer {
        self.transcripts.switch(on);
        Ok(Some(if on { "Transcripts are on, in memory only." } else { "Transcripts are off and erased." }.into()))
    }

    async fn show(&self, ctx: &dyn Context) -> Option<String> {
        match self.transcripts.text() {
            Some(text) if ctx.mode() == Mode::Tui => {
                ctx.show(Rc::new(Viewer::new(self.pi.clone(), text))).await;
                None
            }
            Some(text) => Some(text),
            None if self.transcripts.is_on() => {
                Some("No call has been made since transcripts were switched on.".into())
            }
            None => Some("Transcripts are off. /magic8ball transcripts on keeps the next call's.".into()),
        }
    }
}
