//! Futures on JavaScript's event loop.
//!
//! Rust only ever runs inside `invoke` or `handle`, which the loader calls under its trap guard. That is why this
//! is not `wasm-bindgen-futures`: its microtasks enter the module unguarded, and a panic there ends the process.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use futures::channel::oneshot;
use futures::executor::{LocalPool, LocalSpawner};
use futures::task::{LocalFutureObj, LocalSpawn};
use pi_common::host::Task;
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use crate::js::{Js, args};

type Function = Rc<dyn Fn(&[Js]) -> Js>;

thread_local! {
    pub static HOST: RefCell<Js> = RefCell::default();
    static POOL: RefCell<LocalPool> = RefCell::default();
    static SPAWNER: LocalSpawner = POOL.with_borrow(LocalPool::spawner);
    static CALLBACKS: RefCell<BTreeMap<u32, Function>> = RefCell::default();
    static LAST_ID: Cell<u32> = const { Cell::new(0) };
}

/// The loader's object of Pi's modules and adapters.
pub fn host() -> Js {
    HOST.with_borrow(Js::clone)
}

pub fn spawn(task: Task<'static, ()>) {
    SPAWNER
        .with(|spawner| spawner.spawn_local_obj(LocalFutureObj::new(task)))
        .expect("the pool lives as long as we do");
}

/// Runs the tasks that can go on. When Pi calls back into a running task, that task's loop does it instead.
pub fn run_tasks() {
    SPAWNER.with(|_| ());
    POOL.with(|pool| pool.try_borrow_mut().map(|mut pool| pool.run_until_stalled()).ok());
}

/// A promise of a future's result.
pub fn promise(work: impl Future<Output = Result<Js, Js>> + 'static) -> Js {
    let deferred = host().call("deferred", args![]);
    let promise = deferred.at("promise");
    spawn(Box::pin(async move {
        match work.await {
            Ok(value) => deferred.call("resolve", &[value]),
            Err(error) => deferred.call("reject", &[error]),
        };
    }));
    promise
}

/// A future of a promise's result.
pub async fn settled(promise: Js) -> Result<Js, Js> {
    let (sender, receiver) = oneshot::channel();
    let sender = Cell::new(Some(sender));
    let callback = Callback::new(move |outcome| {
        let result = if outcome[0].is_true() { Ok(outcome[1].clone()) } else { Err(outcome[1].clone()) };
        sender.take().map(|sender| sender.send(result));
        Js::default()
    });
    host().call("watch", &[promise, callback.function()]);
    receiver.await.unwrap_or(Err(Js::default()))
}

/// A Rust closure that JavaScript can call while this value lives. Later calls give `undefined`.
pub struct Callback(u32);

impl Callback {
    pub fn new(function: impl Fn(&[Js]) -> Js + 'static) -> Self {
        let id = LAST_ID.get().wrapping_add(1);
        LAST_ID.set(id);
        CALLBACKS.with_borrow_mut(|callbacks| callbacks.insert(id, Rc::new(function)));
        Self(id)
    }

    pub fn function(&self) -> Js {
        host().call("callback", args![self.0])
    }
}

impl Drop for Callback {
    fn drop(&mut self) {
        CALLBACKS.with_borrow_mut(|callbacks| callbacks.remove(&self.0));
    }
}

#[wasm_bindgen]
pub fn invoke(id: u32, arguments: JsValue) -> JsValue {
    let function = CALLBACKS.with_borrow(|callbacks| callbacks.get(&id).cloned());
    let result = function.map(|function| function(&Js(arguments).each())).unwrap_or_default();
    run_tasks();
    result.0
}
