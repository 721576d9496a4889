//! The scripted provider: every model of a test, on one loopback port.

mod http;
mod reply;
mod request;

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

pub use reply::{Gate, Reply, SUMMARY};
use request::End;
pub use request::{Message, Request, count_tokens};

use crate::Model;
use crate::journal::Journal;

pub type Script = Box<dyn FnMut(&Request) -> Reply + Send>;

/// Answers by a script, refuses what exceeds a model's window, and keeps every request.
pub struct Provider {
    address: SocketAddr,
    stage: Arc<Mutex<Stage>>,
    requests: Journal<Arc<Request>>,
}

struct Stage {
    script: Script,
    windows: HashMap<String, usize>,
    counts: HashMap<String, usize>,
    requests: Journal<Arc<Request>>,
    script_panicked: bool,
    is_closed: bool,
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

    pub(crate) fn start(models: &[Model], script: Script) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port on loopback");
        let address = listener.local_addr().expect("a bound socket");
        let window = |model: &Model| Some((model.name.clone(), model.fields["contextWindow"].as_u64()? as usize));
        let stage = Stage {
            script,
            windows: models.iter().filter_map(window).collect(),
            counts: HashMap::new(),
            requests: Journal::default(),
            script_panicked: false,
            is_closed: false,
        };
        let provider = Self { address, requests: stage.requests.clone(), stage: Arc::new(Mutex::new(stage)) };
        let stage = provider.stage.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !lock(&stage).is_closed) {
                let stage = stage.clone();
                thread::spawn(move || serve(&stream, &stage));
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

impl Stage {
    fn take(&mut self, mut request: Request) -> (Arc<Request>, Reply) {
        let count = self.counts.entry(request.model.clone()).or_default();
        request.index = std::mem::replace(count, *count + 1);
        request.overflowed = self.windows.get(&request.model).is_some_and(|&window| request.tokens > window);
        let request = Arc::new(request);
        self.requests.push(request.clone());
        let reply = if request.overflowed { Reply::overflow() } else { self.play(&request) };
        (request, reply)
    }

    /// A failed assertion in the script is on another thread, so it fails its test when the provider is dropped.
    fn play(&mut self, request: &Request) -> Reply {
        catch_unwind(AssertUnwindSafe(|| (self.script)(request))).unwrap_or_else(|_| {
            self.script_panicked = true;
            Reply::error(400, "The script panicked.")
        })
    }
}

fn serve(stream: &TcpStream, stage: &Mutex<Stage>) -> io::Result<()> {
    let request = http::read(stream)?;
    let (request, reply) = lock(stage).take(request);
    let hung_up = http::answer(stream, &request, &reply).is_err_and(|error| error.kind() != ErrorKind::TimedOut);
    request.end.get_or_init(|| if hung_up { End::Abandoned } else { End::Answered });
    Ok(())
}

fn lock(stage: &Mutex<Stage>) -> MutexGuard<'_, Stage> {
    stage.lock().unwrap_or_else(PoisonError::into_inner)
}
