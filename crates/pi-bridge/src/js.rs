//! JavaScript values, read and called by name. No exception crosses a wasm frame from here.

use std::cell::RefCell;
use std::collections::HashMap;

use js_sys::{Array, Function, JSON, Reflect};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use wasm_bindgen::{JsCast, JsValue};

const MOST_NAMES: usize = 512;

#[derive(Clone, Default)]
pub struct Js(pub JsValue);

/// The arguments of a call, each converted.
macro_rules! args {
    ($($argument:expr),*) => { &[$($crate::js::Js::from($argument)),*] };
}
pub(crate) use args;

impl Js {
    pub fn of(value: &impl Serialize) -> Self {
        Self(serde_json::to_string(value).ok().and_then(|json| JSON::parse(&json).ok()).unwrap_or_default())
    }

    pub fn list(items: &[Js]) -> Self {
        Self(items.iter().map(|item| &item.0).collect::<Array>().into())
    }

    pub fn at(&self, key: &str) -> Self {
        if self.is_absent() { Self::default() } else { Self(Reflect::get(&self.0, &name(key)).unwrap_or_default()) }
    }

    pub fn each(&self) -> Vec<Js> {
        self.0.dyn_ref::<Array>().map(|list| list.iter().map(Js).collect()).unwrap_or_default()
    }

    pub fn try_call(&self, method: &str, arguments: &[Js]) -> Result<Js, Js> {
        self.at(method).apply(self, arguments)
    }

    /// Calls a method. An exception, as from a session that is gone, gives `undefined`.
    pub fn call(&self, method: &str, arguments: &[Js]) -> Js {
        self.try_call(method, arguments).unwrap_or_default()
    }

    pub fn apply(&self, this: &Js, arguments: &[Js]) -> Result<Js, Js> {
        Reflect::apply(self.0.unchecked_ref::<Function>(), &this.0, Js::list(arguments).0.unchecked_ref())
            .map(Js)
            .map_err(Js)
    }

    pub fn is_absent(&self) -> bool {
        self.0.is_null_or_undefined()
    }

    pub fn present(self) -> Option<Js> {
        (!self.is_absent()).then_some(self)
    }

    pub fn is_true(&self) -> bool {
        self.0.is_truthy()
    }

    pub fn string(&self) -> String {
        self.0.as_string().unwrap_or_default()
    }

    pub fn whole(&self) -> Option<u64> {
        self.0.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|number| number as u64)
    }

    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_value(serde_wasm_bindgen::from_value(self.0.clone()).ok()?).ok()
    }
}

/// A property's name as a JavaScript string. Making one costs more than the look-up, and our code uses few.
fn name(key: &str) -> JsValue {
    thread_local!(static NAMES: RefCell<HashMap<Box<str>, JsValue>> = RefCell::default());
    NAMES.with_borrow_mut(|names| match names.get(key) {
        Some(name) => name.clone(),
        None if names.len() < MOST_NAMES => names.entry(key.into()).or_insert(key.into()).clone(),
        None => key.into(),
    })
}

impl From<Value> for Js {
    fn from(value: Value) -> Self {
        Js::of(&value)
    }
}

impl<T: Into<Js>> From<Option<T>> for Js {
    fn from(value: Option<T>) -> Self {
        value.map(Into::into).unwrap_or_default()
    }
}

macro_rules! from_primitive {
    ($($type:ty),*) => { $(impl From<$type> for Js { fn from(value: $type) -> Self { Js(value.into()) } })* };
}
from_primitive!(&str, String, bool, f64, u32, usize);
