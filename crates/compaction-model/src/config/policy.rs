//! What one source of settings says, for every conversation model.

use pi_common::models::Selection;
use pi_common::scoped::Timeout;
use pi_common::settings::Object;
use wildmatch::WildMatchPattern;

use super::link::Link;
use super::settings::{Choice, CompactAt, Keys, Method, OnFailure, RecallScope, Settings, Tier};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Policy {
    pub base: Layer,
    /// Patterns of conversation models, and what differs for them.
    pub rules: Vec<(String, Layer)>,
}

/// Settings before their defaults.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Layer {
    pub model: Option<Link>,
    pub fallbacks: Option<Vec<Link>>,
    pub method: Option<Method>,
    pub classifier: Option<Selection>,
    pub on_failure: Option<OnFailure>,
    pub ahead: Option<bool>,
    pub compact_at: Option<CompactAt>,
    /// A rule's threshold in a block that is not `enabled`. It is only shown.
    pub disabled_compact_at: Option<CompactAt>,
    pub timeout: Option<Timeout>,
    pub instructions: Option<String>,
    pub recall: Option<RecallScope>,
    /// Whether it asks for something that Pi's own compaction would not do, even with no model named.
    pub needs_hook: bool,
    /// Whether a hosted model of the settings is left out, since the conversation is local.
    pub is_kept_local: bool,
    pub asks_once: bool,
    pub summary_reserve: Option<u64>,
    pub debug: bool,
}

impl Policy {
    /// The first rule that matches a `provider/model`.
    pub fn rule_for(&self, model: &str) -> Option<&(String, Layer)> {
        // No id holds a NUL, so `*` is the only wildcard.
        self.rules
            .iter()
            .find(|(when, _)| WildMatchPattern::<'*', '\0'>::new_case_insensitive(when.trim()).matches(model))
    }

    /// The settings for a conversation model. A model that only the base names is left out unless `may_read`.
    pub fn layer_for(&self, model: &str, may_read: &dyn Fn(&Selection) -> bool) -> Layer {
        let base = self.base.clone().only(may_read);
        match self.rule_for(model) {
            Some((_, rule)) => rule.clone().over(base),
            None => base,
        }
    }
}

impl Layer {
    fn only(self, may_read: &dyn Fn(&Selection) -> bool) -> Self {
        let is_allowed = |link: &Link| match link {
            Link::Exact(selection) | Link::Selector(selection) => may_read(selection),
            Link::Tier(_) => true,
        };
        Self {
            model: self.model.map(|link| if is_allowed(&link) { link } else { Link::Tier(Tier::Inherit) }),
            fallbacks: self.fallbacks.map(|links| links.into_iter().filter(is_allowed).collect()),
            classifier: self.classifier.filter(may_read),
            ..self
        }
    }

    fn over(self, base: Self) -> Self {
        Self {
            // A rule that names a model must not send the text on to the fallbacks of another.
            fallbacks: if self.model.is_some() { self.fallbacks } else { self.fallbacks.or(base.fallbacks) },
            model: self.model.or(base.model),
            method: self.method.or(base.method),
            classifier: self.classifier.or(base.classifier),
            on_failure: self.on_failure.or(base.on_failure),
            ahead: self.ahead.or(base.ahead),
            compact_at: self.compact_at.or(base.compact_at),
            timeout: self.timeout.or(base.timeout),
            instructions: self.instructions.or(base.instructions),
            recall: self.recall.or(base.recall),
            needs_hook: self.needs_hook || base.needs_hook,
            ..base
        }
    }
}

impl From<Settings> for Policy {
    fn from(Settings(mut keys): Settings) -> Self {
        let rule = |Object(mut keys): Object<Keys>| (keys.when.take().unwrap_or_default(), keys.into());
        Self { rules: keys.rules.take().into_iter().flatten().map(rule).collect(), base: keys.into() }
    }
}

impl From<Keys> for Layer {
    fn from(keys: Keys) -> Self {
        Self {
            model: keys.model.map(|choice| match choice {
                Choice::Exact(selection) => Link::Exact(selection),
                Choice::Tier(tier) => Link::Tier(tier),
            }),
            fallbacks: keys.fallbacks.map(|selections| selections.into_iter().map(Link::Exact).collect()),
            method: keys.method,
            classifier: keys.classifier,
            needs_hook: keys.instructions.is_some() || keys.on_failure == Some(OnFailure::Digest),
            on_failure: keys.on_failure,
            ahead: keys.ahead,
            compact_at: keys.compact_at,
            timeout: keys.timeout_ms,
            instructions: keys.instructions,
            recall: keys.recall,
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Plan;

    fn chain(settings: &str, model: &str) -> Vec<String> {
        let policy = Policy::from(serde_json::from_str::<Settings>(settings).unwrap());
        Plan::from(policy.layer_for(model, &|_| true)).chain.iter().map(Link::to_string).collect()
    }

    #[test]
    fn the_first_matching_rule_wins_and_its_model_replaces_the_whole_chain() {
        let settings = r#"{"model":"low","fallbacks":[{"provider":"p","model":"m"}],"rules":[
            {"when":"Acme/*-mini","compactAt":5}, {"when":"acme/*","model":"high"}, {"when":"x/?","model":"high"}]}"#;
        assert_eq!(chain(settings, "acme/a/b-mini"), ["low", "p/m"]);
        assert_eq!(chain(settings, "acme/big"), ["high"]);
        assert_eq!(chain(settings, "x/y"), ["low", "p/m"]);
    }

    #[test]
    fn the_conversation_model_is_used_only_when_something_needs_it() {
        assert!(chain(r#"{"compactAt":5}"#, "a/b").is_empty());
        assert_eq!(chain(r#"{"instructions":"keep SQL"}"#, "a/b"), ["inherit"]);
        assert_eq!(chain(r#"{"method":"verified"}"#, "a/b"), ["inherit"]);
    }
}
