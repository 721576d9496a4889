//! Everything that is decided before Pi starts.

use std::fs::{self, File};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::home::{self, Home};
use crate::json_text::{merge, parse};
use crate::provider::Script;
use crate::rig::RIG;
use crate::{Draft, Model, Pi, Protocol, Provider, Reply, Request, Terminal, model, patience};

/// A Pi that has not started. End with [`start`](Self::start), [`print`](Self::print) or
/// [`terminal`](Self::terminal).
#[must_use]
pub struct Setup {
    /// Its folders exist already, for what the methods cannot make, such as a symlink.
    pub home: Home,
    packages: Vec<String>,
    models: Vec<Model>,
    protocol: Protocol,
    conversation: String,
    settings: Value,
    script: Script,
    has_probe: bool,
}

/// What a run without a UI left behind.
pub struct Printed {
    /// Whether Pi exited with 0.
    pub success: bool,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    /// The lines of the session file, after its header.
    pub entries: Vec<Value>,
    /// The requests.
    pub provider: Provider,
    /// The files.
    pub home: Home,
}

impl Pi {
    /// A Pi with these of our packages, by their crates' names.
    pub fn with(packages: &[&str]) -> Setup {
        Setup::new(packages)
    }

    /// A Pi with none of our packages.
    pub fn stock() -> Setup {
        Setup::new(&[])
    }
}

impl Setup {
    /// Adds a model, or replaces the one of that name.
    pub fn model(mut self, model: Model) -> Self {
        self.models.retain(|other| other.name != model.name);
        self.models.push(model);
        self
    }

    /// Has every mock model speak this protocol, and adds Pi's own provider for it, with [`Protocol::large`] and
    /// [`Protocol::small`].
    pub fn on(self, protocol: Protocol) -> Self {
        let transport = if protocol == Protocol::Codex { "sse" } else { "auto" };
        Self { protocol, ..self }.model(Model::built_in(protocol.large())).settings(json!({"transport": transport}))
    }

    /// A Claude or a Codex login is the only credential, and [`Protocol::large`] holds the conversation.
    pub fn only_login(mut self, protocol: Protocol) -> Self {
        let (provider, access) = match protocol.is_codex() {
            true => ("openai-codex", model::CODEX_KEY),
            false => ("anthropic", "sk-ant-oat01-scripted"),
        };
        let login = json!({provider: {"type": "oauth", "access": access, "refresh": "unused", "expires": 4e12}});
        self.models.clear();
        self.on(protocol).conversation(protocol.large()).agent_file("auth.json", login)
    }

    /// The model `provider/id` holds the conversation, in place of `mock/chat`.
    pub fn conversation(self, model: &str) -> Self {
        Self { conversation: model.to_owned(), ..self }
    }

    /// How the models answer. It is called for one request at a time, so it must not block: see [`Reply::held`].
    pub fn script(self, script: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        Self { script: Box::new(script), ..self }
    }

    /// Merged into Pi's global `settings.json`.
    pub fn settings(mut self, settings: Value) -> Self {
        merge(&mut self.settings, settings);
        self
    }

    /// Text or JSON in the agent folder.
    pub fn agent_file(self, path: &str, content: impl ToString) -> Self {
        self.home.write_agent(path, content);
        self
    }

    /// Text or JSON in the project.
    pub fn project_file(self, path: &str, content: impl ToString) -> Self {
        self.home.write_project(path, content);
        self
    }

    /// Resumes this session.
    pub fn session(self, draft: &Draft) -> Self {
        home::write(&self.home.session(), draft.file(&self.home.project.to_string_lossy()));
        self
    }

