//! The slash command of an extension with scoped settings. It calls no model.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Dollars, Effective, Keys, Role, Scope, Scoped, Standing, Timeout};
use crate::grammar::Slot::{self, Any, OneOf, Word};
use crate::grammar::{Completion, Form, Grammar, Vocabulary, Words};
use crate::host::{Context, Mode};
use crate::models::{Level, Selection};
use crate::picker::{Choices, ask_among};
use crate::settings::Whole;

const FLAGS: [(&str, Scope); 2] = [("--global", Scope::Global), ("--project", Scope::Project)];
const DEFAULT: Slot = OneOf(&["default"]);
const SETTINGS: &str = "Settings (with --project, in the project's file)";
const TIMEOUT: &str = "timeoutMs";
const MAX_COST: &str = "maxCost";

#[derive(Clone, Copy)]
enum Action<Own> {
    Pick,
    Show,
    Help,
    Choose(&'static Role),
    Reasoning,
    /// Sets a key to the value that the function reads, or removes it for `default`.
    Set(&'static str, fn(&str) -> Result<Value, &'static str>),
    Trust,
    Own(Own),
}

impl<T: DeserializeOwned + Serialize + Default + 'static> Scoped<T> {
    /// Runs and reports a settings subcommand, or gives back one of the extension's `own` with its words.
    pub async fn command<'t, A: Copy>(
        &self,
        own: &[Form<A>],
        text: &'t str,
        ctx: &dyn Context,
    ) -> Option<(A, Vec<&'t str>)> {
        let grammar = Grammar { command: &format!("/{}", self.spec.name), forms: &self.forms(own) };
        if let Ok((Action::Own(action), words)) = grammar.parse(text) {
            return Some((action, words));
        }
        let answer = async {
            let (scope, rest) =
                split_scope(text).ok_or("A subcommand takes one flag at most: --global or --project.")?;
            let (action, words) = grammar.parse(&rest)?;
            let help = || grammar.help(&own.iter().take(1).map(|form| form.group).collect::<Vec<_>>());
            self.run(action, &words, scope.unwrap_or(Scope::Global), &help, ctx).await
        };
        self.answer(ctx, answer.await);
        None
    }

    /// Suggestions for the last word of `typed`. `words` fills the open slots of the extension's `own` forms.
    pub async fn complete<A: Copy>(
        &self,
        own: &[Form<A>],
        typed: &str,
        ctx: Option<&dyn Context>,
        words: Words<'_>,
    ) -> Vec<Completion> {
        let (earlier, word) = typed.split_at(typed.trim_end_matches(|c: char| !c.is_whitespace()).len());
        let Some((scope, rest)) = split_scope(earlier) else { return Vec::new() };
        let catalog = ctx.map(Context::catalog);
        let levels = || {
            ctx.and_then(|ctx| self.reasoning(scope.unwrap_or(Scope::Global), ctx).ok())
                .map(|found| found.1)
                .unwrap_or_default()
        };
        let vocabulary = Vocabulary { pi: &*self.pi, catalog: catalog.as_deref(), levels: &levels, words };
        let forms = self.forms(if scope.is_some() { &[] } else { own });
        let mut found = Grammar { command: "", forms: &forms }.complete(&format!("{rest} {word}"), &vocabulary).await;
        found.iter_mut().for_each(|completion| completion.value.replace_range(..=rest.len(), earlier));
        let settings = Grammar { command: "", forms: &self.forms::<A>(&[]) };
        // While the list is open Pi takes Enter for a pick.
        let is_ready = FLAGS.iter().any(|(flag, _)| *flag == word) && settings.parse(&rest).is_ok();
        if scope.is_none() && settings.can_start_with(&rest) && !is_ready {
            found.extend(FLAGS.iter().filter(|(flag, _)| flag.starts_with(word)).map(|(flag, scope)| Completion {
                value: format!("{earlier}{flag} "),
                label: (*flag).into(),
                description: format!("the {} file", scope.name()),
            }));
        }
        found
    }

    fn forms<A: Copy>(&self, own: &[Form<A>]) -> Vec<Form<Action<A>>> {
        let timeout = Action::Set(TIMEOUT, |word| word.parse::<Timeout>().map(|timeout| json!(timeout)));
        let cost = Action::Set(MAX_COST, |word| word.parse::<Dollars>().map(|dollars| json!(dollars)));
        let count = |word: &str| Whole::try_from(word.parse().unwrap_or(f64::NAN)).map(|count| json!(count));
        let mut forms = vec![
            Form::new(Action::Pick, &[], "pick the models"),
            Form::new(Action::Show, &[Word("show")], "the settings in force"),
        ];
        forms.extend(self.spec.roles.iter().map(|role| Form::new(Action::Choose(role), role.slots, role.help)));
        forms.extend([
            Form::new(Action::Reasoning, &[Word("reasoning")], "the current and the allowed levels"),
            Form::new(Action::Reasoning, &[Word("reasoning"), Slot::Level], "set how hard the model thinks"),
            Form::new(Action::Show, &[Word("timeout")], "the time that one call may take"),
            Form::new(timeout, &[Word("timeout"), DEFAULT], "remove it from this file"),
            Form::new(timeout, &[Word("timeout"), Any("ms|90s|5m")], "set it"),
            Form::new(Action::Show, &[Word(MAX_COST)], "the spending limit"),
            Form::new(cost, &[Word(MAX_COST), DEFAULT], "remove it from this file"),
            Form::new(cost, &[Word(MAX_COST), Any("dollars")], "set it"),
        ]);
        for it in self.spec.counts {
            forms.push(Form::new(Action::Show, &it.slots[..1], it.help));
            forms.push(Form::new(Action::Set(it.key, count), it.slots, "set it, or remove it from this file"));
        }
        forms.push(Form::new(Action::Trust, &[Word("trust")], "accept the project's file as it is now"));
        forms.push(Form::new(Action::Help, &[Word("help")], "this list"));
        forms.iter_mut().for_each(|form| form.group = SETTINGS);
        forms.extend(
            own.iter().map(|form| Form::new(Action::Own(form.action), form.slots, form.help).under(form.group)),
        );
        forms
    }

    async fn run<A>(
        &self,
        action: Action<A>,
        words: &[&str],
        scope: Scope,
        help: &dyn Fn() -> String,
        ctx: &dyn Context,
    ) -> Result<Option<String>, String> {
        let changes = match (action, words) {
            (Action::Own(_), _) => return Err("--global and --project go only with the settings.".into()),
            (Action::Help, _) => return Ok(Some(help())),
            (Action::Pick, _) if ctx.mode() != Mode::NoUi => match self.pick(ctx).await? {
                Some(changes) => changes,
                None => return Ok(None),
            },
            (Action::Pick | Action::Show, _) => {
                return Ok(Some(format!("{}\n/{} help lists the subcommands.", self.show(ctx)?, self.spec.name)));
            }
            (Action::Choose(role), _) => {
                let selection = Selection::new(words[0], words[1]);
                let catalog = &*ctx.catalog();
                let found = role.kind_of(&selection, catalog).and_then(|kind| selection.find(catalog, kind));
                found.map_err(|fault| fault.about(&selection))?;
                one(role.key, json!(selection))
            }
            (Action::Reasoning, []) => {
                let (selection, levels) = self.reasoning(Scope::Project, ctx)?;
                return Ok(Some(format!(
                    "Reasoning: {}. Allowed: {}.",
                    selection.level().name(),
                    Level::list(&levels)
                )));
            }
            (Action::Reasoning, _) => {
                let (selection, levels) = self.reasoning(scope, ctx)?;
                let level = Level::named(&words[0].to_lowercase()).filter(|level| levels.contains(level));
                let refusal = || {
                    format!("unsupported-reasoning: nothing was saved. {selection} allows {}.", Level::list(&levels))
                };
                one(
                    self.spec.roles[0].key,
                    json!(Selection { reasoning: Some(level.ok_or_else(refusal)?), ..selection.clone() }),
                )
            }
            (Action::Set(key, _), ["default"]) => one(key, Value::Null),
            (Action::Set(key, read), _) => {
                one(key, read(words[0]).map_err(|fault| format!("Nothing was saved: {fault}."))?)
            }
            (Action::Trust, _) => return self.accept_project(ctx).await.map(Some),
        };
        self.save(scope, changes, ctx).await?;
        let now = self.values(ctx).map_or_else(|fault| fault, |(lines, _)| lines.join("\n"));
        Ok(Some(format!("Saved {}.\n{now}", self.file(scope, ctx).path())))
    }

    /// One model for each role, or none if the user cancels any.
    async fn pick(&self, ctx: &dyn Context) -> Result<Option<Keys>, String> {
        let (effective, mut changes) = (self.read(ctx).map_err(|error| error.after_save())?, Keys::new());
        for role in self.spec.roles {
            let current = selection(effective.value(role.key));
            let choices = Choices { title: role.question, shortlist: Vec::new(), current: current.as_ref() };
            let models = role.offered(&*ctx.catalog()).await;
            let suggested = ctx.model().map(|active| (role.suggest)(&active, &models, &*ctx.catalog()).selection());
            let picked = ask_among(self.pi.clone(), ctx, choices, models, suggested.as_ref()).await?;
            let Some(model) = picked else { return Ok(None) };
            changes.insert(role.key.into(), json!(model.selection()));
        }
        Ok(Some(changes))
    }

    /// The selection that a scope would edit, and its levels. The project starts from the one in force.
    fn reasoning(&self, scope: Scope, ctx: &dyn Context) -> Result<(Selection, Vec<Level>), String> {
        let (effective, role) = (self.read(ctx).map_err(|error| error.coded())?, &self.spec.roles[0]);
        let value = if scope == Scope::Global { effective.global.get(role.key) } else { effective.value(role.key) };
        let selection = selection(value).ok_or_else(|| format!("not-configured: choose the {} first.", role.key))?;
        let levels = selection.levels(&*ctx.catalog()).map_err(|fault| fault.about(&selection))?;
        Ok((selection, levels))
    }

    async fn accept_project(&self, ctx: &dyn Context) -> Result<String, String> {
        if !ctx.is_project_trusted() {
            return Err("Pi does not trust this project; /trust changes that.".into());
        }
        let keys = self.keys(Scope::Project, ctx).map_err(|error| error.coded())?;
        self.trust.confirm(&self.file(Scope::Project, ctx), keys).await.map_err(|error| error.after_save())?;
        self.show(ctx)
    }

    fn show(&self, ctx: &dyn Context) -> Result<String, String> {
        let (mut lines, caveat) = self.values(ctx)?;
        lines.push(format!("Global file: {}", self.file(Scope::Global, ctx).path()));
        lines.push(format!("Project file: {}{caveat}", self.file(Scope::Project, ctx).path()));
        Ok(lines.join("\n"))
    }

    /// A line for each key, and what is to be said of the project's file.
    fn values(&self, ctx: &dyn Context) -> Result<(Vec<String>, String), String> {
        let effective = self.read(ctx).map_err(|error| error.coded())?;
        let line = |key: &str, text: Option<String>, default: String| match effective.source(key).zip(text) {
            Some((scope, text)) => format!("{key}: {text} ({})", scope.name()),
            None => format!("{key}: {default}"),
        };
        let role = |role: &Role| {
            line(role.key, selection(effective.value(role.key)).map(|it| it.to_string()), "not set".into())
        };
        let mut lines: Vec<_> = self.spec.roles.iter().map(role).collect();
        let timeout = effective.value(TIMEOUT).and_then(Value::as_u64).map(|ms| Timeout(ms as u32).to_string());
        lines.push(line(TIMEOUT, timeout, format!("{} (default)", self.spec.default_timeout)));
        lines.push(line(MAX_COST, effective.value(MAX_COST).map(|dollars| format!("${dollars}")), "no limit".into()));
        lines.extend(self.spec.counts.iter().map(|it| {
            line(it.key, effective.value(it.key).map(Value::to_string), format!("{} (default)", it.default))
        }));
        Ok((lines, self.caveat(&effective)))
    }

    fn caveat(&self, effective: &Effective<T>) -> String {
        match effective.standing {
            Standing::Counts => String::new(),
            Standing::Untrusted => " (untrusted, so not read)".into(),
            Standing::Unconfirmed => format!(" (untrusted, so ignored; /{} trust accepts it)", self.spec.name),
        }
    }
}

/// The scope flag, wherever it stands, and the other words. `None` for a second flag or an unknown one.
fn split_scope(text: &str) -> Option<(Option<Scope>, String)> {
    let (flags, words): (Vec<_>, Vec<_>) = text.split_whitespace().partition(|word| word.starts_with("--"));
    let scope = match flags[..] {
        [] => None,
        [typed] => Some(FLAGS.iter().find(|(flag, _)| flag.eq_ignore_ascii_case(typed))?.1),
        _ => return None,
    };
    Some((scope, words.join(" ")))
}

fn one(key: &str, value: Value) -> Keys {
    Keys::from_iter([(key.into(), value)])
}

fn selection(value: Option<&Value>) -> Option<Selection> {
    serde_json::from_value(value?.clone()).ok()
}
