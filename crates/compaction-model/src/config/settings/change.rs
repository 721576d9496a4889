//! Words that change the settings.

use checkpoint::stored::Method;
use pi_common::grammar::Slot::{self, Any, Model, OneOf, Provider, Selector, Text, Word};
use pi_common::grammar::{Form, Grammar};
use pi_common::models::{Kind, Level, Selection};
use pi_common::scoped::Timeout;
use pi_common::settings::{Error, Object, SettingsFile, Whole};
use pi_common::text::label;
use strum::VariantNames;

use super::file::{Keys, Settings};
use super::values::{Choice, CompactAt, OnFailure, RecallScope, Tier, named};

/// One change to the settings. `None` restores a key's default.
#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(missing_docs, reason = "each sets the key of that name")]
pub enum Change {
    /// Every key goes, however broken the file.
    Reset,
    Model(Option<Choice>),
    Reasoning(Level),
    Fallbacks(Option<Vec<Selection>>),
    Method(Option<Method>),
    Classifier(Option<Selection>),
    OnFailure(Option<OnFailure>),
    Ahead(Option<bool>),
    CompactAt(Option<CompactAt>),
    Timeout(Option<Timeout>),
    Instructions(Option<String>),
    Recall(Option<RecallScope>),
    Rules(Option<Vec<Object<Keys>>>),
    /// These changes, in one save.
    All(Vec<Change>),
    /// A change inside the rule of this pattern, which is added if it is new and removed once it is empty.
    Rule(String, Box<Change>),
}

/// Makes a change from the words that its form captured.
pub type MakeChange = fn(&[&str]) -> Result<Change, String>;

/// Says why a model cannot be chosen.
pub type Check<'a> = &'a dyn Fn(Kind, &Selection) -> Result<(), String>;

const CHAT: &[Kind] = &[Kind::Chat];
const UNSET: Slot = OneOf(&["default", "none"]);

/// Every way to type a change. A form without a description is left out of the help.
#[rustfmt::skip]
pub const FORMS: &[Form<MakeChange>] = &[
    Form::new(exact, &[Provider(CHAT), Model(CHAT)], "choose who summarises"),
    Form::new(exact, &[Selector], ""),
    Form::new(exact, &[Word("model"), Provider(CHAT), Model(CHAT)], ""),
    Form::new(exact, &[Word("model"), Selector], ""),
    Form::new(|w| Ok(Change::Model(Some(Choice::Tier(named(w[0])?)))),
        &[Word("model"), OneOf(Tier::VARIANTS)], "or a tier at the same provider"),
    Form::new(|_| Ok(Change::Model(None)), &[Word("model"), UNSET], ""),
    Form::new(reasoning, &[Word("reasoning"), Slot::Level], "how hard it thinks"),
    Form::new(|w| Ok(Change::Method(Some(named(w[0])?))), &[Word("method"), OneOf(Method::VARIANTS)], "how to compact"),
    Form::new(|_| Ok(Change::Method(None)), &[Word("method"), UNSET], ""),
    Form::new(|_| Ok(Change::CompactAt(Some(CompactAt::Auto))),
        &[Word("compactAt"), Word("auto")], "compact when it saves money"),
    Form::new(|_| Ok(Change::CompactAt(None)), &[Word("compactAt"), UNSET], ""),
    Form::new(|w| Ok(Change::CompactAt(Some(CompactAt::Tokens(tokens(w[0])?)))),
        &[Word("compactAt"), Any("tokens")], "or at a size, such as 120k"),
    Form::new(|w| Ok(Change::Recall(Some(named(w[0])?))),
        &[Word("recall"), OneOf(RecallScope::VARIANTS)], "how far the agent may look back"),
    Form::new(|_| Ok(Change::Recall(None)), &[Word("recall"), UNSET], ""),
    Form::new(|_| Ok(Change::Fallbacks(None)), &[Word("fallbacks"), UNSET], ""),
    Form::new(fallbacks, &[Word("fallbacks"), Selector], "one or two models to try next"),
    Form::new(fallbacks, &[Word("fallbacks"), Selector, Selector], ""),
    Form::new(fallbacks, &[Word("fallbacks"), Provider(CHAT), Model(CHAT)], ""),
    Form::new(|w| Ok(Change::OnFailure(Some(named(w[0])?))),
        &[Word("onFailure"), OneOf(OnFailure::VARIANTS)], "when every model fails"),
    Form::new(|_| Ok(Change::OnFailure(None)), &[Word("onFailure"), UNSET], ""),
    Form::new(|_| Ok(Change::Timeout(None)), &[Word("timeout"), UNSET], ""),
    Form::new(|w| Ok(Change::Timeout(Some(w[0].parse()?))), &[Word("timeout"), Any("90s|5m")], "limit each request"),
    Form::new(|_| Ok(Change::Timeout(None)), &[Word("timeoutMs"), UNSET], ""),
    Form::new(|w| Ok(Change::Timeout(Some(w[0].parse()?))), &[Word("timeoutMs"), Any("milliseconds")], ""),
    Form::new(|w| Ok(Change::Ahead(Some(w[0] == "on"))),
        &[Word("ahead"), OneOf(&["on", "off"])], "write notes before they are due"),
    Form::new(|_| Ok(Change::Ahead(None)), &[Word("ahead"), UNSET], ""),
    Form::new(|w| Ok(Change::Classifier(Some(Selection::new(w[0], w[1])))),
        &[Word("classifier"), Provider(&[Kind::Classifier]), Model(&[Kind::Classifier])], "the model of method classifier"),
    Form::new(|_| Ok(Change::Classifier(None)), &[Word("classifier"), UNSET], ""),
    Form::new(|_| Ok(Change::Instructions(None)), &[Word("instructions"), UNSET], ""),
    Form::new(|w| Ok(Change::Instructions(Some(w[0].into()))),
        &[Word("instructions"), Text("text")], "a focus for every compaction"),
    Form::new(|_| Ok(Change::Rules(None)), &[Word("rules"), UNSET], ""),
    Form::new(|w| rules(w[0]), &[Word("rules"), Text("pattern> <setting")], "for some models: rules openai/* compactAt auto"),
    Form::new(|_| Ok(Change::Reset), &[Word("reset")], "clear the settings"),
];

