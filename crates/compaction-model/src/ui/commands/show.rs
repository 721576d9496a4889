//! `show` and `status`.

use pi_common::models::{Kind, Level};
use pi_common::request::level_to_send;
use pi_common::text::{count, label, shorten};

use super::command::Command;
use super::outlook;
use crate::config::settings::{self, CompactAt, Method, OnFailure, RecallScope};
use crate::config::{FLAG, Layer, Link, Overrides, Plan, Sources, model_key};
use crate::models::Summariser;
use crate::session::{Intent, OwnEntry, Receipt};
use crate::ui::recall::missing_parent;

/// The settings for the conversation model, with where they came from.
struct Shown {
    sources: Sources,
    overrides: Overrides,
    /// The method as it was set, which may need a classifier that is not.
    asked: Option<Method>,
    is_kept_local: bool,
    plan: Plan,
}

pub async fn show(command: Command<'_>) -> Result<String, String> {
    let shown = load(command)?;
    Ok([settings(command, &shown, None).await, vec![next(command, &shown).await]].concat().join("\n"))
}

/// `was_replaced` if another extension's result took the place of our last one.
pub async fn status(command: Command<'_>, was_replaced: bool) -> Result<String, String> {
    let (Command { state, ctx }, shown) = (command, load(command)?);
    // Pi's own figures, as in its footer.
    let (tokens, window) = ctx.context_usage();
    let used = match (tokens, window) {
        (Some(tokens), Some(window)) => format!("{} of {} tokens", count(tokens), count(window)),
        _ => "counted at the next reply".into(),
    };
    let mut lines = vec![
        format!("This session: {}", if shown.overrides.off { "off" } else { "on" }),
        format!("Conversation: {}, {used}", model_key(ctx)),
    ];
    if shown.plan.is_checkpoint() && !shown.overrides.off {
        lines.extend(progress(command, &shown.plan).await);
    }
    lines.extend(settings(command, &shown, tokens).await);
    for policy in shown.sources.in_force().iter().filter_map(|source| source.policy.as_ref().ok()) {
        let matched = policy.rule_for(&model_key(ctx));
        lines.extend(policy.rules.iter().map(|rule| {
            let mark = if matched.is_some_and(|matched| std::ptr::eq(matched, rule)) { " (matches)" } else { "" };
            format!("Rule {}{mark}: {}", rule.0, rule_summary(&rule.1))
        }));
    }
    lines.extend(state.session.branch().missing_parent().map(missing_parent));
    if was_replaced {
        lines.push("Warning: another extension replaced our last result. Load only one that compacts.".into());
    }
    lines.push(next(command, &shown).await);
    Ok(lines.join("\n"))
}

pub fn timeout(plan: &Plan) -> String {
    match plan.timeout {
        Some(timeout) => format!("Timeout: {timeout}, for each request"),
        None => "Timeout: none; a model is given up after Pi's idle timeout with no new text".into(),
    }
}

/// The last compaction's failures, and the next one.
async fn progress(command @ Command { state, ctx }: Command<'_>, plan: &Plan) -> Vec<String> {
    let measured = state.measure(plan, ctx).await;
    let branch = state.session.branch();
    if Intent::waiting(&branch).is_some_and(|intent| intent.is_undo()) {
        return vec!["The last compaction is undone, from your next message on.".into()];
    }
    let receipt = branch.details_in_force().and_then(|details| Receipt::from_data(&details.get("receipt").json()));
    let warnings = receipt.into_iter().flat_map(|receipt| receipt.label.warnings);
    let last = warnings.map(|warning| format!("Last compaction: {warning}"));
    last.chain(outlook::next_compaction(&measured, command)).chain(outlook::background(state)).collect()
}

fn load(Command { state, ctx }: Command<'_>) -> Result<Shown, String> {
    let (sources, overrides) = (Sources::load(&*state.pi, ctx), Overrides::read(&*state.pi));
    let layer = sources.layer_for(ctx, overrides.model.as_ref()).map_err(|invalid| invalid.explained())?;
    Ok(Shown { sources, overrides, asked: layer.method, is_kept_local: layer.is_kept_local, plan: layer.into() })
}

