//! JavaScript values, read and called by name. No exception crosses a wasm frame from here.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use js_sys::{Array, Function, JSON, Object, Reflect};
use pi_common::host::{Data, Foreign, Signal, Task, Thrown};
use pi_session::Entry;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use wasm_bindgen::{JsCast, JsValue};

use crate::runtime::{host, settled};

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

    pub async fn call_async(&self, method: &str, arguments: &[Js]) -> Result<Js, Js> {
        settled(self.try_call(method, arguments)?).await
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
        serde_json::from_value(self.json()).ok()
    }

    pub fn data(self) -> Data {
        Rc::new(self)
    }

    pub fn thrown(self) -> Thrown {
        let own = |key: &str| host().call("ownValue", args![self.clone(), key]);
        Thrown { status: own("status").read(), code: own("code").text() }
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

impl Foreign for Js {
    fn get(&self, key: &str) -> Data {
        self.at(key).data()
    }

    fn items(&self) -> Vec<Data> {
        self.each().into_iter().map(Js::data).collect()
    }

    fn with(&self, key: &str, value: Data) -> Data {
        let copy = Object::assign(&Object::new(), self.0.unchecked_ref());
        let _ = Reflect::set(&copy, &key.into(), &Js::from(&value).0);
        Js(copy.into()).data()
    }

    fn text(&self) -> Option<String> {
        self.0.as_string()
    }

    fn json(&self) -> Value {
        serde_wasm_bindgen::from_value(self.0.clone()).unwrap_or_default()
    }

    fn entry(&self) -> Entry {
        serde_wasm_bindgen::from_value(self.0.clone()).unwrap_or_default()
    }

    fn signal(&self) -> Option<Rc<dyn Signal>> {
        Some(Rc::new(JsSignal { signal: self.clone().present()?, controller: Js::default() }))
    }
}

pub struct JsSignal {
    pub signal: Js,
    pub controller: Js,
}

impl Signal for JsSignal {
    fn is_aborted(&self) -> bool {
        self.signal.at("aborted").is_true()
    }

    fn aborted(&self) -> Task<'static, ()> {
        let promise = host().call("whenAborted", args![self.signal.clone()]);
        Box::pin(async { _ = settled(promise).await })
    }

    fn abort(&self) {
        self.controller.call("abort", args![]);
    }

    fn data(&self) -> Data {
        self.signal.clone().data()
    }
}

impl Drop for JsSignal {
    fn drop(&mut self) {
        if !self.controller.is_absent() {
            host().call("disown", args![self.controller.clone()]);
        }
    }
}

impl From<&Data> for Js {
    fn from(data: &Data) -> Self {
        (&**data as &dyn Any).downcast_ref().cloned().unwrap_or_else(|| Js::of(&data.json()))
    }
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
