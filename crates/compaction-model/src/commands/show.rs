//! `show` and `status`.

use pi_common::models::{Kind, Level};
use pi_common::text::{count, label, shorten};

use super::Command;
use crate::chain::{Link, Summariser};
use crate::extension::model_key;
use crate::overrides::Overrides;
use crate::plan::{FLAG, Layer, Plan, Sources};
use crate::settings::{self, Method, OnFailure};

/// The settings for the conversation model, with where they came from.
struct Shown {
    sources: Sources,
    overrides: Overrides,
    /// The method as it was set, which may need a classifier that is not.
    asked: Option<Method>,
    plan: Plan,
}

impl Command<'_> {
    pub(super) async fn show(&self) -> Result<String, String> {
        let shown = self.load()?;
        Ok([self.settings(&shown, None).await, vec![self.next(&shown).await]].concat().join("\n"))
    }

    pub(super) async fn status(&self) -> Result<String, String> {
        let shown = self.load()?;
        let (tokens, window) = self.ctx.context_usage();
        let [used, window] = [tokens, window].map(|figure| figure.map_or("unknown".into(), count));
        let mut lines = vec![
            format!("This session: {}", if shown.overrides.off { "off" } else { "on" }),
            format!("Conversation: {}, {used} of {window} tokens", model_key(&**self.ctx)),
        ];
        lines.extend(self.settings(&shown, tokens).await);
        for policy in shown.sources.in_force().iter().filter_map(|source| source.policy.as_ref().ok()) {
            let matched = policy.rule_for(&model_key(&**self.ctx));
            lines.extend(policy.rules.iter().map(|rule| {
                let mark = if matched.is_some_and(|matched| std::ptr::eq(matched, rule)) { " (matches)" } else { "" };
                format!("Rule {}{mark}: {}", rule.0, rule_summary(&rule.1))
            }));
        }
        lines.extend(self.extension.job_status().map(Into::into));
        if self.extension.handover.was_replaced() {
            lines.push("Warning: another extension replaced our last result. Load only one that compacts.".into());
        }
        lines.push(self.next(&shown).await);
        Ok(lines.join("\n"))
    }

    fn load(&self) -> Result<Shown, String> {
        let (pi, ctx) = (&*self.extension.pi, &**self.ctx);
        let (sources, overrides) = (Sources::load(pi, ctx), Overrides::read(pi));
        let layer = sources.layer_for(&model_key(ctx), overrides.model.as_ref()).map_err(|invalid| {
            let remedy = "Next: correct it. /compaction-model reset replaces a broken compaction-model.json.";
            format!("Compaction is cancelled until these settings are valid.\n{invalid}\n{remedy}")
        })?;
        Ok(Shown { sources, overrides, asked: layer.method, plan: layer.into() })
    }

    async fn settings(&self, shown: &Shown, context_tokens: Option<u64>) -> Vec<String> {
        let plan = &shown.plan;
        let mut lines = vec![format!("Method: {}", method(shown))];
        match (plan.method, &plan.classifier) {
            (Method::Digest, _) => {}
            (Method::Classifier, Some(classifier)) => {
                let fault = classifier.resolve(&*self.ctx.catalog(), Kind::Classifier).err();
                let state = fault.map_or("ready".into(), |fault| format!("not ready: {fault}"));
                lines.push(format!("Classifier: {classifier}, {state}"));
            }
            _ if plan.is_stock() => lines.push("Model: none chosen, so Pi uses the conversation model".into()),
            _ => {
                // Only `standard` has to fit the whole history into one request.
                let history = context_tokens.filter(|_| !plan.is_checkpoint());
                for (index, link) in plan.chain.iter().enumerate() {
                    let name = if index == 0 { "Model".into() } else { format!("Fallback {index}") };
                    lines.push(format!("{name}: {}", self.readiness(link, history).await));
                }
            }
        }
        if !plan.is_stock() && plan.method != Method::Digest {
            lines.push(format!("On failure: {}", on_failure(plan.on_failure)));
        }
        if matches!(plan.method, Method::Verified | Method::Classifier) {
            lines.push(format!("Ahead: {}", if plan.ahead { "on, the model works in the background" } else { "off" }));
        }
        lines.push(format!(
            "Compact at: {}",
            plan.compact_at.map_or("Pi's threshold".into(), |at| format!("{at} tokens"))
        ));
        lines.extend(plan.instructions.iter().map(|text| format!("Instructions: {}", shorten(&label(text), 200))));
        lines.extend(self.origin(shown));
        lines
    }

    async fn readiness(&self, link: &Link, history: Option<u64>) -> String {
        let Summariser { model, level } = match link.resolve(&**self.ctx).await {
            Ok(summariser) => summariser,
            Err(fault) => return format!("{link}, not ready: {fault}"),
        };
        let name = match link {
            Link::Exact(_) => model.to_string(),
            _ if link.to_string() == model.to_string() => model.to_string(),
            _ => format!("{link} → {model}"),
        };
        let state = match (self.extension.rests.remaining(&model), model.context_window, history) {
            (Some(seconds), ..) => format!("resting for {seconds} s after a failure"),
            (_, Some(window), Some(tokens)) if tokens > window => {
                format!("its {} window may be too small", count(window))
            }
            _ => "ready".into(),
        };
        format!("{name}, reasoning {}, {state}", Level::name(level))
    }

    fn origin(&self, Shown { sources, overrides, .. }: &Shown) -> Vec<String> {
        let pi = &*self.extension.pi;
        let mut lines: Vec<_> = sources.in_force().iter().map(|source| format!("Settings: {}", source.name)).collect();
        if lines.is_empty() {
            lines.push(format!("Settings: none yet ({})", settings::file(pi.files(), &pi.agent_dir()).path()));
        }
        lines.extend(sources.hidden().iter().map(|source| format!("Hidden by them: {}", source.name)));
        match (&overrides.model, sources.flag()) {
            (Some(_), _) => lines.push("The model is chosen for this session only.".into()),
            (_, Some(_)) => lines.push(format!("The model comes from --{FLAG}.")),
            _ => {}
        }
        lines
    }

    async fn next(&self, shown: &Shown) -> String {
        let plan = &shown.plan;
        let is_ready = match plan.chain.first() {
            Some(link) if !matches!(plan.method, Method::Digest | Method::Classifier) => {
                link.resolve(&**self.ctx).await.is_ok()
            }
            _ => true,
        };
        let (words, gain) = match plan.method {
            _ if shown.overrides.off => (" on", "ends the pause: until then Pi compacts on the conversation model"),
            _ if plan.is_stock() || !is_ready => ("", "picks who summarises"),
            Method::Standard => (
                " method verified",
                "summarises in the background, so you do not wait; sends far fewer tokens; keeps your messages, open \
                 failures and changed files; and lets the agent look up the rest",
            ),
            Method::Verified if shown.asked == Some(Method::Classifier) => {
                (" classifier <provider> <model>", "names one")
            }
            _ => (" preview", "shows what a compaction now would keep"),
        };
        format!("Next: /compaction-model{words} {gain}.")
    }
}

