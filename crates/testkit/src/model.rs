//! The models that Pi is told about.

use serde_json::{Value, json};

use crate::json_text::merge;

/// The name of [`Model::llama`].
pub const LLAMA: &str = "llama/smol";

/// An entry of Pi's `models.json`, served by the scripted provider.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) name: String,
    pub(crate) fields: Value,
    has_credentials: bool,
}

impl Model {
    /// A chat model named `provider/id`: a window of 200,000 tokens, 16,384 of output, free, without reasoning.
    pub fn new(name: &str) -> Self {
        let (_, id) = name.split_once('/').expect("a model is named provider/id");
        let fields = json!({"id": id, "contextWindow": 200_000, "maxTokens": 16_384, "input": ["text", "image"]});
        Self { name: name.to_owned(), fields, has_credentials: true }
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
        self.with(json!({"cost": {"cacheRead": read, "cacheWrite": write}}))
    }

    /// The input, output, cache read and cache write prices of a request with more input than `tokens`.
    pub fn prices_above(self, tokens: usize, [input, output, read, write]: [f64; 4]) -> Self {
        let tier = json!({"inputTokensAbove": tokens, "input": input, "output": output, "cacheRead": read, "cacheWrite": write});
        self.with(json!({"cost": {"tiers": [tier]}}))
    }

    /// The cache's lifetime as the catalog declares it. Only [`Provider::expire_cache`](crate::Provider::expire_cache)
    /// really ends it.
    pub fn cache_seconds(self, seconds: f64) -> Self {
        self.with(json!({"promptCache": {"short": seconds}}))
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
}

/// Pi's `models.json`. The first part of a request's path names its provider.
pub fn catalog(models: &[Model], url: &str) -> Value {
    let mut providers = json!({});
    for model in models {
        let name = model.name.split('/').next().unwrap_or_default();
        let provider = &mut providers[name];
        if provider.is_null() {
            *provider = json!({"baseUrl": format!("{url}/{name}/v1"), "api": "openai-completions", "models": []});
        }
        if model.has_credentials {
            provider["apiKey"] = format!("key-of-{name}").into();
        }
        provider["models"].as_array_mut().expect("a list").push(model.fields.clone());
    }
    json!({"providers": providers})
}

fn llama_url() -> String {
    std::env::var("FERROPI_LLAMA_URL").expect("run this test with `cargo xtask real-model`") + "/v1"
}