async fn settings(command: Command<'_>, shown: &Shown, context_tokens: Option<u64>) -> Vec<String> {
    let plan = &shown.plan;
    let mut lines = vec![format!("Method: {}", method(shown))];
    match (plan.method, &plan.classifier) {
        (Method::Digest, _) => {}
        (Method::Classifier, Some(classifier)) => {
            let fault = classifier.resolve(&*command.ctx.catalog(), Kind::Classifier).err();
            let state = fault.map_or("ready".into(), |fault| format!("not ready: {fault}"));
            lines.push(format!("Classifier: {classifier}, {state}"));
        }
        _ if plan.is_stock() => lines.push("Model: none chosen, so Pi uses the conversation model".into()),
        _ => {
            // Only `standard` has to fit the whole history into one request.
            let history = context_tokens.filter(|_| !plan.is_checkpoint());
            for (index, link) in plan.chain.iter().enumerate() {
                let name = if index == 0 { "Model".into() } else { format!("Fallback {index}") };
                lines.push(format!("{name}: {}", readiness(command, plan, link, history).await));
            }
        }
    }
    if shown.is_kept_local && plan.has_writer() {
        let provider = command.ctx.model().unwrap_or_default().provider;
        lines.push(format!(
            "This conversation is local, so no hosted model of your settings gets it. To allow one: \
             /compaction-model rules {provider}/* <provider> <model>"
        ));
    }
    if !plan.is_stock() && plan.method != Method::Digest {
        lines.push(format!("On failure: {}", on_failure(plan.on_failure)));
    }
    if plan.has_writer() {
        lines.push(format!("Ahead: {}", if plan.ahead { "on, the model works in the background" } else { "off" }));
    }
    lines.push(format!("Compact at: {}", outlook::setting(plan, command)));
    if plan.recall == RecallScope::Project {
        lines.push(
            "Recall: project; the agent can search this folder's sessions, as far as its provider took part".into(),
        );
    }
    lines.extend(plan.timeout.map(|_| timeout(plan)));
    lines.extend(plan.instructions.iter().map(|text| format!("Instructions: {}", shorten(&label(text), 200))));
    lines.extend(origin(command, shown));
    lines
}

async fn readiness(Command { state, ctx }: Command<'_>, plan: &Plan, link: &Link, history: Option<u64>) -> String {
    let Summariser { model, level } = match Summariser::of(link, ctx).await {
        Ok(summariser) => summariser,
        Err(fault) => return format!("{link}, not ready: {fault}"),
    };
    let name = match link {
        Link::Exact(_) => model.to_string(),
        _ if link.to_string() == model.to_string() => model.to_string(),
        _ => format!("{link} → {model}"),
    };
    let level = if plan.is_checkpoint() { level_to_send(level, &ctx.catalog().levels(&model)) } else { level };
    let state = match (state.models.cooldowns.last_failure(&model), model.context_window.filter(|&it| it > 0), history)
    {
        (Some((failure, seconds @ 1..)), ..) if plan.is_checkpoint() => {
            format!("passed over for {seconds} s after a failure: {}", failure.explanation())
        }
        (_, Some(window), Some(tokens)) if tokens > window => format!("its {} window may be too small", count(window)),
        (Some((failure, _)), ..) => format!("failed last time: {}", failure.explanation()),
        _ => "ready".into(),
    };
    format!("{name}, reasoning {}, {state}", Level::name(level))
}

fn origin(command: Command<'_>, Shown { sources, overrides, .. }: &Shown) -> Vec<String> {
    let pi = &*command.state.pi;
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

async fn next(command: Command<'_>, shown: &Shown) -> String {
    let plan = &shown.plan;
    let is_ready = match plan.chain.first() {
        Some(link) if !matches!(plan.method, Method::Digest | Method::Classifier) => {
            Summariser::of(link, command.ctx).await.is_ok()
        }
        _ => true,
    };
    let (words, gain) = match plan.method {
        _ if shown.overrides.off => (" on", "ends the pause: until then Pi compacts on the conversation model"),
        _ if plan.is_stock() || !is_ready => ("", "picks who summarises"),
        Method::Standard => (
            " method verified",
            "writes fuller notes in the background, keeps your own words, and lets the agent look up the rest",
        ),
        Method::Verified if shown.asked == Some(Method::Classifier) && !shown.is_kept_local => {
            (" classifier <provider> <model>", "names one")
        }
        Method::Verified if plan.compact_at.is_none() => {
            (" compactAt auto", "lowers the bill or quota that a long session uses")
        }
        _ if plan.compact_at == Some(CompactAt::Auto) => {
            (" help", "lists what else you can do; nothing more is needed")
        }
        _ => (" preview", "shows what a compaction now would keep"),
    };
    format!("Next: /compaction-model{words} {gain}.")
}

fn method(shown: &Shown) -> &'static str {
    match shown.plan.method {
        Method::Standard => "standard, Pi's own summary",
        Method::Verified if shown.asked == Some(Method::Classifier) && !shown.is_kept_local => {
            "verified, since no classifier is chosen"
        }
        Method::Verified => "verified, a model's notes and the ledger",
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
        rule.compact_at.map(|when| format!("compact at {when}")),
        rule.disabled_compact_at.map(|when| format!("compact at {when}, once `enabled` is true")),
        rule.timeout.map(|timeout| format!("timeout {timeout}")),
        rule.instructions.as_ref().map(|_| "its own instructions".into()),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    if parts.is_empty() { "no change".into() } else { parts.join("; ") }
}