impl Change {
    /// The change that these words ask for, or their fault or usage. `command` is what the user typed before them.
    pub fn parse(command: &str, words: &str) -> Result<Self, String> {
        let grammar = Grammar { command, forms: FORMS };
        let (make, captured) = grammar.parse(words)?;
        match mistyped(&grammar, words, &captured) {
            Some(fault) => Err(format!("{fault} For a provider of that name: {command} model {words}")),
            None => make(&captured),
        }
    }

    /// Makes the change in one transaction, and gives the new settings.
    pub fn save(self, file: &SettingsFile, check: Check<'_>) -> Result<Settings, Error> {
        match self {
            Self::Reset => file.replace(Settings::default()),
            change => file.update(|Settings(keys)| change.apply(keys, check)),
        }
    }

    fn apply(self, keys: &mut Keys, check: Check<'_>) -> Result<(), String> {
        match self {
            Self::Reset => *keys = Keys { when: keys.when.take(), ..Keys::default() },
            Self::Model(choice) => {
                if let Some(Choice::Exact(selection)) = &choice {
                    check(Kind::Chat, selection)?;
                }
                keys.model = choice;
            }
            Self::Reasoning(level) => {
                let Some(Choice::Exact(selection)) = &mut keys.model else {
                    return Err("reasoning belongs to a chosen model; choose one first".into());
                };
                selection.reasoning = Some(level);
                check(Kind::Chat, selection)?;
            }
            Self::Fallbacks(selections) => {
                selections.iter().flatten().try_for_each(|selection| check(Kind::Chat, selection))?;
                keys.fallbacks = selections;
            }
            Self::Classifier(selection) => {
                selection.iter().try_for_each(|selection| check(Kind::Classifier, selection))?;
                keys.classifier = selection;
            }
            Self::Method(method) => keys.method = method,
            Self::OnFailure(on_failure) => keys.on_failure = on_failure,
            Self::Ahead(ahead) => keys.ahead = ahead,
            Self::CompactAt(when) => keys.compact_at = when,
            Self::Timeout(timeout) => keys.timeout_ms = timeout,
            Self::All(changes) => changes.into_iter().try_for_each(|change| change.apply(keys, check))?,
            Self::Instructions(text) => keys.instructions = text,
            Self::Recall(scope) => keys.recall = scope,
            Self::Rules(rules) => keys.rules = rules,
            Self::Rule(when, change) => {
                let empty = Object(Keys { when: Some(when), ..Keys::default() });
                let rules = keys.rules.get_or_insert_default();
                let index = rules.iter().position(|rule| rule.0.when == empty.0.when).unwrap_or(rules.len());
                rules.extend((index == rules.len()).then(|| empty.clone()));
                change.apply(&mut rules[index].0, check)?;
                rules.retain(|rule| *rule != empty);
                keys.rules.take_if(|rules| rules.is_empty());
            }
        }
        Ok(())
    }
}

/// Any two words could be a provider and a model, so a mistyped key is parsed as that.
pub fn mistyped<A: Copy>(grammar: &Grammar<'_, A>, typed: &str, captured: &[&str]) -> Option<String> {
    let is_bare_pair = captured.len() == 2 && typed.split_whitespace().count() == 2;
    let meant = grammar.correction(typed).filter(|_| is_bare_pair)?;
    Some(format!("Nothing was saved. Did you mean {meant}?"))
}

