//! The builder's private loop. Its history only grows, so a provider can cache it.

use pi_common::host::Data;
use pi_common::models::{Level, Model};
use pi_common::reply::{self, Stop, text_of};
use pi_common::request::{self, Route};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::call::{Asker, Call};
use crate::conversation::{self, Excerpt};
use crate::fault::{Code, Fault, Phase, require};
use crate::meter::{chars, input_price};
use crate::prompts;
use crate::question::Question;
use crate::sources::{Collection, Scope, Source};
use crate::state::{self, Draft, SECTIONS, State};
use crate::workspace::{self, Output, Request, guard};

const MOST_ARGUMENT_BYTES: usize = 16_000;

pub struct Builder<'a> {
    call: &'a Call<'a>,
    question: &'a Question,
    model: &'a Model,
    level: Level,
    route: Route,
    /// The system prompt and the tools.
    preamble: Data,
    messages: Vec<Data>,
    /// The size of the next request's JSON.
    chars: usize,
    requests_left: u64,
    draft: Draft,
    collection: Collection,
}

#[derive(Deserialize)]
struct ToolUse {
    id: String,
    name: String,
    arguments: Value,
}

/// What a tool tells the builder. An error is one that it can correct.
type Answer = Result<Value, Value>;

impl<'a> Builder<'a> {
    pub fn new(call: &'a Call, question: &'a Question, model: &'a Model, level: Level, most_requests: u64) -> Self {
        let mut tools = state::tools().to_vec();
        tools.extend(question.context.has_workspace().then(workspace::offered).into_iter().flatten());
        let preamble = json!({"systemPrompt": prompts::BUILDER, "tools": tools});
        call.transcript.record("Builder: system prompt", || prompts::BUILDER.into());
        Self {
            call,
            question,
            model,
            level,
            route: Route::Exchange(call.pi.files().uuid()),
            chars: chars(&preamble),
            preamble: call.pi.data(preamble),
            messages: Vec::new(),
            requests_left: most_requests,
            draft: Draft::default(),
            collection: Collection::default(),
        }
    }

    /// The brief and its sources, once every section is set.
    pub fn gathered(self) -> Option<(State, Collection)> {
        Some((self.draft.finished()?, self.collection))
    }

    /// Goes on until the builder stops or its requests run out. A whole brief is not worked on with the dollars that
    /// `judging` it takes.
    pub async fn gather(&mut self, judging: impl Fn(&State) -> f64) -> Result<(), Fault> {
        let opening = self.opening();
        self.tell(&opening);
        let mut was_reminded = false;
        while self.requests_left > 0 {
            let still_to_pay = self.draft.finished().map(|state| input_price(self.model, self.chars) + judging(&state));
            if still_to_pay.is_some_and(|dollars| !self.call.meter.affords(dollars)) {
                break;
            }
            let uses = match self.request().await {
                // A whole brief does not need the builder's closing words.
                Err(fault) if self.draft.unset().is_empty() && !fault.is_interrupt() => break,
                uses => uses?,
            };
            if !uses.is_empty() {
                self.run(&uses).await?;
            } else if self.draft.unset().is_empty() {
                break;
            } else if std::mem::replace(&mut was_reminded, true) {
                self.call.enter(Phase::StateValidation);
                let message =
                    "The builder stopped without a whole brief. Ask the user to pick another if that happens again.";
                return Err(Fault::new(Code::InvalidState, message));
            } else {
                self.tell(&json!({"note": prompts::UNFINISHED, "status": self.status(true)}));
            }
        }
        Ok(())
    }

    fn opening(&mut self) -> Value {
        let sources = &self.question.context;
        let mut opening = json!({
            "question": self.question.question,
            "choices": self.question.choices(),
            "scopes": {"conversation": sources.has_conversation(), "workspace": sources.has_workspace()},
            "fileHints": sources.files,
            "supplied": [],
        });
        let messages = if sources.has_conversation() { self.call.ctx.messages() } else { Vec::new() };
        let Excerpt { text, truncated } = conversation::excerpt(&messages);
        if !text.is_empty() {
            let source = Source::new("conversation", Scope::Conversation, "active-branch conversation", truncated);
            opening["conversation"] = json!({"id": source.id, "text": text, "truncated": truncated});
            self.collection.conversation_truncated = truncated;
            self.collection.evidence.push(source);
        }
        let supplied = sources.supplied.iter().zip(1..).map(|(it, position)| {
            let id = format!("supplied{position}");
            let source = Source::new(&id, Scope::Supplied, "caller-supplied evidence", false);
            self.collection.evidence.push(Source { label: it.label.clone(), ..source });
            json!({"id": id, "label": it.label, "content": it.content})
        });
        opening["supplied"] = supplied.collect();
        opening["status"] = self.status(true);
        opening
    }

    /// Ends every request. The state is repeated only when it may have changed.
    fn status(&self, with_state: bool) -> Value {
        let citable: Vec<_> = self.collection.evidence.iter().map(|source| &source.id).collect();
        let mut status = json!({"citable": citable, "unset": self.draft.unset(), "requestsLeft": self.requests_left});
        if with_state {
            status["state"] = json!(self.draft);
        }
        status
    }