    /// Resumes a copy of this session file, moved to the scratch project.
    pub fn session_file(self, path: &Path) -> Self {
        let bytes = fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii_start();
        let (header, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').unwrap_or(bytes.len()));
        let mut header = parse(header).unwrap_or_else(|error| panic!("{}: no header: {error}", path.display()));
        header["cwd"] = json!(self.home.project);
        home::write(&self.home.session(), [header.to_string().as_bytes(), rest].concat());
        self
    }

    /// One more extension, from its TypeScript source. It loads before the packages.
    pub fn extension(self, source: &str) -> Self {
        let path = self.home.root.join(format!("extension-{}.ts", self.home.args.len()));
        home::write(&path, source);
        self.args(&["-e", &path.to_string_lossy()])
    }

    /// One of the example extensions that come with Pi, such as `todo.ts` or `plan-mode`.
    pub fn example(self, name: &str) -> Self {
        let examples = "../../node_modules/@earendil-works/pi-coding-agent/examples/extensions";
        self.args(&["-e", &format!("{}/{examples}/{name}", env!("CARGO_MANIFEST_DIR"))])
    }

    /// More arguments for `pi`, such as `--approve` to trust the project.
    pub fn args(mut self, args: &[&str]) -> Self {
        self.home.args.extend(args.iter().map(|&arg| arg.to_owned()));
        self
    }

    /// An environment variable for Pi.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.home.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Leaves out the small extension behind [`Pi::eval`], for timing a start.
    pub fn without_probe(self) -> Self {
        Self { has_probe: false, ..self }
    }

    /// Starts Pi in RPC mode, and waits until it answers.
    pub fn start(self) -> Pi {
        let setup = if self.has_probe { self.own_extension("probe.ts") } else { self };
        let (home, provider) = setup.finish();
        Pi::launch(home, provider)
    }

    /// Runs `pi --print` on these prompts or commands, and waits for it to exit. For the stream of events, add
    /// `.args(&["--mode", "json"])`.
    pub fn print(self, prompts: &[&str]) -> Printed {
        let (home, provider) = self.finish();
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| home.root.join(name));
        let create = |path| File::create(path).expect("a writable folder");
        let mut command = home.pi(&home.session());
        command.arg("--print").args(prompts).stdin(Stdio::null()).stdout(create(&stdout)).stderr(create(&stderr));
        let mut child = command.spawn().expect("Pi starts");
        let start = Instant::now();
        while child.try_wait().is_ok_and(|status| status.is_none()) && start.elapsed() < patience() {
            std::thread::sleep(Duration::from_millis(10));
        }
        let _ = child.kill();
        let success = child.wait().is_ok_and(|status| status.success());
        let read = |path: &Path| fs::read_to_string(path).unwrap_or_default();
        assert!(start.elapsed() < patience(), "`pi --print` did not exit\n{}", read(&stderr));
        let entries = read(&home.session()).lines().skip(1).filter_map(|line| parse(line.as_bytes()).ok()).collect();
        Printed { success, stdout: read(&stdout), stderr: read(&stderr), entries, provider, home }
    }

    /// Starts Pi's terminal UI in tmux, and waits until it takes input.
    pub fn terminal(self, columns: u16, rows: u16) -> Terminal {
        let (home, provider) = self.own_extension("ready.ts").finish();
        Terminal::launch(home, provider, columns, rows)
    }

    fn new(packages: &[&str]) -> Self {
        Self {
            home: Home::new(),
            packages: packages.iter().map(|&name| name.to_owned()).collect(),
            models: vec![Model::new("mock/chat"), Model::new("mock/cheap")],
            protocol: Protocol::default(),
            conversation: "mock/chat".into(),
            settings: json!({"retry": {"enabled": false}, "quietStartup": true}),
            script: Box::new(Reply::usual),
            has_probe: true,
        }
    }

    /// Always from the same path, where Pi finds it compiled already.
    fn own_extension(self, file: &str) -> Self {
        self.args(&["-e", &format!("{}/src/{file}", env!("CARGO_MANIFEST_DIR"))])
    }

    fn finish(mut self) -> (Home, Provider) {
        // A release is tried on older Pis too.
        if RIG.agent.is_some() && self.models.iter().any(|model| model.fields["type"] == "classifier") {
            self = self.own_extension("classifiers.ts");
        }
        self.settings["packages"] = self.install();
        let provider = Provider::start(&self.models, self.script);
        self.home.write_agent("models.json", model::catalog(&self.models, &provider.url(), self.protocol));
        self.home.write_agent("settings.json", &self.settings);
        self.home.args.extend(["--model".into(), self.conversation]);
        (self.home, provider)
    }

    /// The `packages` of Pi's settings.
    fn install(&self) -> Value {
        match &RIG.agent {
            Some(installed) if !self.packages.is_empty() => {
                home::copy_folder(installed, &self.home.agent);
                let settings = self.home.read_agent("settings.json").expect("`pi install` writes the settings");
                parse(settings.as_bytes()).expect("Pi writes JSON")["packages"].take()
            }
            _ => self.packages.iter().map(|name| json!(RIG.package(name))).collect(),
        }
    }
}
