//! JavaScript values as pi-common's data, signals and exceptions.

use std::any::Any;
use std::rc::Rc;

use js_sys::{Object, Reflect};
use pi_common::host::{Data, Foreign, Signal, Task, Thrown};
use pi_session::Entry;
use serde_json::Value;
use wasm_bindgen::JsCast;

use crate::js::{Js, args};
use crate::runtime::{host, settled};

impl Js {
    pub async fn call_async(&self, method: &str, arguments: &[Js]) -> Result<Js, Js> {
        settled(self.try_call(method, arguments)?).await
    }

    pub fn data(self) -> Data {
        Rc::new(self)
    }

    pub fn thrown(self) -> Thrown {
        let own = |key: &str| host().call("ownValue", args![self.clone(), key]);
        Thrown { status: own("status").read(), code: own("code").text() }
    }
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
