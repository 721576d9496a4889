//! The models that Pi is told about.

use std::time::Duration;

use serde_json::{Value, json};

use crate::Protocol;
use crate::json_text::{list, merge};

/// Pi reads the account from a Codex key, so that must look like a JWT.
pub(crate) const CODEX_KEY: &str =
    "e30.eyJodHRwczovL2FwaS5vcGVuYWkuY29tL2F1dGgiOnsiY2hhdGdwdF9hY2NvdW50X2lkIjoidGVzdCJ9fQ==.none";

/// The name of [`Model::llama`].
pub const LLAMA: &str = "llama/smol";

/// An entry of Pi's `models.json`, served by the scripted provider.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) name: String,
    pub(crate) fields: Value,
    pub(crate) is_built_in: bool,
    has_credentials: bool,
    pub(crate) habits: Habits,
}

/// Ways of some real servers, which Pi is not told about.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Habits {
    pub has_one_slot: bool,
    pub binds_thinking: bool,
    pub forgets_reasoning: bool,
    pub cache_lasts: Option<Duration>,
}

impl Model {
    /// A chat model named `provider/id`: a window of 200,000 tokens, 16,384 of output, free, without reasoning.
    pub fn new(name: &str) -> Self {
        let (_, id) = name.split_once('/').expect("a model is named provider/id");
        let fields = json!({"id": id, "contextWindow": 200_000, "maxTokens": 16_384, "input": ["text", "image"]});
        Self { name: name.to_owned(), fields, is_built_in: false, has_credentials: true, habits: Habits::default() }
    }

    /// A model of Pi's own catalog. All the models of its provider are then served here. What is set on it overrides
    /// the catalog, and only a window that is set is enforced.
    pub fn built_in(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            fields: json!({}),
            is_built_in: true,
            has_credentials: true,
            habits: Habits::default(),
        }
    }

    /// A classifier model. Answer it with [`Reply::classify`](crate::Reply::classify).
    pub fn classifier(name: &str) -> Self {
        let mut model = Self::new(name).with(json!({"type": "classifier", "api": "typesafe-system-one"}));
        model.fields.as_object_mut().expect("an object").remove("maxTokens");
        model
    }

    /// [`LLAMA`], the real model that `cargo xtask real-model` serves.
    pub fn llama() -> Self {
        Self::new(LLAMA).window(8_192).max_tokens(400).with(json!({"baseUrl": llama_url(), "input": ["text"]}))
    }

    /// The same model as the classifier `llama/judge`.
    pub fn llama_classifier() -> Self {
        Self::classifier("llama/judge").window(8_192).with(json!({"api": "llama-cpp-classify", "baseUrl": llama_url()}))
    }

    /// The context window, which the provider enforces.
    pub fn window(self, tokens: usize) -> Self {
        self.with(json!({"contextWindow": tokens}))
    }

    /// The most tokens in a reply.
    pub fn max_tokens(self, tokens: usize) -> Self {
        self.with(json!({"maxTokens": tokens}))
    }

    /// Supports the levels from `off` to `high`. For others, give a `thinkingLevelMap` to [`with`](Self::with).
    pub fn reasoning(self) -> Self {
        self.with(json!({"reasoning": true}))
    }

    /// Dollars for a million tokens.
    pub fn prices(self, input: f64, output: f64) -> Self {
        self.with(json!({"cost": {"input": input, "output": output, "cacheRead": 0, "cacheWrite": 0}}))
    }

    /// Dollars for a million tokens read from the cache and written to it. Call it after [`prices`](Self::prices).
    /// The provider then keeps a prompt cache for this model, as it does for every model of Pi's own catalog.
    pub fn cache_prices(self, read: f64, write: f64) -> Self {
        let model = self.with(json!({"cost": {"cacheRead": read, "cacheWrite": write}}));
        // Pi then marks the requests that it wants cached, as it does for Claude behind a gateway.
        if write > 0.0 { model.with(json!({"compat": {"cacheControlFormat": "anthropic"}})) } else { model }
    }

    /// The input, output, cache read and cache write prices of a request with more input than `tokens`.
    pub fn prices_above(self, tokens: usize, [input, output, read, write]: [f64; 4]) -> Self {
        let tier = json!({"inputTokensAbove": tokens, "input": input, "output": output, "cacheRead": read, "cacheWrite": write});
        self.with(json!({"cost": {"tiers": [tier]}}))
    }

    /// The cache's lifetime as the catalog declares it. Only [`cache_lasts`](Self::cache_lasts) and
    /// [`Provider::expire_cache`](crate::Provider::expire_cache) really end it.
    pub fn cache_seconds(self, seconds: f64) -> Self {
        self.with(json!({"promptCache": {"short": seconds}}))
    }

    /// The provider forgets a prompt that has not been used for this long.
    pub fn cache_lasts(mut self, lifetime: Duration) -> Self {
        self.habits.cache_lasts = Some(lifetime);
        self
    }

    /// It answers 429 while its provider is serving another request.
    pub fn one_slot(mut self) -> Self {
        self.habits.has_one_slot = true;
        self
    }

    /// On Anthropic's protocol it refuses a thinking block if a message before it has changed, as Claude 5.5 does,
    /// unless the request asks for such blocks to be dropped.
    pub fn binds_thinking(mut self) -> Self {
        self.habits.binds_thinking = true;
        self
    }

    /// A new user message removes the reasoning of the replies before it, so the cache misses from the first of them.
    pub fn forgets_reasoning(mut self) -> Self {
        self.habits.forgets_reasoning = true;
        self
    }

    /// Leaves the model's provider without a key, so give it a provider of its own.
    pub fn without_credentials(self) -> Self {
        Self { has_credentials: false, ..self }
    }

    /// Any other fields of a `models.json` entry.
    pub fn with(mut self, fields: Value) -> Self {
        merge(&mut self.fields, fields);
        self
    }

    pub(crate) fn always_thinks(&self) -> bool {
        self.fields["thinkingLevelMap"].get("off") == Some(&Value::Null)
            || Protocol::ALL.iter().any(|protocol| protocol.large() == self.name)
    }

    pub(crate) fn is_cached(&self) -> bool {
        self.is_built_in || self.fields["cost"]["cacheRead"].as_f64() > Some(0.0)
    }

    pub(crate) fn charges_cache_writes(&self) -> bool {
        self.fields["cost"]["cacheWrite"].as_f64() > Some(0.0)
    }
}

/// Pi's `models.json`. The first part of a request's path names its provider.
pub fn catalog(models: &[Model], url: &str, protocol: Protocol) -> Value {
    let mut providers = json!({});
    for model in models {
        let (name, id) = model.name.split_once('/').expect("a model is named provider/id");
        let provider = &mut providers[name];
        provider["baseUrl"] = format!("{url}/{name}/v1").into();
        if model.has_credentials {
            let is_codex = if model.is_built_in { name == "openai-codex" } else { protocol.is_codex() };
            provider["apiKey"] = if is_codex { CODEX_KEY.into() } else { format!("key-of-{name}").into() };
        }
        if name == "anthropic" {
            // Pi turns them on by the real address.
            provider["compat"] = json!({"supportsMessageThreads": true});
        }
        if model.is_built_in {
            provider["modelOverrides"][id] = model.fields.clone();
        } else {
            provider["api"] = protocol.api().into();
            provider["models"] = [list(&provider["models"]), std::slice::from_ref(&model.fields)].concat().into();
        }
    }
    json!({"providers": providers})
}

fn llama_url() -> String {
    std::env::var("FERROPI_LLAMA_URL").expect("run this test with `cargo xtask real-model`") + "/v1"
}
