//! Settings with a global and a project file, and the slash command that edits them.

mod command;
mod role;
mod trust;
mod values;

use std::cell::Cell;
use std::marker::PhantomData;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub use self::role::Role;
use self::trust::Trust;
pub use self::trust::trust_was_granted;
pub use self::values::{Dollars, Timeout};
use crate::grammar::Slot;
use crate::host::{Context, Pi, Severity};
use crate::report::report;
use crate::settings::{Error, SettingsFile};

/// What one extension's settings are like. Beside its roles, each has the keys `timeoutMs` and `maxCost`.
pub struct Spec {
    /// The name of the command, and of the files without `.json`.
    pub name: &'static str,
    /// The largest file.
    pub most_bytes: usize,
    /// The timeout where no file sets one.
    pub default_timeout: Timeout,
    /// The models that it needs. `reasoning` is for the first.
    pub roles: &'static [Role],
    /// Its other keys, each a whole number.
    pub counts: &'static [Count],
}

/// A key that holds a whole number above zero.
pub struct Count {
    /// The key.
    pub key: &'static str,
    /// `[Word(key), Any(..)]`.
    pub slots: &'static [Slot],
    /// What it limits.
    pub help: &'static str,
    /// Its value where no file sets one.
    pub default: u64,
}

/// Which file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// In Pi's agent folder.
    Global,
    /// In the project's `.pi`.
    Project,
}

/// An extension's settings, of the strict type `T`, which must leave absent keys out when it is serialised.
pub struct Scoped<T> {
    pi: Rc<dyn Pi>,
    spec: &'static Spec,
    trust: Trust,
    is_offered: Cell<bool>,
    settings: PhantomData<T>,
}

/// Both files as one: a key of the project's replaces the global one whole.
pub struct Effective<T> {
    /// The result.
    pub settings: T,
    global: Keys,
    project: Keys,
    standing: Standing,
}

/// Whether the project's file counts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Counts,
    /// Pi does not trust the project, so the file was not opened.
    Untrusted,
    /// Pi trusts it without having asked, and the user has not confirmed the file.
    Unconfirmed,
}

type Keys = Map<String, Value>;

