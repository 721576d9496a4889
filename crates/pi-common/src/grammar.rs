//! A command's forms, written once: parsing, usage and completion all come from that table.

pub use crate::host::Completion;
use std::collections::BTreeSet;

use crate::host::{Catalog, Pi};
use crate::models::{Kind, Level, Model, choosable};
use crate::text::{label, likely, shorten};

/// What is left of a terminal of 60 columns inside the margins of Pi's notices.
const HELP_WIDTH: usize = 58;
/// Where a form's description starts.
const HELP_COLUMN: usize = 22;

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
    /// What it does, in a few words. Without any, the help leaves the form out.
    pub help: &'static str,
    /// Its heading in the help.
    pub group: &'static str,
}

/// One word of a [`Form`]. All but `Word` are captured. Fixed words match in any letter case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// This word.
    Word(&'static str),
    /// One of these words.
    OneOf(&'static [&'static str]),
    /// A provider of such models.
    Provider(&'static [Kind]),
    /// A model of the provider before it.
    Model(&'static [Kind]),
    /// A chat model as `provider/model`.
    Selector,
    /// A reasoning level.
    Level,
    /// Any word, with its name for the usage.
    Any(&'static str),
    /// All the rest, as typed, with its name for the usage.
    Text(&'static str),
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
        Self { action, slots, help, group: "" }
    }

    /// Puts the form under a heading of the help.
    pub const fn under(mut self, group: &'static str) -> Self {
        self.group = group;
        self
    }

    fn usage(&self) -> String {
        self.slots.iter().map(Slot::usage).collect::<Vec<_>>().join(" ")
    }

    fn help_lines(&self) -> Vec<String> {
        let usage = if self.slots.is_empty() { "(nothing)".into() } else { self.usage() };
        let mut lines = fill(&usage, HELP_WIDTH - 2);
        let mut help = fill(self.help, HELP_WIDTH - HELP_COLUMN).into_iter();
        let room = HELP_COLUMN - 2;
        if let [only] = &mut lines[..]
            && only.len() + 2 <= room
        {
            *only = format!("{only:room$}{}", help.next().unwrap_or_default());
        }
        lines.extend(help.map(|line| format!("{:room$}{line}", "")));
        lines.into_iter().map(|line| format!("  {line}")).collect()
    }

    fn keyword(&self) -> Option<&'static str> {
        match self.slots.first() {
            Some(Slot::Word(word)) => Some(word),
            _ => None,
        }
    }
}

impl<A: Copy> Grammar<'_, A> {
    /// The action and the captured words, or else one line on what the user may have meant.
    pub fn parse<'t>(&self, text: &'t str) -> Result<(A, Vec<&'t str>), String> {
        let meant = self.meant_by(text);
        let matched = meant.iter().find_map(|form| {
            let (captured, rest) = capture(form.slots, text)?;
            rest.trim().is_empty().then_some((form.action, captured))
        });
        matched.ok_or_else(|| self.mistake(text, &meant))
    }

    /// Every form under its heading, within 60 columns. Headings come in the order of their first forms.
    pub fn usage(&self) -> String {
        self.help(&[])
    }

    /// [`usage`](Self::usage), with these headings first.
    pub fn help(&self, first: &[&str]) -> String {
        let shown = || self.forms.iter().filter(|form| !form.help.is_empty());
        let mut groups = first.to_vec();
        for form in shown() {
            if !groups.contains(&form.group) {
                groups.push(form.group);
            }
        }
        let mut lines = vec![format!("Usage: {} …", self.command)];
        for group in groups {
            lines.extend((!group.is_empty()).then(|| format!("\n{group}")));
            lines.extend(shown().filter(|form| form.group == group).flat_map(Form::help_lines));
        }
        lines.join("\n")
    }

    /// A command that parses, and that differs from `text` by one mistyped word or a forgotten subcommand.
    pub fn correction(&self, text: &str) -> Option<String> {
        let words: Vec<_> = text.split_whitespace().collect();
        let parses = |form: &Form<A>, words: &[&str]| {
            let text = words.join(" ");
            capture(form.slots, &text).is_some_and(|(_, rest)| rest.is_empty()).then_some(text)
        };
        let named = || self.forms.iter().filter_map(|form| Some((form, form.keyword()?)));
        let forgotten = named()
            .filter(|(form, _)| matches!(form.slots.get(1), Some(Slot::OneOf(_) | Slot::Word(_))))
            .find_map(|(form, keyword)| parses(form, &[&[keyword], &words[..]].concat()));
        let mistyped = || {
            let keyword = likely(words.first()?, named().map(|(_, keyword)| keyword))?;
            named().filter(|(_, word)| *word == keyword).find_map(|(form, _)| {
                let mended = words.iter().enumerate().map(|(at, &word)| match form.slots.get(at) {
                    Some(Slot::Word(fixed)) => likely(word, [*fixed]).unwrap_or(word),
                    Some(Slot::OneOf(choices)) => likely(word, choices.iter().copied()).unwrap_or(word),
                    _ => word,
                });
                parses(form, &mended.collect::<Vec<_>>())
            })
        };
        mistyped().or(forgotten).map(|arguments| format!("{} {}", self.command, label(&shorten(&arguments, 60))))
    }

    /// Suggestions for the last word of `typed`.
    pub async fn complete(&self, typed: &str, vocabulary: &Vocabulary<'_>) -> Vec<Completion> {
        let (earlier, word) = typed.split_at(typed.trim_end_matches(|c: char| !c.is_whitespace()).len());
        let position = earlier.split_whitespace().count();
        let forms = if position == 0 { self.forms.iter().collect() } else { self.meant_by(earlier) };
        let (mut completions, mut offered) = (Vec::new(), BTreeSet::new());
        for form in forms {
            let Some(slot) = form.slots.get(position) else { continue };
            let Some((captured, rest)) = capture(&form.slots[..position], earlier) else { continue };
            if !rest.trim().is_empty() {
                continue;
            }
            let mut choices = slot.choices(word, captured.last().copied(), form.help, vocabulary).await;
            choices.retain(|(choice, _)| offered.insert(choice.clone()));
            completions.extend(choices.into_iter().map(|(choice, description)| Completion {
                value: format!("{earlier}{choice} "),
                label: label(&choice),
                description: label(&description),
            }));
        }
        // While the list is open Pi takes Enter for a pick, so it must be closed on a line that is ready to run.
        let is_whole_word =
            completions.iter().any(|completion| completion.value.trim_end().eq_ignore_ascii_case(typed));
        if is_whole_word && self.parse(typed).is_ok() { Vec::new() } else { completions }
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

    fn mistake(&self, text: &str, meant: &[&Form<A>]) -> String {
        let (command, first) = (self.command, text.split_whitespace().next().unwrap_or_default());
        if let Some(correction) = self.correction(text) {
            return format!("Did you mean {correction}?");
        }
        let keywords = self.forms.iter().filter_map(Form::keyword);
        let keyword = meant.iter().find_map(|form| form.keyword()).or_else(|| likely(first, keywords));
        let forms = self.forms.iter().filter(|form| keyword.is_some() && form.keyword() == keyword);
        match forms.map(Form::usage).collect::<Vec<_>>().join(", or ") {
            usage if usage.is_empty() => {
                format!("`{}` is not a subcommand. {command} help lists them.", label(&shorten(first, 30)))
            }
            usage => format!("Usage: {command} {usage}"),
        }
    }
}

