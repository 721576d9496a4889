//! An empty npm registry on this machine, which knows no other registry.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use tempfile::TempDir;

use super::registry::Registry;
use crate::toolchain;
use crate::workspace::Workspace;

const VERDACCIO: &str = "6.10.4";
const PATIENCE: Duration = Duration::from_secs(120);

/// Stopped and deleted on drop.
pub struct Loopback {
    server: Child,
    address: SocketAddr,
    folder: TempDir,
}

impl Loopback {
    pub fn start(ws: &Workspace) -> Result<Self> {
        let program = toolchain::npm_package(&ws.sh, "verdaccio", VERDACCIO)?.join("verdaccio/bin/verdaccio");
        let folder = tempfile::tempdir()?;
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let config = folder.path().join("config.yaml");
        let settings = json!({
            "storage": "storage", "listen": address.to_string(), "web": {"enable": false},
            "packages": {"**": {"access": "$all", "publish": "$all"}},
            "log": {"type": "stdout", "level": "fatal"},
        });
        ws.write_json(&config, &settings)?;
        // npm will not publish without a token, though this registry asks for none.
        ws.sh.write_file(folder.path().join("npmrc"), format!("//{address}/:_authToken=none\n"))?;
        let mut command =
            Command::from(ws.sh.cmd("node").arg("--no-warnings").arg(program).arg("--config").arg(config));
        let mut loopback = Self { server: command.stdout(Stdio::null()).spawn()?, address, folder };
        let start = Instant::now();
        while TcpStream::connect(address).is_err() {
            ensure!(loopback.server.try_wait()?.is_none() && start.elapsed() < PATIENCE, "verdaccio did not start");
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(loopback)
    }

    /// A client that has none of the user's npm settings or tokens.
    pub fn registry<'a>(&self, ws: &'a Workspace) -> Result<Registry<'a>> {
        let mut registry = Registry::new(ws, Some(&format!("http://{}/", self.address)))?;
        registry.set("userconfig", &self.folder.path().join("npmrc").to_string_lossy());
        registry.set("noproxy", "127.0.0.1");
        Ok(registry)
    }
}

impl Drop for Loopback {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
