//! The `standard` method: Pi's own summariser, with every request checked and sent by us.

use std::cell::Cell;
use std::rc::Rc;

use pi_common::host::{Data, NativeSummary, Pi, SendRequest};
use pi_common::models::HELD_BACK;
use pi_common::reply::Usage;
use serde_json::json;

use crate::chain::Summariser;
use crate::failure::{Budget, Category, Failure};
use crate::report::NAME;
use crate::sender::Sender;

/// The `details` of compactions whose file lists Pi does not carry over: ours, and those of the extensions that
/// people switch from.
const MARKS: [(&str, &str); 3] =
    [("source", NAME), ("owner", "@pinet/model-aware-compaction"), ("namespace", "felan.session-compaction")];

/// One compaction that Pi has prepared.
pub struct Standard {
    preparation: Data,
    focus: Option<String>,
    read_files: Vec<String>,
    modified_files: Vec<String>,
    /// The output allowance of each request that Pi will make, in order.
    allowances: Vec<u64>,
    /// Whether the allowances are also the requests' output limits.
    caps_output: bool,
}

/// One request of Pi's summariser, ready to check or send.
struct Request {
    context: Data,
    options: Data,
    budget: Budget,
}

impl Standard {
    pub fn new(event: &Data, focus: Option<String>, summary_reserve: Option<u64>) -> Self {
        let preparation = event.get("preparation");
        let reserve = summary_reserve.or(preparation.get("settings").get("reserveTokens").parse()).unwrap_or_default();
        let has = |messages| !preparation.get(messages).get("0").get("role").json().is_null();
        let (history, prefix) = (reserve * 4 / 5, reserve / 2);
        let allowances = match (has("messagesToSummarize"), has("turnPrefixMessages")) {
            (true, true) => vec![history, prefix],
            (false, true) => vec![prefix],
            (_, false) => vec![history],
        };
        let entries = event.get("branchEntries").items();
        let details = entries.iter().rfind(|entry| entry.has("type", "compaction")).map(|entry| entry.get("details"));
        let details = details.filter(|details| MARKS.iter().any(|(key, mark)| details.has(key, mark)));
        let files =
            |key| details.iter().flat_map(|details| details.get(key).items()).filter_map(|file| file.text()).collect();
        let (read_files, modified_files) = (files("readFiles"), files("modifiedFiles"));
        Self { preparation, focus, read_files, modified_files, allowances, caps_output: summary_reserve.is_some() }
    }

    /// Pi's compaction result, written by one model.
    pub async fn run(&self, sender: &Sender, summariser: &Summariser) -> Result<Data, Failure> {
        // Nothing is paid for the first half of a split turn if the second would not fit.
        if self.allowances.len() > 1 {
            let stand_in = sender.pi.data(json!({"stopReason": "stop", "content": [], "usage": Usage::default()}));
            self.summarise(sender, summariser, async move |_| Ok(stand_in.clone())).await?;
        }
        let (dispatch, model) = (sender.clone(), summariser.model.clone());
        let send = async move |Request { context, options, budget }| {
            dispatch.chat(&model, context, options, budget).await.map(|(message, _)| message)
        };
        self.summarise(sender, summariser, send).await
    }

    async fn summarise(
        &self,
        sender: &Sender,
        summariser: &Summariser,
        answer: impl AsyncFn(Request) -> Result<Data, Failure> + 'static,
    ) -> Result<Data, Failure> {
        let Summariser { model, level } = summariser;
        // What to report if Pi's summariser throws. It only ever learns that a request failed, never why.
        let fault = Rc::new(Cell::new(Failure::from(Category::SummaryError)));
        let (answer, latest, pi, made) = (Rc::new(answer), fault.clone(), sender.pi.clone(), Cell::new(0));
        let (allowances, caps_output) = (self.allowances.clone(), self.caps_output);
        let (most, window) = (model.max_tokens.filter(|&most| most > 0).unwrap_or(u64::MAX), model.context_window);
        let send: SendRequest = Rc::new(move |context, mut options| {
            let allowance = allowances[made.replace(made.get() + 1).min(allowances.len() - 1)].min(most);
            if caps_output {
                options = options.with("maxTokens", pi.data(allowance.into()));
            }
            let budget =
                Budget { input: Some(input_tokens(&*pi, &context)), output: Some(allowance + HELD_BACK), window };
            let (answer, latest) = (answer.clone(), latest.clone());
            Box::pin(async move {
                let request = Request { context, options, budget };
                let result =
                    if budget.overflows() { Err(budget.fail(Category::ContextWindow)) } else { answer(request).await };
                latest.set(result.as_ref().err().copied().unwrap_or(budget.fail(Category::SummaryError)));
                result.ok()
            })
        });
        let job = NativeSummary {
            preparation: &self.preparation,
            read_files: &self.read_files,
            modified_files: &self.modified_files,
            model,
            level: *level,
            instructions: self.focus.as_deref(),
            signal: &*sender.signal,
            send,
        };
        sender.catalog.summarise(job).await.map_err(|_| fault.get())
    }
}

/// Pi's own estimate. Its system prompt is one of the messages.
fn input_tokens(pi: &dyn Pi, context: &Data) -> u64 {
    context.get("messages").items().iter().map(|message| pi.estimate_tokens(message)).sum()
}
