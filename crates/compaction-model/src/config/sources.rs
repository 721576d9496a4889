//! Where settings stand, and which of them win.

use std::io::ErrorKind;

use pi_common::host::{Context, Pi};
use pi_common::models::{Kind, Model, Selection};
use pi_common::scoped::trust_was_granted;
use pi_common::settings::{FileSystem, parse};
use schedule::{PiSettings, Reported};
use serde_json::Value;

use super::invalid::Invalid;
use super::link::Link;
use super::overrides::Overrides;
use super::plan::Plan;
use super::policy::{Layer, Policy};
use super::settings::{self, Method, Settings, named};
use super::{model_aware, session_compaction};

/// The command-line flag that names a tier.
pub const FLAG: &str = "session-compaction-model";
const MOST_PI_SETTINGS_BYTES: usize = 16 << 20;

/// Every source that exists. Nothing is cached.
pub struct Sources {
    ours: Option<Source>,
    global: Vec<Source>,
    project: Vec<Source>,
    flag: Option<String>,
}

pub struct Source {
    /// Where the user finds it.
    pub name: String,
    pub policy: Result<Policy, Invalid>,
    is_model_aware: bool,
}

/// What the settings say now, for the conversation model.
pub fn plan_now(pi: &dyn Pi, ctx: &dyn Context) -> Result<Plan, Invalid> {
    let overrides = Overrides::read(pi);
    if overrides.off {
        return Ok(Plan::default());
    }
    Sources::load(pi, ctx).layer_for(ctx, overrides.model.as_ref()).map(Plan::from)
}

/// Pi's own compaction settings for a conversation model.
pub fn pi_settings(pi: &dyn Pi, model: Option<&Model>) -> PiSettings {
    pi.compaction_settings(model).map_or(PiSettings::default(), |settings| PiSettings {
        enabled: settings.enabled,
        reserve: Reported(settings.reserve_tokens),
        keep_recent: Reported(settings.keep_recent_tokens),
    })
}

/// The conversation model as rules name it. For a virtual model that is its own name, not where it routes.
pub fn model_key(ctx: &dyn Context) -> String {
    ctx.model().map(|model| model.to_string()).unwrap_or_default()
}

impl Sources {
    pub fn load(pi: &dyn Pi, ctx: &dyn Context) -> Self {
        let (files, agent_dir) = (pi.files(), pi.agent_dir());
        let file = settings::file(files.clone(), &agent_dir);
        let ours = file.load::<Settings>().transpose().map(|loaded| Source {
            name: file.path().into(),
            policy: loaded.map(Policy::from).map_err(|error| error.to_string().into()),
            is_model_aware: false,
        });
        let project = ctx.is_project_trusted().then(|| blocks(&*files, &files.join(&ctx.cwd(), ".pi")));
        // Pi trusts an empty project unasked, and a checkout can bring the file later.
        let project = project.filter(|blocks| !blocks.is_empty() && trust_was_granted(pi, ctx));
        Self { ours, global: blocks(&*files, &agent_dir), project: project.unwrap_or_default(), flag: pi.flag(FLAG) }
    }

    /// The sources that count, the base first.
    pub fn in_force(&self) -> Vec<&Source> {
        match &self.ours {
            Some(ours) => [ours].into_iter().chain(self.project.first()).collect(),
            None => self.project.first().or(self.global.first()).into_iter().collect(),
        }
    }

    /// The sources that others hide.
    pub fn hidden(&self) -> Vec<&Source> {
        let in_force = self.in_force();
        let is_hidden = |source: &&Source| in_force.iter().all(|other| !std::ptr::eq(*source, *other));
        self.project.iter().chain(&self.global).filter(is_hidden).collect()
    }

    pub fn has_model_aware_block(&self) -> bool {
        self.project.iter().chain(&self.global).any(|source| source.is_model_aware)
    }

    pub fn flag(&self) -> Option<&str> {
        self.flag.as_deref()
    }

