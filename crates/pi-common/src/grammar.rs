//! A command's forms, written once: parsing, usage and completion all come from that table.

use serde::Serialize;

use crate::host::{Catalog, Pi};
use crate::models::{Kind, Level, Model, choosable};
use crate::text::label;

/// Every way to type a command's arguments. The first form that matches wins.
pub struct Grammar<'a, A> {
    /// The command as the user types it.
    pub command: &'a str,
    /// Its forms.
    pub forms: &'a [Form<A>],
}

/// One way to type the arguments.
#[derive(Clone, Copy)]
pub struct Form<A> {
    /// What it asks for.
    pub action: A,
    /// Its words.
    pub slots: &'static [Slot],
    /// What it does, in a few words.
    pub help: &'static str,
}

/// One word of a [`Form`]. All but `Word` are captured. Fixed words match in any letter case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// This word.
    Word(&'static str),
    /// One of these words.
    OneOf(&'static [&'static str]),
    /// A provider of such models.
    Provider(Kind),
    /// A model of the provider before it.
    Model(Kind),
    /// A chat model as `provider/model`.
    Selector,
    /// A reasoning level.
    Level,
    /// Any word, with its name for the usage.
    Any(&'static str),
    /// All the rest, as typed, with its name for the usage.
    Text(&'static str),
}

/// A suggestion for Pi's editor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Completion {
    /// The arguments once it is accepted.
    pub value: String,
    /// The suggested word.
    pub label: String,
    /// What it means.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
}

/// Where completion finds the words that are not fixed.
pub struct Vocabulary<'a> {
    /// For fuzzy search.
    pub pi: &'a dyn Pi,
    /// Absent before the first session.
    pub catalog: Option<&'a dyn Catalog>,
    /// The levels of the selection that the command would edit.
    pub levels: &'a dyn Fn() -> Vec<Level>,
    /// The choices for the open slots.
    pub words: Words<'a>,
}

/// Gives the choices for a [`Slot::Any`] of this name, each with its description.
pub type Words<'a> = &'a dyn Fn(&str) -> Vec<(String, String)>;

impl<A> Form<A> {
    /// A form.
    pub const fn new(action: A, slots: &'static [Slot], help: &'static str) -> Self {
        Self { action, slots, help }
    }

    fn keyword(&self) -> Option<&'static str> {
        match self.slots.first() {
            Some(Slot::Word(word)) => Some(word),
            _ => None,
        }
    }
}

impl<A: Copy> Grammar<'_, A> {
    /// The action and the captured words, or else the usage of the forms that the user may have meant.
    pub fn parse<'t>(&self, text: &'t str) -> Result<(A, Vec<&'t str>), String> {
        let meant = self.meant_by(text);
        let matched = meant.iter().find_map(|form| {
            let (captured, rest) = capture(form.slots, text)?;
            rest.trim().is_empty().then_some((form.action, captured))
        });
        matched.ok_or_else(|| {
            if meant.iter().any(|form| form.keyword().is_some()) { self.list(&meant) } else { self.usage() }
        })
    }

    /// Every form, one a line.
    pub fn usage(&self) -> String {
        self.list(&self.forms.iter().collect::<Vec<_>>())
    }

    /// Suggestions for the last word of `typed`.
    pub async fn complete(&self, typed: &str, vocabulary: &Vocabulary<'_>) -> Vec<Completion> {
        let (earlier, word) = typed.split_at(typed.trim_end_matches(|c: char| !c.is_whitespace()).len());
        let position = earlier.split_whitespace().count();
        let forms = if position == 0 { self.forms.iter().collect() } else { self.meant_by(earlier) };
        let mut completions: Vec<Completion> = Vec::new();
        for form in forms {
            let Some(slot) = form.slots.get(position) else { continue };
            let Some((captured, rest)) = capture(&form.slots[..position], earlier) else { continue };
            if !rest.trim().is_empty() {
                continue;
            }
            let mut choices = slot.choices(word, captured.last().copied(), form.help, vocabulary).await;
            choices.retain(|(choice, _)| completions.iter().all(|known| known.label != *choice));
            completions.extend(choices.into_iter().map(|(choice, description)| Completion {
                value: format!("{earlier}{choice} "),
                label: label(&choice),
                description: label(&description),
            }));
        }
        completions
    }

    /// Whether these whole words are the start of a form, or all of one.
    pub fn can_start_with(&self, words: &str) -> bool {
        let count = words.split_whitespace().count();
        self.forms.iter().any(|form| form.slots.get(..count).and_then(|slots| capture(slots, words)).is_some())
    }

    /// A first word that names a subcommand is never taken for anything else.
    fn meant_by(&self, text: &str) -> Vec<&Form<A>> {
        let first = text.split_whitespace().next().unwrap_or_default();
        let keyword = self.forms.iter().filter_map(Form::keyword).find(|word| word.eq_ignore_ascii_case(first));
        self.forms.iter().filter(|form| form.keyword() == keyword).collect()
    }

    fn list(&self, forms: &[&Form<A>]) -> String {
        let line = |form: &&Form<A>| {
            let words: Vec<_> = form.slots.iter().map(Slot::usage).collect();
            let words = if words.is_empty() { "(nothing)".into() } else { words.join(" ") };
            format!("\n  {words}: {}", form.help)
        };
        format!("Usage: {}{}", self.command, forms.iter().map(line).collect::<String>())
    }
}

