//! Values that stay on Pi's side: data, abort signals and exceptions.

use std::any::Any;
use std::pin::pin;
use std::rc::Rc;

pub use futures::future::LocalBoxFuture as Task;
use futures::future::{Either, select};
use pi_session::Entry;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A value that stays on Pi's side. Only the parts that are asked for are copied.
pub type Data = Rc<dyn Foreign>;

/// The ways to read a [`Data`]. Reading what is not there gives null.
pub trait Foreign: Any {
    /// A property.
    fn get(&self, key: &str) -> Data;
    /// The items of a list; none of anything else.
    fn items(&self) -> Vec<Data>;
    /// A shallow copy with one property set.
    fn with(&self, key: &str, value: Data) -> Data;
    /// The string, if it is one.
    fn text(&self) -> Option<String>;
    /// A deep copy.
    fn json(&self) -> Value;
    /// The value as a session entry.
    fn entry(&self) -> Entry;
    /// The value as an abort signal.
    fn signal(&self) -> Option<Rc<dyn Signal>>;
}

impl dyn Foreign {
    /// A deep copy as a type of ours, if it has that shape.
    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_value(self.json()).ok()
    }

    /// Whether a property is this string.
    pub fn has(&self, key: &str, text: &str) -> bool {
        self.get(key).text().as_deref() == Some(text)
    }
}

/// Plain JSON stands in for Pi's values where there is no Pi.
impl Foreign for Value {
    fn get(&self, key: &str) -> Data {
        Rc::new(self[key].clone())
    }

    fn items(&self) -> Vec<Data> {
        self.as_array().into_iter().flatten().map(|item| Rc::new(item.clone()) as Data).collect()
    }

    fn with(&self, key: &str, value: Data) -> Data {
        let mut copy = self.as_object().cloned().unwrap_or_default();
        copy.insert(key.into(), value.json());
        Rc::new(Value::Object(copy))
    }

    fn text(&self) -> Option<String> {
        self.as_str().map(Into::into)
    }

    fn json(&self) -> Value {
        self.clone()
    }

    fn entry(&self) -> Entry {
        Entry::deserialize(self).unwrap_or_default()
    }

    fn signal(&self) -> Option<Rc<dyn Signal>> {
        None
    }
}

/// An abort signal.
pub trait Signal {
    /// Whether it has fired.
    fn is_aborted(&self) -> bool;
    /// Ends when it fires.
    fn aborted(&self) -> Task<'static, ()>;
    /// Fires it, if it is our own.
    fn abort(&self);
    /// The signal as a request option.
    fn data(&self) -> Data;
}

/// The signal fired.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Aborted;

/// Awaits `work`, but returns at once when the signal fires. A result that comes after that is dropped.
pub async fn unless_aborted<T>(signal: &dyn Signal, work: impl Future<Output = T>) -> Result<T, Aborted> {
    if signal.is_aborted() {
        return Err(Aborted);
    }
    match select(signal.aborted(), pin!(work)).await {
        Either::Right((result, _)) if !signal.is_aborted() => Ok(result),
        _ => Err(Aborted),
    }
}

/// An exception from Pi. Its text is left behind, since it may quote a provider or the session.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Thrown {
    /// Its own plain `status` property.
    pub status: Option<u16>,
    /// Its own plain `code` property.
    pub code: Option<String>,
}
