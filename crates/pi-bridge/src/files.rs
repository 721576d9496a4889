//! node:fs, through the loader's adapter.

use std::io::{Error, ErrorKind, Result};

use js_sys::Uint8Array;
use pi_common::settings::{FileSystem, Stat};
use wasm_bindgen::JsCast;

use crate::js::{Js, args};

pub struct NodeFiles(pub Js);

impl NodeFiles {
    fn call(&self, method: &str, arguments: &[Js]) -> Result<Js> {
        self.0.try_call(method, arguments).map_err(|error| {
            let kind = match error.at("code").string().as_str() {
                "EEXIST" => ErrorKind::AlreadyExists,
                "ENOENT" => ErrorKind::NotFound,
                "EACCES" | "EPERM" => ErrorKind::PermissionDenied,
                _ => ErrorKind::Other,
            };
            Error::new(kind, error.at("message").string())
        })
    }
}

impl FileSystem for NodeFiles {
    fn join(&self, folder: &str, name: &str) -> String {
        self.0.call("join", args![folder, name]).string()
    }

    fn inspect(&self, path: &str) -> Result<Option<Stat>> {
        Ok(self.call("inspect", args![path])?.read())
    }

    fn read(&self, path: &str, offset: u64, most: usize) -> Result<Vec<u8>> {
        Ok(self.call("read", args![path, offset as f64, most])?.0.unchecked_into::<Uint8Array>().to_vec())
    }

    fn resolve(&self, path: &str) -> Result<String> {
        Ok(self.call("resolve", args![path])?.string())
    }

    fn make_folder(&self, path: &str) -> Result<()> {
        self.call("makeFolder", args![path]).map(drop)
    }

    fn create(&self, path: &str) -> Result<Stat> {
        self.call("create", args![path])?.read().ok_or_else(|| ErrorKind::InvalidData.into())
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.call("write", args![path, Js(Uint8Array::from(bytes).into())]).map(drop)
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.call("rename", args![from, to]).map(drop)
    }

    fn link(&self, from: &str, to: &str) -> Result<()> {
        self.call("link", args![from, to]).map(drop)
    }

    fn remove(&self, path: &str) -> Result<()> {
        self.call("remove", args![path]).map(drop)
    }

    fn sync_folder(&self, path: &str) -> Result<()> {
        self.call("syncFolder", args![path]).map(drop)
    }

    fn uuid(&self) -> String {
        self.0.call("uuid", args![]).string()
    }
}