impl Slot {
    fn usage(&self) -> String {
        match self {
            Self::Word(word) => (*word).into(),
            Self::OneOf(words) => words.join("|"),
            Self::Provider(_) => "<provider>".into(),
            Self::Model(_) => "<model>".into(),
            Self::Selector => "<provider>/<model>".into(),
            Self::Level => "<level>".into(),
            Self::Any(name) | Self::Text(name) => format!("<{name}>"),
        }
    }

    async fn choices(
        &self,
        word: &str,
        previous: Option<&str>,
        help: &str,
        vocabulary: &Vocabulary<'_>,
    ) -> Vec<(String, String)> {
        let fixed = |words: &[&str], description: &str| {
            let matching = words.iter().filter(|choice| choice.starts_with(word));
            matching.map(|choice| (choice.to_string(), description.to_string())).collect()
        };
        let models = async |kind| match vocabulary.catalog {
            Some(catalog) => choosable(catalog, kind).await,
            None => Vec::new(),
        };
        let search = |models: Vec<Model>, name: fn(&Model) -> String| {
            let texts: Vec<_> = models.iter().map(|model| format!("{} {}", name(model), model.name)).collect();
            let found = vocabulary.pi.fuzzy(word, &texts).into_iter().map(|index| &models[index]);
            found.map(|model| (name(model), model.name.clone())).collect()
        };
        match *self {
            Self::Word(choice) => fixed(&[choice], help),
            Self::OneOf(words) => fixed(words, ""),
            Self::Level => fixed(&(vocabulary.levels)().into_iter().map(Level::name).collect::<Vec<_>>(), ""),
            Self::Provider(kind) => {
                let word = word.to_lowercase();
                let providers = models(kind).await.into_iter().map(|model| model.provider);
                let matching = providers.filter(|provider| provider.to_lowercase().starts_with(&word));
                let sorted: std::collections::BTreeSet<_> = matching.collect();
                sorted.into_iter().map(|provider| (provider, "provider".into())).collect()
            }
            Self::Model(kind) => {
                let mut models = models(kind).await;
                models.retain(|model| Some(model.provider.as_str()) == previous);
                search(models, |model| model.id.clone())
            }
            Self::Selector => search(models(Kind::Chat).await, Model::to_string),
            Self::Any(name) => {
                (vocabulary.words)(name).into_iter().filter(|(choice, _)| choice.starts_with(word)).collect()
            }
            Self::Text(_) => Vec::new(),
        }
    }
}

/// The words that `slots` capture from the start of `text`, and the text that is left.
fn capture<'t>(slots: &[Slot], mut text: &'t str) -> Option<(Vec<&'t str>, &'t str)> {
    let mut captured = Vec::new();
    for slot in slots {
        text = text.trim_start();
        let end = if let Slot::Text(_) = slot { None } else { text.find(char::is_whitespace) };
        let (word, rest) = text.split_at(end.unwrap_or(text.len()));
        text = rest;
        let among = |words: &[&'static str]| words.iter().copied().find(|choice| choice.eq_ignore_ascii_case(word));
        match slot {
            _ if word.is_empty() => return None,
            Slot::Word(choice) => _ = among(&[choice])?,
            Slot::OneOf(words) => captured.push(among(words)?),
            Slot::Text(_) => captured.push(word.trim_end()),
            _ => captured.push(word),
        }
    }
    Some((captured, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRAMMAR: Grammar<'static, u8> = Grammar {
        command: "/x",
        forms: &[
            Form::new(0, &[], "pick"),
            Form::new(1, &[Slot::Word("ahead"), Slot::OneOf(&["on", "off"])], "switch"),
            Form::new(2, &[Slot::Word("pin"), Slot::Text("text")], "keep"),
            Form::new(3, &[Slot::Provider(Kind::Chat), Slot::Model(Kind::Chat)], "choose"),
        ],
    };

    #[test]
    fn words_match_in_any_case_and_spacing_while_text_stays_as_typed() {
        assert_eq!(GRAMMAR.parse("  "), Ok((0, vec![])));
        assert_eq!(GRAMMAR.parse(" Ahead\tOFF "), Ok((1, vec!["off"])));
        assert_eq!(GRAMMAR.parse("pin a  B\n\tc"), Ok((2, vec!["a  B\n\tc"])));
        assert_eq!(GRAMMAR.parse("acme Big"), Ok((3, vec!["acme", "Big"])));
    }

    #[test]
    fn a_mistyped_subcommand_gets_its_own_usage_and_is_no_provider() {
        assert_eq!(GRAMMAR.parse("ahead maybe"), Err("Usage: /x\n  ahead on|off: switch".into()));
        assert_eq!(GRAMMAR.parse("one two three"), Err(GRAMMAR.usage()));
    }
}
