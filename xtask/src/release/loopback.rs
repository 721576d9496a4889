//! An empty npm registry on this machine, which knows no other registry.

use std::net::{SocketAddr, TcpStream};

use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use super::registry::Registry;
use crate::server::{Server, free_address};
use crate::toolchain;
use crate::workspace::Workspace;

const VERDACCIO: &str = "6.10.4";

/// Stopped and deleted on drop.
pub struct Loopback {
    _server: Server,
    address: SocketAddr,
    folder: TempDir,
}

impl Loopback {
    pub fn start(ws: &Workspace) -> Result<Self> {
        let program = toolchain::npm_package(&ws.sh, "verdaccio", VERDACCIO)?.join("verdaccio/bin/verdaccio");
        let folder = tempfile::tempdir()?;
        let address = free_address()?;
        let config = folder.path().join("config.yaml");
        let settings = json!({
            "storage": "storage", "listen": address.to_string(), "web": {"enable": false},
            "packages": {"**": {"access": "$all", "publish": "$all"}},
            "log": {"type": "stdout", "level": "fatal"},
        });
        ws.write_json(&config, &settings)?;
        // npm will not publish without a token, though this registry asks for none.
        ws.sh.write_file(folder.path().join("npmrc"), format!("//{address}/:_authToken=none\n"))?;
        let command = ws.sh.cmd("node").arg("--no-warnings").arg(program).arg("--config").arg(config);
        let server = Server::start("verdaccio", command, || TcpStream::connect(address).is_ok())?;
        Ok(Self { _server: server, address, folder })
    }

    /// A client that has none of the user's npm settings or tokens.
    pub fn registry<'a>(&self, ws: &'a Workspace) -> Result<Registry<'a>> {
        let mut registry = Registry::new(ws, Some(&format!("http://{}/", self.address)))?;
        registry.set("userconfig", &self.folder.path().join("npmrc").to_string_lossy());
        registry.set("noproxy", "127.0.0.1");
        Ok(registry)
    }
}