fn exact(words: &[&str]) -> Result<Change, String> {
    let selection = if let [provider, model] = words { Selection::new(provider, model) } else { words[0].parse()? };
    Ok(Change::Model(Some(Choice::Exact(selection))))
}

fn reasoning(words: &[&str]) -> Result<Change, String> {
    let level = Level::named(&words[0].to_lowercase());
    level.map(Change::Reasoning).ok_or_else(|| format!("`{}` is not one of {}", words[0], Level::NAMES.join(", ")))
}

fn fallbacks(words: &[&str]) -> Result<Change, String> {
    let selections = match words {
        [provider, model] if !provider.contains('/') => vec![Selection::new(provider, model)],
        _ => words.iter().map(|word| word.parse()).collect::<Result<_, _>>()?,
    };
    Ok(Change::Fallbacks(Some(selections)))
}

fn rules(text: &str) -> Result<Change, String> {
    if text.starts_with('[') {
        return serde_json::from_str(text).map(Change::Rules).map_err(|fault| format!("rules: {fault}"));
    }
    let (when, setting) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    if setting.split_whitespace().next().is_some_and(|key| key.eq_ignore_ascii_case("rules")) {
        return Err("a rule cannot hold rules".into());
    }
    Ok(Change::Rule(when.into(), Box::new(Change::parse(&format!("rules {}", label(when)), setting.trim_start())?)))
}

fn tokens(word: &str) -> Result<Whole, String> {
    Whole::try_from(pi_common::text::tokens(word)? as f64)
        .map_err(|_| format!("`{word}` is not a token count, such as 120000 or 120k"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(commands: &[&str]) -> Result<String, String> {
        let mut keys = Keys::default();
        for words in commands {
            Change::parse("/x", words)?.apply(&mut keys, &|_, _| Ok(()))?;
        }
        Ok(serde_json::to_string(&keys).unwrap())
    }

    #[test]
    fn choosing_a_model_keeps_the_other_keys_and_clears_reasoning() {
        let saved = after(&["a b", "reasoning High", "method VERIFIED", "model show c/d"]);
        assert_eq!(saved.unwrap(), r#"{"model":{"provider":"show","model":"c/d"},"method":"verified"}"#);
    }

    #[test]
    fn a_model_is_typed_with_a_slash_or_a_space_and_every_key_has_a_default() {
        assert_eq!([after(&["a/b/c"]), after(&["model a/b/c"])], [after(&["a b/c"]), after(&["a b/c"])]);
        let set = ["ahead off", "timeout 90s", "compactAt AUTO"];
        assert_eq!(after(&set).unwrap(), r#"{"ahead":false,"compactAt":"auto","timeoutMs":90000}"#);
        assert_eq!(after(&[set, ["ahead default", "timeout default", "compactAt default"]].concat()).unwrap(), "{}");
    }

    #[test]
    fn a_mistyped_key_is_no_provider_even_in_a_rule() {
        assert!(after(&["methd verified"]).unwrap_err().contains("Did you mean /x method verified?"));
        assert!(after(&["rules a/* methd verified"]).unwrap_err().contains("Did you mean rules a/* method verified?"));
        assert!(after(&["rules a/* model methd verified"]).is_ok());
    }

    #[test]
    fn a_fallback_is_typed_with_a_slash_or_a_space() {
        assert_eq!(after(&["fallbacks a b/c"]), after(&["fallbacks a/b/c"]));
        assert!(after(&["fallbacks a/b c"]).unwrap_err().contains("`c` is not"));
    }

    #[test]
    fn a_rule_is_edited_in_place_and_goes_when_it_is_empty() {
        let edits = ["rules a/* compactAt 1k", "rules * ahead off", "rules a/* method digest"];
        let expected = r#"[{"when":"a/*","method":"digest","compactAt":1000},{"when":"*","ahead":false}]"#;
        assert_eq!(after(&edits).unwrap(), format!(r#"{{"rules":{expected}}}"#));
        assert_eq!(after(&[&format!("rules {expected}")]), after(&edits));
        assert_eq!(after(&["rules a/* compactAt 1k", "rules a/* reset"]).unwrap(), "{}");
    }

    #[test]
    fn token_counts_are_read_as_typed_unless_ambiguous() {
        for word in ["120000", "120,000", "120_000", "120K", "0.12m"] {
            assert_eq!(tokens(word).unwrap().0, 120_000);
        }
        for word in ["0", "-5k", "120.000", "1,5", "1,5k", "infk", "many"] {
            assert!(tokens(word).is_err(), "{word}");
        }
    }
}
