//! A server on loopback that lives as long as a task needs it.

use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

const PATIENCE: Duration = Duration::from_secs(120);

/// Stopped on drop.
pub struct Server(Child);

pub fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?)
}

impl Server {
    pub fn start(name: &str, command: impl Into<Command>, is_ready: impl Fn() -> bool) -> Result<Self> {
        let mut server = Self(command.into().stdout(Stdio::null()).spawn()?);
        let start = Instant::now();
        while !is_ready() {
            ensure!(server.0.try_wait()?.is_none() && start.elapsed() < PATIENCE, "{name} did not start");
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
