//! Coding sessions of any size, the same for the same seed.
//!
//! A user asks for one change after another, in several languages, and now and then sets a rule or corrects one.
//! The agent searches, reads, edits, writes through the shell, and runs tests that sometimes fail.
//!
//! ```
//! use testkit::generate::{self, Recipe};
//!
//! let session = generate::session(7, 100_000);
//! assert!(session.file("/project").contains(generate::RULES[0]));
//! let chatty = Recipe { steps_per_request: 1, ..Recipe::new(7, 100_000) }.session();
//! ```

mod stack;
mod words;

use fastrand::Rng;
use serde_json::json;

use self::stack::{STACKS, Stack};
pub use self::words::RULES;
use crate::Draft;

/// A session of about `bytes` bytes as a file. Its context holds a token for every six or seven of them.
pub fn session(seed: u64, bytes: usize) -> Draft {
    Recipe::new(seed, bytes).session()
}

/// The text of a source file of about `bytes` bytes, for a tool to read in a live run.
pub fn source(seed: u64, bytes: usize) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = String::new();
    while text.len() < bytes {
        text += &STACKS[0].function(&mut rng);
    }
    text
}

/// What a generated session is like.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// Decides all the rest, the programming language too.
    pub seed: u64,
    /// The session ends with the first finished request past this size.
    pub bytes: usize,
    /// Pieces of work for each user message, on average. Each is one to three tool calls.
    pub steps_per_request: usize,
    /// The share of test runs that fail. About half of those are never fixed.
    pub failure_rate: f64,
}

impl Recipe {
    /// Ordinary work.
    pub fn new(seed: u64, bytes: usize) -> Self {
        Self { seed, bytes, steps_per_request: 8, failure_rate: 0.3 }
    }

    /// Writes the session. Its first user messages hold the [`RULES`], one each.
    pub fn session(self) -> Draft {
        let stack = &STACKS[self.seed as usize % STACKS.len()];
        let mut author = Author { recipe: self, stack, rng: Rng::with_seed(self.seed), draft: Draft::default() };
        let (mut bytes, mut request) = (0, 0);
        while bytes < self.bytes {
            let start = author.draft.lines.len();
            author.request(request);
            bytes += author.draft.lines[start..].iter().map(|line| line.to_string().len() + 1).sum::<usize>();
            request += 1;
        }
        author.draft
    }
}

struct Author {
    recipe: Recipe,
    stack: &'static Stack,
    rng: Rng,
    draft: Draft,
}

/// What one request is about.
struct Task {
    module: String,
    path: String,
    function: String,
}

impl Author {
    fn request(&mut self, number: usize) {
        let module = words::module(&mut self.rng);
        let task = Task { path: self.stack.path(&module), function: self.stack.name(&mut self.rng), module };
        let mut text = task.fill(words::pick(&mut self.rng, &words::REQUESTS), &mut self.rng);
        if let Some(rule) = RULES.get(number) {
            text = format!("{text} {rule}");
        } else if self.rng.usize(..6) == 0 {
            text = task.fill(words::pick(&mut self.rng, &words::CORRECTIONS), &mut self.rng);
        }
        self.draft.user(&text);
        self.read(&task);
        for _ in 1..self.rng.usize(1..2 * self.recipe.steps_per_request.max(1)) {
            match self.rng.usize(..12) {
                0..=1 => self.search(&task),
                2..=4 => self.read(&task),
                5..=7 => self.edit(&task),
                8 => self.create(&task),
                _ => self.test(&task),
            }
        }
        let report = task.fill(words::pick(&mut self.rng, &words::REPORTS), &mut self.rng);
        self.draft.assistant(&report);
    }

    fn search(&mut self, task: &Task) {
        let hit = |_| {
            let path = self.stack.path(&words::module(&mut self.rng));
            format!("{path}:{}:    {}({})\n", self.rng.usize(5..400), task.function, words::noun(&mut self.rng))
        };
        let hits: String = (0..8).map(hit).collect();
        self.draft.bash(&format!("rg -n {} .", task.function), &hits, 0);
    }

    fn read(&mut self, task: &Task) {
        let other = self.stack.path(&words::module(&mut self.rng));
        let path = if self.rng.bool() { &task.path } else { &other };
        let text: String = (0..self.rng.usize(4..30)).map(|_| self.stack.function(&mut self.rng)).collect();
        self.draft.read(path, &text);
    }

    fn edit(&mut self, task: &Task) {
        let (old, new) = (self.stack.function(&mut self.rng), self.stack.function(&mut self.rng));
        let path = &task.path;
        let fails = self.rng.usize(..10) == 0;
        let output = match fails {
            true => format!("Could not find the exact text in {path}. The old text must match exactly."),
            false => format!("Successfully replaced 1 block(s) in {path}."),
        };
        self.draft.tool("edit", json!({"path": path, "edits": [{"oldText": old, "newText": new}]}), &output, fails);
        // The agent says why it makes the change, in the reply that holds the call.
        let reason = task.fill(words::pick(&mut self.rng, &words::REASONS), &mut self.rng);
        let reply = self.draft.lines.len() - 2;
        let content = self.draft.lines[reply]["message"]["content"].as_array_mut().expect("a list of blocks");
        content.insert(0, json!({"type": "text", "text": reason}));
    }

    fn create(&mut self, task: &Task) {
        let module = &task.module;
        let text = self.stack.function(&mut self.rng);
        match self.rng.usize(..3) {
            0 => self.draft.write(&self.stack.path(&format!("{module}_checks")), &text),
            1 => self.draft.bash(&format!("cat > docs/{module}.md <<'EOF'\n# {module}\n\n{text}EOF"), "", 0),
            _ => self.draft.bash(&format!("sed -i 's/retries = 3/retries = 5/' config/{module}.toml"), "", 0),
        };
    }

    fn test(&mut self, task: &Task) {
        let command = task.fill(self.stack.test_command, &mut self.rng);
        let passing = |_| self.stack.passed.replace("{name}", &self.stack.name(&mut self.rng));
        let passed: String = (0..40).map(passing).collect();
        if self.rng.f64() < self.recipe.failure_rate {
            let failure = task.fill(self.stack.failure, &mut self.rng);
            self.draft.bash(&command, &format!("{passed}{failure}"), 1);
            if self.rng.bool() {
                return;
            }
            self.edit(task);
        }
        self.draft.bash(&command, &format!("{passed}{}", self.stack.success), 0);
    }
}

impl Task {
    fn fill(&self, template: &str, rng: &mut Rng) -> String {
        let text = template.replace("{module}", &self.module).replace("{path}", &self.path);
        let text = text.replace("{name}", &self.function).replace("{noun}", words::noun(rng));
        text.replace("{n}", &rng.usize(10..900).to_string())
    }
}
