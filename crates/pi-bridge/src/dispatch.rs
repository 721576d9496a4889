//! Calls from Pi, passed on to the extension.

use std::cell::OnceCell;
use std::rc::Rc;

use pi_common::host::{Context, Extension, Foreign, Part, Subject, ToolCall};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use crate::context::JsContext;
use crate::js::{Js, args};
use crate::paint::Painter;
use crate::pi::JsPi;
use crate::runtime::{HOST, host, promise, run_tasks};

thread_local! {
    static EXTENSION: OnceCell<Rc<dyn Extension>> = const { OnceCell::new() };
}

/// Makes the module's extension.
pub fn start<E: Extension>(host_object: JsValue, register: bool) {
    HOST.set(Js(host_object));
    // A panic's message can quote the session, so only its place is told.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        host().call("log", args![format!("ferropi: internal error at {place}")]);
    }));
    let extension = EXTENSION.with(|cell| cell.get_or_init(|| Rc::new(E::new(Rc::new(JsPi::new())))).clone());
    if register {
        extension.register();
    }
}

/// `call` has the fields of the loader's `Call` type.
#[wasm_bindgen]
pub fn handle(kind: &str, name: String, call: JsValue) -> JsValue {
    let extension = EXTENSION.with(|cell| cell.get().cloned()).expect("the loader starts the module first");
    let call = Js(call);
    let input = call.at("input");
    let ctx = call.at("ctx");
    let context = |ctx: Js| Rc::new(JsContext(ctx)) as Rc<dyn Context>;
    let draw = |part| {
        let (expanded, partial) = (call.at("expanded").is_true(), call.at("isPartial").is_true());
        let width = call.at("width").whole().unwrap_or_default() as usize;
        let subject = Subject { part, name: name.clone(), data: input.clone().data(), expanded, partial, width };
        Painter { theme: call.at("theme"), width, input: Js::default() }.paint(extension.draw(&subject))
    };
    let result = match kind {
        "event" => promise(async move { Ok(extension.event(name, input.data(), context(ctx)).await.as_ref().into()) }),
        "command" => promise(async move {
            extension.command(name, input.string(), context(ctx)).await;
            Ok(Js::default())
        }),
        "complete" => promise(async move {
            let found = extension.complete(name, input.string(), ctx.clone().present().map(context)).await;
            let session_is_gone = !ctx.is_absent() && ctx.at("cwd").is_absent();
            Ok(Js::of(&(!found.is_empty() && !session_is_gone).then_some(found)))
        }),
        "tool" => promise(async move {
            let (signal, update) = (call.at("signal").signal(), call.at("onUpdate"));
            let update = Rc::new(move |partial| _ = update.apply(&Js::default(), args![partial]));
            Ok(extension.tool(ToolCall { name, arguments: input.data(), signal, update }, context(ctx)).await.into())
        }),
        "call" => draw(Part::Call),
        "result" => draw(Part::Result),
        _ => draw(Part::Entry),
    };
    run_tasks();
    result.0
}
