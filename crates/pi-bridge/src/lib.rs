//! `pi-common`'s traits on the real Pi. The only crate that knows JavaScript; it holds no product rule.
//!
//! Its other half is the npm package in `packages/pi-common`, which loads the module and survives its traps.
//! An extension crate needs one line:
//!
//! ```text
//! #[cfg(target_family = "wasm")]
//! pi_bridge::export!(MyExtension);
//! ```

mod catalog;
mod context;
mod dispatch;
mod files;
mod foreign;
mod js;
mod paint;
mod pi;
mod runtime;

#[doc(hidden)]
pub use {dispatch::start, wasm_bindgen};

/// Makes a [`pi_common::host::Extension`] the extension of this wasm module.
#[macro_export]
macro_rules! export {
    ($extension:ty) => {
        /// Called once for each instance of the module: by the loader, and with `register` by the build.
        #[$crate::wasm_bindgen::prelude::wasm_bindgen(wasm_bindgen = $crate::wasm_bindgen)]
        pub fn start(host: $crate::wasm_bindgen::JsValue, register: bool) {
            $crate::start::<$extension>(host, register);
        }
    };
}
