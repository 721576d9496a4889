//! Gives `session_recall` the project's session files.

use std::cell::Cell;
use std::io;
use std::rc::Rc;

use checkpoint::recall::across::{Files, LastHits, Project};
use checkpoint::recall::{Answer, Params};
use pi_common::host::{Context, FileKind, FileSystem, Pi, Signal};

/// The longest that a search holds up Pi.
const SLICE_MS: f64 = 8.0;

struct SessionFiles<'a> {
    pi: &'a dyn Pi,
    files: Rc<dyn FileSystem>,
    signal: Option<&'a dyn Signal>,
    next_pause: Cell<f64>,
}

pub async fn answer(
    pi: &dyn Pi,
    ctx: &dyn Context,
    signal: Option<&dyn Signal>,
    params: &Params,
    budget: usize,
    last_hits: &mut LastHits,
) -> Result<Answer, String> {
    let own = ctx.session_file().ok_or("Pi was started with --no-session, so it has no folder of sessions")?;
    let folder = own.rfind(['/', '\\']).map_or(".", |end| &own[..=end]);
    let names = pi.tree().list(folder).map_err(|error| format!("the folder of sessions cannot be read: {error}"))?;
    let files = SessionFiles { pi, files: pi.files(), signal, next_pause: Cell::new(pi.clock() + SLICE_MS) };
    // Subagents' sessions lie in folders below. Their requests are a model's, and their results are in the parent.
    let sessions = names.iter().filter(|(name, kind)| *kind != FileKind::Folder && name.ends_with(".jsonl"));
    let mut paths: Vec<_> = sessions.map(|(name, _)| files.files.join(folder, name)).collect();
    paths.sort_unstable_by(|a, b| b.cmp(a));
    let (session_id, cwd, provider) =
        (&ctx.session_id(), &ctx.cwd(), &ctx.model().ok_or("no model is chosen")?.provider);
    let project = Project { paths, session_id, cwd, provider, now: pi.now() };
    let answer = project.answer(&files, params, budget, last_hits).await;
    if files.is_aborted() {
        return Err("the search was stopped".into());
    }
    if ctx.model().is_none_or(|model| model.provider != *provider) {
        return Err("the model changed during the search; ask again".into());
    }
    answer.map_err(|error| error.to_string())
}

impl SessionFiles<'_> {
    fn is_aborted(&self) -> bool {
        self.signal.is_some_and(|signal| signal.is_aborted())
    }
}

impl Files for SessionFiles<'_> {
    /// Wasm memory never shrinks, and an entry is masked in one go.
    const LONGEST_LINE: usize = 4 << 20;

    async fn read(&self, path: &str, offset: u64, most: usize) -> io::Result<Vec<u8>> {
        self.pause().await;
        if self.is_aborted() { Err(io::ErrorKind::Interrupted.into()) } else { self.files.read(path, offset, most) }
    }

    async fn pause(&self) {
        if self.pi.clock() > self.next_pause.get() {
            self.pi.pause().await;
            self.next_pause.set(self.pi.clock() + SLICE_MS);
        }
    }
}