    /// The settings for the conversation model. Under the checkpoint methods a local conversation stays local, unless
    /// a rule or `session` names another model for it.
    pub fn layer_for(&self, ctx: &dyn Context, session_model: Option<&Selection>) -> Result<Layer, Invalid> {
        let (catalog, key) = (ctx.catalog(), &model_key(ctx));
        let as_set = self.merged(key, session_model, &|_| true)?;
        if as_set.method.is_none_or(|method| method == Method::Standard)
            || !ctx.model().is_some_and(|it| catalog.is_local(&it))
        {
            return Ok(as_set);
        }
        let find = |provider: &str, id: &str| {
            [Kind::Chat, Kind::Classifier].into_iter().find_map(|kind| catalog.find(kind, provider, id))
        };
        // One that Pi does not have gets nothing anyway, and the user should hear that it is missing.
        let may_read = |Selection { provider, model, .. }: &Selection| {
            let found = find(provider, model).or_else(|| find(provider, model.rsplit_once(':')?.0));
            found.is_none_or(|model| catalog.is_local(&model))
        };
        let local = self.merged(key, session_model, &may_read)?;
        Ok(Layer { is_kept_local: local != as_set, ..local })
    }

    fn merged(
        &self,
        model: &str,
        session_model: Option<&Selection>,
        may_read: &dyn Fn(&Selection) -> bool,
    ) -> Result<Layer, Invalid> {
        let in_force = self.in_force();
        let mut layer = match in_force.first() {
            Some(base) => base.policy()?.layer_for(model, may_read),
            None if self.flag.is_some() => session_compaction::defaults(),
            None => Layer::default(),
        };
        if let Some(project) = in_force.get(1) {
            let theirs = project.policy()?.layer_for(model, may_read);
            if project.is_model_aware {
                layer.compact_at = theirs.compact_at;
            }
            if theirs.model.is_some() {
                (layer.model, layer.fallbacks) = (theirs.model, theirs.fallbacks);
            }
        }
        let tier = self.flag().map(named).transpose().map_err(|fault| format!("--{FLAG}: {fault}"))?;
        if let Some(only) = session_model.cloned().map(Link::Exact).or(tier.map(Link::Tier)) {
            (layer.model, layer.fallbacks) = (Some(only), None);
        }
        // The user named who may read this session, and it is not the classifier.
        if session_model.is_some() && layer.method == Some(Method::Classifier) {
            layer.method = Some(Method::Verified);
        }
        Ok(layer)
    }
}

impl Source {
    fn policy(&self) -> Result<&Policy, Invalid> {
        self.policy.as_ref().map_err(Clone::clone)
    }
}

/// The blocks in a folder's `settings.json`. Pi's own API merges project into global, and hides a broken file.
fn blocks(files: &dyn FileSystem, folder: &str) -> Vec<Source> {
    let path = files.join(folder, "settings.json");
    let broken = |fault: String| {
        vec![Source { policy: Err(format!("{path}: {fault}").into()), name: path.clone(), is_model_aware: false }]
    };
    // The file is Pi's, and Pi follows a link to it.
    let read = |_| files.read(&files.resolve(&path)?, 0, MOST_PI_SETTINGS_BYTES);
    let bytes = match files.inspect(&path).ok().flatten().map(read) {
        Some(Ok(bytes)) => bytes,
        Some(Err(error)) if error.kind() != ErrorKind::NotFound => return broken(error.to_string()),
        _ => return Vec::new(),
    };
    // A file that names neither block is none of our business, even when it is broken.
    let text = String::from_utf8_lossy(&bytes);
    if !text.contains(model_aware::BLOCK) && !text.contains(session_compaction::BLOCK) {
        return Vec::new();
    }
    let json: Value = match parse(&bytes) {
        Ok(json) => json,
        Err(fault) => return broken(fault),
    };
    let source = |key: &str, policy: Result<Policy, Invalid>| {
        let name = format!("{key} in {path}");
        let policy = policy.map_err(|invalid| Invalid { fault: format!("{name}: {invalid}"), ..invalid });
        Source { name, policy, is_model_aware: key == model_aware::BLOCK }
    };
    let first = json.get(model_aware::BLOCK).map(|block| source(model_aware::BLOCK, model_aware::read(block)));
    let second = json["extensionConfig"].get(session_compaction::BLOCK);
    let second = second.filter(|_| json["builtinExtensions"][session_compaction::BLOCK] != false);
    let second = second.map(|block| source("extensionConfig.sessionCompaction", session_compaction::read(block)));
    first.into_iter().chain(second).collect()
}
