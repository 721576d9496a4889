//! Pi's model registry, and whether a selection can be used as chosen.

use std::rc::Rc;

use async_trait::async_trait;

use super::address::is_private;
use super::model::{Kind, Level, Model, Selection, Unusable};
use crate::foreign::{Data, Signal, Task, Thrown};

/// Pi's model registry, which also dispatches and authenticates requests.
#[async_trait(?Send)]
pub trait Catalog {
    /// A model by its exact names, with or without credentials.
    fn find(&self, kind: Kind, provider: &str, id: &str) -> Option<Model>;
    /// The models that have credentials.
    async fn available(&self, kind: Kind) -> Vec<Model>;
    /// Whether credentials are configured for a model.
    fn has_credentials(&self, model: &Model) -> bool;
    /// The host of a model whose provider the user or an extension has added.
    fn own_host(&self, model: &Model) -> Option<String>;
    /// Whether a model is reached through a login, and not by a key.
    fn is_using_login(&self, model: &Model) -> bool;
    /// Whether a model has no price, and a provider of the user's own on a loopback or private address. It may still
    /// be a gateway, so this must never grant it anything.
    fn is_local(&self, model: &Model) -> bool {
        !model.is_priced() && self.own_host(model).is_some_and(|host| is_private(&host))
    }
    /// The reasoning levels that a chat model advertises.
    fn levels(&self, model: &Model) -> Vec<Level>;
    /// The nearest level that a chat model advertises.
    fn clamp(&self, model: &Model, level: Level) -> Level;
    /// Sends one request to a chat model or a classifier. Extensions go through `request::Request`.
    async fn send(
        &self,
        model: &Model,
        context: Data,
        options: Data,
        observer: Rc<dyn Observer>,
    ) -> Result<Data, Thrown>;
    /// Closes the sockets that Pi keeps open for a session id.
    fn release_session(&self, id: &str);
    /// Runs Pi's own summariser, which sends its requests through `job.send`.
    async fn summarise(&self, job: NativeSummary<'_>) -> Result<Data, Thrown>;
}

/// Sends a request, given its context and options, and gives the reply unless it is unusable.
pub type SendRequest = Rc<dyn Fn(Data, Data) -> Task<'static, Option<Data>>>;

/// The arguments of Pi's `compact()`.
pub struct NativeSummary<'a> {
    /// From the `session_before_compact` event.
    pub preparation: &'a Data,
    /// Files to list as read, beside those that Pi found.
    pub read_files: &'a [String],
    /// Files to list as modified, beside those that Pi found.
    pub modified_files: &'a [String],
    /// Who writes the summary.
    pub model: &'a Model,
    /// How hard it thinks.
    pub level: Level,
    /// The user's focus.
    pub instructions: Option<&'a str>,
    /// Fires on cancellation.
    pub signal: &'a dyn Signal,
    /// Checks and sends each request.
    pub send: SendRequest,
}

/// Watches one request on its way.
pub trait Observer {
    /// The body to send for the one that Pi built, if any may go.
    fn payload(&self, built: Data) -> Option<Data>;
    /// An HTTP response began.
    fn responded(&self, status: u16, retry_after_ms: Option<f64>);
    /// A piece of text, of thinking or of a tool call came. A keep-alive is none.
    fn progressed(&self, piece: &Data, is_text: bool);
}

impl Selection {
    /// The physical model of these names, with or without credentials.
    pub fn find(&self, catalog: &dyn Catalog, kind: Kind) -> Result<Model, Unusable> {
        let model = catalog.find(kind, &self.provider, &self.model).ok_or(Unusable::Unknown)?;
        if model.is_virtual() { Err(Unusable::Virtual) } else { Ok(model) }
    }

    /// The levels that a user may choose for this chat model.
    pub fn levels(&self, catalog: &dyn Catalog) -> Result<Vec<Level>, Unusable> {
        Ok([Level::Default].into_iter().chain(catalog.levels(&self.find(catalog, Kind::Chat)?)).collect())
    }

    /// The model, if a request to it can be made as selected. Never another model or another level.
    pub fn resolve(&self, catalog: &dyn Catalog, kind: Kind) -> Result<Model, Unusable> {
        let model = self.find(catalog, kind)?;
        if self.level() != Level::Default && !catalog.levels(&model).contains(&self.level()) {
            return Err(Unusable::UnsupportedReasoning);
        }
        if catalog.has_credentials(&model) { Ok(model) } else { Err(Unusable::NoCredentials) }
    }
}

/// The models that a user may choose: physical, and with credentials.
pub async fn choosable(catalog: &dyn Catalog, kind: Kind) -> Vec<Model> {
    let mut models = catalog.available(kind).await;
    models.retain(|model| !model.is_virtual());
    models
}
