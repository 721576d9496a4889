//! node:fs, through the loader's adapter.

use std::io::{Error, ErrorKind, Result};

use js_sys::{Int32Array, Uint8Array};
use pi_common::host::{Batch, Tree};
use pi_common::settings::{FileKind, FileSystem, Stat};
use wasm_bindgen::JsCast;

use crate::js::{Js, args};

pub struct NodeFiles(pub Js);

impl NodeFiles {
    fn call(&self, method: &str, arguments: &[Js]) -> Result<Js> {
        self.0.try_call(method, arguments).map_err(io_error)
    }
}

pub fn io_error(error: Js) -> Error {
    let kind = match error.at("code").string().as_str() {
        "EEXIST" => ErrorKind::AlreadyExists,
        "ENOENT" => ErrorKind::NotFound,
        "EACCES" | "EPERM" => ErrorKind::PermissionDenied,
        "ENOTSUP" | "EOPNOTSUPP" | "ENOSYS" => ErrorKind::Unsupported,
        _ => ErrorKind::Other,
    };
    Error::new(kind, error.at("message").string())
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

impl Tree for NodeFiles {
    fn list(&self, folder: &str) -> Result<Vec<(String, FileKind)>> {
        let entry = |entry: &str| {
            let (kind, name) = entry.split_once('/')?;
            let kind = match kind {
                "file" => FileKind::File,
                "folder" => FileKind::Folder,
                "symlink" => FileKind::Symlink,
                _ => FileKind::Other,
            };
            Some((name.into(), kind))
        };
        Ok(self.call("list", args![folder])?.string().split('\0').filter_map(entry).collect())
    }

    fn read(&self, paths: &[String], most: usize) -> Batch {
        let Ok(batch) = self.call("readMany", args![paths.join("\0"), most]) else {
            return Batch { bytes: Vec::new(), sizes: vec![-1] };
        };
        Batch {
            bytes: batch.at("bytes").0.unchecked_into::<Uint8Array>().to_vec(),
            sizes: batch.at("sizes").0.unchecked_into::<Int32Array>().to_vec(),
        }
    }
}