    async fn request(&mut self) -> Result<Vec<ToolUse>, Fault> {
        let Call { pi, ctx, meter, transcript, .. } = self.call;
        self.call.enter(Phase::Builder);
        self.requests_left -= 1;
        let context = self.preamble.with("messages", pi.list(self.messages.clone()));
        let request = request::Request::new(pi.clone(), ctx.catalog(), self.model.clone(), context);
        let request = request.level(self.level).route(self.route.clone());
        let reply::Answer { message, reply } = meter.send(self.model, self.chars, request, Code::BuilderFailed).await?;
        let content = message.get("content").json();
        let uses = self.tool_uses(reply.stop, &content).map_err(|fault| {
            Fault::new(
                Code::BuilderFailed,
                &format!("{fault} Ask the user to pick another builder if that happens again."),
            )
        })?;
        transcript.record("Builder: reply", || {
            uses.iter().fold(reply.text, |text, it| format!("{text}\n{} {}", it.name, it.arguments))
        });
        self.chars += chars(&content);
        self.messages.push(message);
        Ok(uses)
    }

    /// The whole batch is checked before any of it runs.
    fn tool_uses(&self, stop: Stop, content: &Value) -> Result<Vec<ToolUse>, &'static str> {
        const MALFORMED: &str = "The builder's reply was malformed.";
        require(stop != Stop::Length, "The builder's reply passed its output limit.")?;
        let mut uses: Vec<ToolUse> = Vec::new();
        for block in content.as_array().ok_or(MALFORMED)? {
            if block["type"] == "text" || block["type"] == "thinking" {
                continue;
            }
            let it = ToolUse::deserialize(block).ok().filter(|_| block["type"] == "toolCall").ok_or(MALFORMED)?;
            require(!it.id.is_empty() && uses.iter().all(|other| other.id != it.id), MALFORMED)?;
            if workspace::TOOLS.contains(&&*it.name) && self.question.context.has_workspace() {
                require(it.arguments.is_object() && it.arguments.to_string().len() <= MOST_ARGUMENT_BYTES, MALFORMED)?;
            } else {
                let is_known = SECTIONS.iter().any(|section| section.tool == it.name);
                require(is_known, "The builder called a tool that it does not have.")?;
            }
            uses.push(it);
        }
        require(stop == if uses.is_empty() { Stop::Stop } else { Stop::ToolUse }, MALFORMED)?;
        Ok(uses)
    }

    async fn run(&mut self, uses: &[ToolUse]) -> Result<(), Fault> {
        let mut has_written = false;
        for (position, it) in (1..).zip(uses) {
            let answer = match SECTIONS.iter().find(|section| section.tool == it.name) {
                Some(section) => {
                    has_written = true;
                    let set = self.draft.set(section, &it.arguments, &self.collection.evidence);
                    set.map(|()| json!({"updated": section.field}))
                        .map_err(|rule| json!({"code": Code::InvalidState, "text": rule}))
                }
                None => self.look(it).await?,
            };
            let is_error = answer.is_err();
            let (Ok(mut answer) | Err(mut answer)) = answer;
            if position == uses.len() {
                answer["status"] = self.status(has_written);
            }
            let message = json!({"role": "toolResult", "toolCallId": it.id, "toolName": it.name, "isError": is_error});
            self.push(&format!("Result of {}", it.name), message, &answer);
        }
        Ok(())
    }

    async fn look(&mut self, it: &ToolUse) -> Result<Answer, Fault> {
        // Pi's own refusal of bad arguments could not be told from a hook's.
        let path = match Request::read(&it.name, &it.arguments) {
            Ok(request) => guard::tidy(request.path()).to_owned(),
            Err(refusal) => return Ok(Err(json!(Output::from(refusal)))),
        };
        // A hook that refuses `a` must not be passed by `./a`.
        let mut arguments = it.arguments.clone();
        // Under strict sampling, an argument that is not meant comes as null.
        arguments.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        arguments["path"] = path.as_str().into();
        self.call.enter(Phase::Evidence);
        self.collection.evidence_calls += 1;
        let outcome = self.call.meter.deadline.run(self.execute(&it.name, arguments)).await?;
        let output = outcome.as_ref().map(|outcome| Output::read(&text_of(&outcome.get("result"))));
        let is_error = outcome.is_none_or(|outcome| outcome.get("isError").json() == true);
        match output {
            Some(output) if !is_error => Ok(Ok(self.cite(&format!("{}:{path}", it.name), &output))),
            Some(output) if output.is_refusal() => Ok(Err(json!(output))),
            _ => {
                self.call.transcript.refusal(&it.name, &it.id);
                Err(Fault::refused())
            }
        }
    }

    /// Goes through Pi where it can, so that the user's hooks see the call and can change its result.
    async fn execute(&self, tool: &str, arguments: Value) -> Option<Data> {
        let Call { pi, ctx, meter, asker, .. } = self.call;
        let signal = &**meter.deadline.signal();
        if *asker == Asker::Agent {
            return ctx.execute_tool(tool, arguments, signal).await.ok();
        }
        let result = workspace::run(&**pi, tool, &arguments, &ctx.cwd(), Some(signal)).await;
        Some(pi.data(json!({"isError": result["isError"], "result": result})))
    }

    fn cite(&mut self, name: &str, output: &Output) -> Value {
        self.collection.sources.push(name.into());
        let id = format!("e{}", self.collection.sources.len());
        let source = Source::new(&id, Scope::Workspace, name, output.truncated);
        self.collection.evidence.push(Source { range: output.range, code: output.code, ..source });
        let mut answer = json!(output);
        (answer["id"], answer["source"]) = (id.into(), name.into());
        answer
    }

    fn tell(&mut self, data: &Value) {
        self.push("Builder: request", json!({"role": "user"}), data);
    }

    fn push(&mut self, title: &str, mut message: Value, data: &Value) {
        self.call.transcript.record(title, || format!("{data:#}"));
        message["content"] = json!([{"type": "text", "text": data.to_string()}]);
        message["timestamp"] = 0.into();
        self.chars += chars(&message);
        self.messages.push(self.call.pi.data(message));
    }
}