/// Breaks a text into lines after its spaces and bars.
fn fill(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_inclusive([' ', '|']) {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.trim_end().chars().count() <= width => line.push_str(word),
            _ => lines.push(word.into()),
        }
    }
    lines.iter().map(|line| line.trim_end().into()).collect()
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
        let models = async |kinds: &[Kind]| {
            let mut models = Vec::new();
            for (catalog, &kind) in vocabulary.catalog.into_iter().cycle().zip(kinds) {
                models.extend(choosable(catalog, kind).await);
            }
            models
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
            Self::Provider(kinds) => {
                let word = word.to_lowercase();
                let providers = models(kinds).await.into_iter().map(|model| model.provider);
                let matching = providers.filter(|provider| provider.to_lowercase().starts_with(&word));
                let sorted: BTreeSet<_> = matching.collect();
                sorted.into_iter().map(|provider| (provider, "provider".into())).collect()
            }
            Self::Model(kinds) => {
                let mut models = models(kinds).await;
                models.retain(|model| Some(model.provider.as_str()) == previous);
                search(models, |model| model.id.clone())
            }
            Self::Selector => search(models(&[Kind::Chat]).await, Model::to_string),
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
            Slot::Selector if !word.contains('/') => return None,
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
            Form::new(3, &[Slot::Provider(&[Kind::Chat]), Slot::Model(&[Kind::Chat])], "choose"),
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
    fn a_mistake_gets_one_line_and_a_subcommand_is_no_provider() {
        let cases = [
            ("ahead maybe", "Usage: /x ahead on|off"),
            ("ahead offf", "Did you mean /x ahead off?"),
            ("off", "Did you mean /x ahead off?"),
            ("pni a b", "Did you mean /x pin a b?"),
            ("ahaed", "Usage: /x ahead on|off"),
            ("one two three", "`one` is not a subcommand. /x help lists them."),
        ];
        for (typed, expected) in cases {
            assert_eq!(GRAMMAR.parse(typed), Err(expected.into()));
        }
    }

    #[test]
    fn help_is_grouped_and_wraps_within_a_narrow_terminal() {
        let forms = [
            Form::new(0, &[Slot::Word("fallback"), Slot::Selector], "a model to try next").under("Settings"),
            Form::new(1, &[Slot::Word("pin"), Slot::Text("text")], "keep these words through every later compaction")
                .under("Daily"),
            Form::new(2, &[Slot::Word("hidden")], ""),
        ];
        let expected = "Usage: /x …

Daily
  pin <text>          keep these words through every later
                      compaction

Settings
  fallback <provider>/<model>
                      a model to try next";
        assert_eq!(Grammar { command: "/x", forms: &forms }.help(&["Daily"]), expected);
    }
}