impl<T: DeserializeOwned + Serialize + Default + 'static> Scoped<T> {
    /// Nothing is read until it is needed.
    pub fn new(pi: Rc<dyn Pi>, spec: &'static Spec) -> Self {
        Self { trust: Trust::new(pi.clone()), pi, spec, is_offered: Cell::default(), settings: PhantomData }
    }

    /// The settings for a call. The first time that it meets an unconfirmed project file, it asks or warns.
    pub async fn load(&self, ctx: &dyn Context) -> Result<Effective<T>, Error> {
        let effective = self.read(ctx)?;
        if effective.standing != Standing::Unconfirmed || !self.trust.is_news(ctx) {
            return Ok(effective);
        }
        if self.ask_to_confirm(ctx).await {
            return self.read(ctx);
        }
        self.warn_of_ignored_file(ctx);
        Ok(effective)
    }

    /// Offers the extension's hidden tools if each role has a model or they are `still_needed`, and else withdraws
    /// them. A file that cannot be read changes nothing, so that a call can still say what is wrong with it.
    pub fn offer_tools(&self, ctx: &dyn Context, still_needed: impl FnOnce() -> bool) {
        let is_configured = self.read(ctx).map(|effective| self.has_every_role(&effective));
        self.is_offered.set(is_configured.unwrap_or(self.is_offered.get()) || still_needed());
        self.pi.offer_tools(self.is_offered.get());
    }

    /// Whether the tools are on offer.
    pub fn is_offered(&self) -> bool {
        self.is_offered.get()
    }

    /// Says why the tools will be missing although there are settings.
    pub fn warn_at_start(&self, ctx: &dyn Context) {
        match self.read(ctx) {
            Err(error) => {
                self.report(
                    ctx,
                    Severity::Warning,
                    &format!("The {} settings cannot be used. {error}", self.spec.name),
                );
            }
            Ok(it) if it.standing == Standing::Unconfirmed && !self.has_every_role(&it) => {
                self.warn_of_ignored_file(ctx)
            }
            Ok(_) => {}
        }
    }

    /// Tells the user, under this extension's name.
    pub fn report(&self, ctx: &dyn Context, severity: Severity, text: &str) {
        report(&*self.pi, ctx, self.spec.name, severity, text);
    }

    /// Tells the user a command's answer or error.
    pub fn answer(&self, ctx: &dyn Context, answer: Result<Option<String>, String>) {
        match answer {
            Ok(None) => {}
            Ok(Some(text)) => self.report(ctx, Severity::Info, &text),
            Err(text) => self.report(ctx, Severity::Error, &text),
        }
    }

    /// Gives the agent a text at its next step, and starts no turn.
    pub fn share(&self, content: &str) -> Result<Option<String>, String> {
        let sent = self.pi.send_message(json!({"customType": self.spec.name, "content": content, "display": true}));
        sent.map_err(|_| "The answer could not be added to the session.")?;
        Ok(Some("Shared. The agent reads it at its next step.".into()))
    }

    /// Says so if `what` a command has just added to the session is not on the disk.
    pub fn warn_if_unsaved(&self, ctx: &dyn Context, what: &str) {
        if ctx.session_file().is_some_and(|path| matches!(self.pi.files().inspect(&path), Ok(None))) {
            let notice = format!("This {what} is not kept until you send a prompt: Pi saves no session without one.");
            self.report(ctx, Severity::Warning, &notice);
        }
    }

    fn has_every_role(&self, effective: &Effective<T>) -> bool {
        self.spec.roles.iter().all(|role| effective.source(role.key).is_some())
    }

    fn warn_of_ignored_file(&self, ctx: &dyn Context) {
        let (path, name) = (self.file(Scope::Project, ctx).path().to_owned(), self.spec.name);
        let notice = format!(
            "{path} is ignored, since a repository could use it to choose who gets your data. /{name} trust accepts it."
        );
        self.report(ctx, Severity::Warning, &notice);
    }

    fn read(&self, ctx: &dyn Context) -> Result<Effective<T>, Error> {
        let global = self.keys(Scope::Global, ctx)?;
        let (project, standing) = match ctx.is_project_trusted().then(|| self.keys(Scope::Project, ctx)) {
            None => (Keys::new(), Standing::Untrusted),
            Some(Ok(keys)) if keys.is_empty() || self.trust.has_confirmed(&self.file(Scope::Project, ctx), &keys) => {
                (keys, Standing::Counts)
            }
            Some(keys) if trust_was_granted(&*self.pi, ctx) => (keys?, Standing::Counts),
            Some(_) => (Keys::new(), Standing::Unconfirmed),
        };
        let merged = global.clone().into_iter().chain(project.clone()).collect();
        let settings = serde_json::from_value(Value::Object(merged)).expect("each key is valid on its own");
        Ok(Effective { settings, global, project, standing })
    }

    /// Sets keys in one file; null removes one.
    async fn save(&self, scope: Scope, changes: Keys, ctx: &dyn Context) -> Result<(), String> {
        ctx.wait_for_idle().await;
        let file = self.file(scope, ctx);
        // Saving confirms the whole file, so whatever else is in it must be the user's already.
        let mut expected = None;
        if scope == Scope::Project {
            if !ctx.is_project_trusted() {
                return Err("Nothing was saved. Pi does not trust this project; /trust changes that.".into());
            }
            let keys = self.keys(scope, ctx).map_err(|error| error.after_save())?;
            let is_ours = keys.keys().all(|key| changes.contains_key(key)) || self.trust.has_confirmed(&file, &keys);
            if !is_ours && !trust_was_granted(&*self.pi, ctx) && !self.ask_to_confirm(ctx).await {
                let (path, name) = (file.path(), self.spec.name);
                return Err(format!(
                    "Nothing was saved. {path} holds settings that you have not confirmed; read it, then run /{name} trust."
                ));
            }
            expected = Some(keys);
        }
        let edit = move |settings: &mut T| {
            let mut keys = to_keys(settings);
            if expected.is_some_and(|expected| expected != keys) {
                return Err("another program changed it; try again".into());
            }
            keys.extend(changes);
            keys.retain(|_, value| !value.is_null());
            serde_json::from_value(Value::Object(keys))
                .map(|edited| *settings = edited)
                .map_err(|fault| fault.to_string())
        };
        let saved = file.queued(&*self.pi, |file| file.update(edit)).await.map_err(|error| error.after_save())?;
        match scope {
            Scope::Global => Ok(()),
            Scope::Project => self
                .trust
                .confirm(&file, to_keys(&saved))
                .await
                .map_err(|error| format!("Saved, but not confirmed. {error}")),
        }
    }

    async fn ask_to_confirm(&self, ctx: &dyn Context) -> bool {
        let (Ok(keys), file) = (self.keys(Scope::Project, ctx), self.file(Scope::Project, ctx)) else { return false };
        let question = format!(
            "{} says:\n{}\nYour data would go to the models that it names.",
            file.path(),
            Value::Object(keys.clone())
        );
        let title = format!("Use this project's {} settings?", self.spec.name);
        ctx.confirm(&title, &crate::text::sanitise(&question)).await && self.trust.confirm(&file, keys).await.is_ok()
    }

    fn keys(&self, scope: Scope, ctx: &dyn Context) -> Result<Keys, Error> {
        Ok(to_keys(&self.file(scope, ctx).load::<T>()?.unwrap_or_default()))
    }

    fn file(&self, scope: Scope, ctx: &dyn Context) -> SettingsFile {
        let files = self.pi.files();
        let folder = if scope == Scope::Global { self.pi.agent_dir() } else { files.join(&ctx.cwd(), ".pi") };
        SettingsFile::new(files, &folder, self.spec.name, self.spec.most_bytes)
    }
}

impl<T> Effective<T> {
    /// The file that a key comes from, if one sets it.
    pub fn source(&self, key: &str) -> Option<Scope> {
        [Scope::Project, Scope::Global].into_iter().find(|&scope| self.keys(scope).contains_key(key))
    }

    fn value(&self, key: &str) -> Option<&Value> {
        self.keys(self.source(key)?).get(key)
    }

    fn keys(&self, scope: Scope) -> &Keys {
        if scope == Scope::Global { &self.global } else { &self.project }
    }
}

impl Scope {
    /// Its name.
    pub fn name(self) -> &'static str {
        if self == Self::Global { "global" } else { "project" }
    }
}

fn to_keys(settings: &impl Serialize) -> Keys {
    match serde_json::to_value(settings) {
        Ok(Value::Object(keys)) => keys,
        _ => Keys::new(),
    }
}
