//! The scripted provider: every model of a test, on one loopback port.

mod cache;
mod reply;
mod request;
mod server;
mod stage;
mod turn;
mod wire;

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub use reply::{Gate, Reply, SUMMARY};
pub use request::{Message, Request, count_tokens};
pub use stage::Script;
use stage::{Stage, lock};

use crate::Model;
use crate::journal::Journal;

/// Answers by a script, refuses what the real service would, and keeps every request.
pub struct Provider {
    address: SocketAddr,
    stage: Arc<Mutex<Stage>>,
    requests: Journal<Arc<Request>>,
}

impl Provider {
    /// Every request so far, in order.
    pub fn requests(&self) -> Vec<Arc<Request>> {
        self.requests.since(0)
    }

    /// The requests to the model `provider/id`.
    pub fn requests_to(&self, model: &str) -> Vec<Arc<Request>> {
        self.requests().into_iter().filter(|request| request.model == model).collect()
    }

    /// The newest request.
    pub fn last(&self) -> Arc<Request> {
        self.requests().pop().expect("the provider got no request")
    }

    /// The first request that matches, whether it has arrived already or is still to come.
    pub fn wait_for(&self, mut matches: impl FnMut(&Request) -> bool) -> Arc<Request> {
        self.requests.follow(0).find(|request| matches(request)).unwrap_or_else(|| {
            let models: Vec<_> = self.requests().iter().map(|request| request.model.clone()).collect();
            panic!("the awaited request never came; the provider got {models:?}")
        })
    }

    /// Replaces the script.
    pub fn script(&self, script: impl FnMut(&Request) -> Reply + Send + 'static) {
        lock(&self.stage).script = Box::new(script);
    }

    /// Empties the prompt cache, as a long pause would.
    pub fn expire_cache(&self) {
        lock(&self.stage).cache = cache::Cache::default();
    }

    /// Fails if a request was one that the real service would have refused.
    #[track_caller]
    pub fn assert_none_refused(&self) {
        for request in self.requests() {
            assert_eq!(request.refusal, None, "{} on {:?}", request.model, request.protocol);
        }
    }

    pub(crate) fn start(models: &[Model], script: Script) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port on loopback");
        let address = listener.local_addr().expect("a bound socket");
        let stage = Stage::new(models, script);
        let provider = Self { address, requests: stage.requests.clone(), stage: Arc::new(Mutex::new(stage)) };
        let stage = provider.stage.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !lock(&stage).is_closed) {
                let stage = stage.clone();
                thread::spawn(move || server::serve(stream, &stage));
            }
        });
        provider
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        lock(&self.stage).is_closed = true;
        // Wakes the listening thread, so that it ends.
        let _ = TcpStream::connect(self.address);
        assert!(thread::panicking() || !lock(&self.stage).script_panicked, "the provider's script panicked");
    }
}
