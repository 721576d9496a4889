//! Pi's model registry.

use std::rc::Rc;

use async_trait::async_trait;
use pi_common::host::{Catalog, Data, Foreign, NativeSummary, Observer, Thrown};
use pi_common::models::{Kind, Level, Model};

use crate::js::{Js, args};
use crate::runtime::{Callback, host, promise};

pub struct JsCatalog(pub Js);

pub fn model(model: &Js) -> Model {
    let price = |key| model.at("cost").at(key).0.as_f64().unwrap_or_default();
    let lifetime_ms =
        model.at("promptCache").present().map(|_| host().at("ai").call("getPromptCacheTtlMs", args![model.clone()]));
    Model {
        kind: model.at("type").read().unwrap_or_default(),
        provider: model.at("provider").string(),
        id: model.at("id").string(),
        name: model.at("name").string(),
        api: model.at("api").string(),
        base_url: model.at("baseUrl").string(),
        context_window: model.at("contextWindow").whole(),
        max_tokens: model.at("maxTokens").whole(),
        input_price: price("input"),
        output_price: price("output"),
        cache_read_price: price("cacheRead"),
        cache_write_price: price("cacheWrite"),
        higher_rates: model.at("cost").at("tiers").each().iter().filter_map(Js::read).collect(),
        cache_seconds: lifetime_ms.and_then(|lifetime| lifetime.0.as_f64()).map(|milliseconds| milliseconds / 1e3),
        takes_images: model.at("input").call("includes", args!["image"]).is_true(),
        drops_stale_thinking: model.at("compat").at("supportsMidConvoEffort").is_true(),
    }
}

/// `Retry-After` holds seconds or a date.
fn retry_after_ms(headers: &Js) -> Option<f64> {
    let exact = headers.at("retry-after-ms").text().and_then(|text| text.parse().ok());
    let standard = headers.at("retry-after").text().map(|text| match text.parse::<f64>() {
        Ok(seconds) => seconds * 1e3,
        Err(_) => js_sys::Date::parse(&text) - js_sys::Date::now(),
    });
    exact.or(standard).filter(|delay| delay.is_finite()).map(|delay| delay.max(0.0))
}

impl JsCatalog {
    fn lookup(&self, kind: Kind, provider: &str, id: &str) -> Js {
        match kind {
            Kind::Chat => self.0.call("find", args![provider, id]),
            Kind::Classifier => self.0.call("findOfType", args!["classifier", provider, id]),
        }
    }

    fn original(&self, model: &Model) -> Js {
        self.lookup(model.kind, &model.provider, &model.id)
    }
}

#[async_trait(?Send)]
impl Catalog for JsCatalog {
    fn find(&self, kind: Kind, provider: &str, id: &str) -> Option<Model> {
        self.lookup(kind, provider, id).present().as_ref().map(model)
    }

    async fn available(&self, kind: Kind) -> Vec<Model> {
        let models = match kind {
            Kind::Chat => self.0.call("getAvailable", args![]),
            Kind::Classifier => self.0.call_async("getAvailableOfType", args!["classifier"]).await.unwrap_or_default(),
        };
        models.each().iter().map(model).collect()
    }

    fn has_credentials(&self, model: &Model) -> bool {
        self.0.call("hasConfiguredAuth", &[self.original(model)]).is_true()
    }

    fn own_host(&self, model: &Model) -> Option<String> {
        let is_built_in =
            host().at("ai").call("getProviders", args![]).call("includes", args![model.provider.as_str()]);
        host().call("hostOf", args![model.base_url.as_str()]).text().filter(|_| !is_built_in.is_true())
    }

    fn is_using_login(&self, model: &Model) -> bool {
        self.0.call("isUsingOAuth", &[self.original(model)]).is_true()
    }

    fn levels(&self, model: &Model) -> Vec<Level> {
        let levels = host().at("ai").call("getSupportedThinkingLevels", &[self.original(model)]);
        levels.each().iter().filter_map(Js::read).collect()
    }

    fn clamp(&self, model: &Model, level: Level) -> Level {
        host().at("ai").call("clampThinkingLevel", args![self.original(model), level.name()]).read().unwrap_or_default()
    }

    async fn send(
        &self,
        model: &Model,
        context: Data,
        options: Data,
        observer: Rc<dyn Observer>,
    ) -> Result<Data, Thrown> {
        let (asked, told) = (observer.clone(), observer.clone());
        let payload = Callback::new(move |built| asked.payload(built[0].clone().data()).as_ref().into());
        let responded = Callback::new(move |response| {
            told.responded(
                response[0].at("status").read().unwrap_or_default(),
                retry_after_ms(&response[0].at("headers")),
            );
            Js::default()
        });
        let progressed = Callback::new(move |piece| {
            observer.progressed(&piece[0].clone().data(), piece[1].is_true());
            Js::default()
        });
        let options = options
            .with("onPayload", host().call("payloadGate", &[payload.function()]).data())
            .with("onResponse", responded.function().data());
        let request = args![self.original(model), &context, &options];
        let sent = match model.kind {
            Kind::Classifier => self.0.call_async("classify", request).await,
            Kind::Chat => {
                let stream = self.0.try_call("streamSimple", request).map_err(Js::thrown)?;
                host().call_async("follow", &[stream, progressed.function()]).await
            }
        };
        sent.map(Js::data).map_err(Js::thrown)
    }

    fn release_session(&self, id: &str) {
        host().at("ai").call("cleanupSessionResources", args![id]);
    }

    async fn summarise(&self, job: NativeSummary<'_>) -> Result<Data, Thrown> {
        let preparation = Js::from(job.preparation);
        for (set, files) in [("read", job.read_files), ("edited", job.modified_files)] {
            let set = preparation.at("fileOps").at(set);
            for file in files {
                set.call("add", args![file.as_str()]);
            }
        }
        let send = Callback::new(move |request| {
            let reply = (job.send)(request[0].clone().data(), request[1].clone().data());
            promise(async { reply.await.as_ref().map(Js::from).ok_or_else(Js::default) })
        });
        let level = (job.level != Level::Default).then(|| job.level.name());
        let arguments =
            args![preparation, self.original(job.model), job.instructions, &job.signal.data(), level, send.function()];
        host().call_async("summarise", arguments).await.map(Js::data).map_err(Js::thrown)
    }
}
