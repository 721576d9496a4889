//! The `standard` method: Pi's own summariser, with every request checked and sent by us.

use std::cell::Cell;
use std::rc::Rc;

use pi_common::host::{Context, Data, NativeSummary, Pi, SendRequest};
use pi_common::models::HELD_BACK;
use pi_common::reply::Usage;
use serde_json::json;

use super::outcome::Compacted;
use crate::config::Plan;
use crate::models::{Category, Failure, RequestSize, Sender, Summariser, first_success};
use crate::report::NAME;
use crate::session::{CompactionEntry, Content, Details};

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
struct Prepared {
    context: Data,
    options: Data,
    size: RequestSize,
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

    /// Pi's summary, by the first model of the plan's chain that gives one.
    pub async fn run(&self, plan: &Plan, sender: &Sender, ctx: &dyn Context) -> Result<Compacted, Vec<Failure>> {
        sender.note_waiting();
        let chain = Summariser::all(plan, ctx).await.into_iter().map(|summariser| Ok((summariser?, ())));
        let attempt = async |summariser: &Summariser, position, ()| {
            Ok((self.run_on(sender, summariser).await?, summariser.model.to_string(), position))
        };
        let (result, model, position) = first_success(chain.collect(), sender, attempt).await?;
        sender.trace(|| format!("compacted by entry {position}, {model}"));
        let of_pi = result.get("details").with("method", sender.pi.data(json!(plan.method)));
        let mut details = Details::new(Content::Foreign(of_pi.json()));
        (details.model, details.chain_entry) = (Some(model), Some(position));
        let entry = CompactionEntry {
            summary: result.get("summary").text().unwrap_or_default(),
            first_kept_entry_id: self.preparation.get("firstKeptEntryId").text().unwrap_or_default(),
            details,
            usage: sender.meter.unrecorded(),
        };
        Ok(Compacted { entry, meter: sender.meter.clone(), label: None })
    }

    /// Pi's compaction result, written by one model.
    async fn run_on(&self, sender: &Sender, summariser: &Summariser) -> Result<Data, Failure> {
        // Nothing is paid for the first half of a split turn if the second would not fit.
        if self.allowances.len() > 1 {
            let stand_in = sender.pi.data(json!({"stopReason": "stop", "content": [], "usage": Usage::default()}));
            self.summarise(sender, summariser, async move |_| Ok(stand_in.clone())).await?;
        }
        let (dispatch, model) = (sender.clone(), summariser.model.clone());
        let send = async move |Prepared { context, options, size }| {
            dispatch.trace(|| format!("request to {model}: {size}"));
            dispatch.chat(dispatch.request(&model, context).options(options), size).await.map(|answer| answer.message)
        };
        self.summarise(sender, summariser, send).await
    }

    async fn summarise(
        &self,
        sender: &Sender,
        summariser: &Summariser,
        answer: impl AsyncFn(Prepared) -> Result<Data, Failure> + 'static,
    ) -> Result<Data, Failure> {
        let Summariser { model, level } = summariser;
        // What to report if Pi's summariser throws. It only ever learns that a request failed, never why.
        let fault = Rc::new(Cell::new(Failure::from(Category::SummaryError)));
        let (answer, latest, pi, made) = (Rc::new(answer), fault.clone(), sender.pi.clone(), Cell::new(0));
        let (allowances, caps_output) = (self.allowances.clone(), self.caps_output);
        // The catalog gives zero for a virtual model.
        let known = |figure: Option<u64>| figure.filter(|&figure| figure > 0);
        let (most, window) = (known(model.max_tokens).unwrap_or(u64::MAX), known(model.context_window));
        let send: SendRequest = Rc::new(move |context, mut options| {
            let allowance = allowances[made.replace(made.get() + 1).min(allowances.len() - 1)].min(most);
            if caps_output {
                options = options.with("maxTokens", pi.data(allowance.into()));
            }
            let size =
                RequestSize { input: Some(input_tokens(&*pi, &context)), output: Some(allowance + HELD_BACK), window };
            let (answer, latest) = (answer.clone(), latest.clone());
            Box::pin(async move {
                let request = Prepared { context, options, size };
                let result =
                    if size.overflows() { Err(size.fail(Category::ContextWindow)) } else { answer(request).await };
                latest.set(result.as_ref().err().copied().unwrap_or(size.fail(Category::SummaryError)));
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