fn method(shown: &Shown) -> &'static str {
    match shown.plan.method {
        Method::Standard => "standard, Pi's own summary",
        Method::Verified if shown.asked == Some(Method::Classifier) => "verified, since no classifier is chosen",
        Method::Verified => "verified, a checked summary and the ledger",
        Method::Classifier => "classifier, the results worth keeping and the ledger",
        Method::Digest => "digest, the ledger alone, with no model call",
    }
}

fn on_failure(on_failure: OnFailure) -> &'static str {
    match on_failure {
        OnFailure::Cancel => "cancel, the context stays as it is",
        OnFailure::Digest => "digest, the ledger alone",
        OnFailure::Native => "native, Pi compacts on the conversation model",
    }
}

fn rule_summary(rule: &Layer) -> String {
    let chain: Vec<_> = rule.model.iter().chain(rule.fallbacks.iter().flatten()).map(Link::to_string).collect();
    let parts = [
        (!chain.is_empty()).then(|| chain.join(", then ")),
        rule.method.map(|method| format!("method {method}")),
        rule.classifier.as_ref().map(|classifier| format!("classifier {classifier}")),
        rule.on_failure.map(|on_failure| format!("on failure {on_failure}")),
        rule.ahead.map(|ahead| format!("ahead {}", if ahead { "on" } else { "off" })),
        rule.compact_at.map(|tokens| format!("compact at {tokens} tokens")),
        rule.instructions.as_ref().map(|_| "its own instructions".into()),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    if parts.is_empty() { "no change".into() } else { parts.join("; ") }
}
