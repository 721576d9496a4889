//! Commands whose success proves something: tests, builds, lints, and shipping.

bitflags::bitflags! {
    /// What a command proves by succeeding.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Proves: u8 {
        const TESTS = 1;
        const BUILD = 1 << 1;
        const LINT = 1 << 2;
        const DEPLOY = 1 << 3;
        const PUBLISH = 1 << 4;
        const PUSH = 1 << 5;
        const STATIC = Self::BUILD.bits() | Self::LINT.bits();
        const QUALITY = Self::TESTS.bits() | Self::STATIC.bits();
    }
}

#[rustfmt::skip]
const PLAIN: &[&str] = &[
    "ls", "cat", "echo", "printf", "grep", "egrep", "rg", "find", "fd", "head", "tail", "sed", "awk", "wc", "sort",
    "uniq", "cut", "tr", "diff", "test", "[", "[[", "which", "command", "type", "cd", "pwd", "mkdir", "rm", "mv", "cp",
    "touch", "chmod", "tee", "stat", "file", "tree", "du", "jq", "nl", "sleep", "true", "export", "set", "for", "done",
    "fi", "ps", "pgrep", "xargs", "cmp", "ln", "tar", "unzip", "dir", "del", "findstr", "test-path", "}", "mktemp",
    "trap", "lsof", "date", "",
];
/// How PowerShell's own plain commands start and end.
const PLAIN_STARTS: &[&str] = &["get-", "write-", "out-", "select-", "format-"];
const PLAIN_ENDS: &[&str] = &["-item", "-content", "-object"];
/// Programs that ask about something, whatever that is called.
const PROBES: &[&str] = &["curl", "wget", "gh", "glab", "ping", "nc", "kill", "pkill", "killall", "open", "man"];
/// With these a program only describes itself or what it would do.
const PROBE_FLAGS: &[&str] = &["--version", "--help", "-h", "--list", "--listTests", "--collect-only", "--dry-run"];
/// Programs that are named after the script that they run.
const INTERPRETERS: &[&str] = &["python", "python3", "node", "bash", "sh", "tsx", "bun", "deno", "ruby", "pwsh"];
/// Flags whose value sets how a check runs, and not what it covers.
const SETTINGS: &[&str] = &["--tb", "-n", "-j", "--reporter", "--timeout", "-timeout", "--color", "--format", "-count"];
/// Flags that select a part without naming it.
const SELECTORS: &[&str] = &["--lib", "--doc", "--lf", "--last-failed", "-short", "--changed"];
#[rustfmt::skip]
const WORDS: &[(Proves, &[&str])] = &[
    (Proves::TESTS, &[
        "test", "tests", "pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "ctest", "tox", "nextest",
        "cypress", "bats", "spec", "e2e", "verify", "pester", "pest", "gotestsum", "karma",
    ]),
    (Proves::BUILD, &[
        "build", "compile", "tsc", "tsgo", "typecheck", "mypy", "pyright", "gcc", "g++", "clang", "javac", "rustc",
        "ninja", "xcodebuild", "msbuild", "assemble",
    ]),
    (Proves::LINT, &["lint", "eslint", "clippy", "ruff", "flake8", "pylint", "biome", "rubocop", "vet", "shellcheck"]),
    (Proves::STATIC, &["check"]),
    (Proves::DEPLOY, &["deploy"]),
    (Proves::PUBLISH, &["publish"]),
];

/// One run of a check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub proves: Proves,
    pub folder: String,
    /// Such as `cargo test`.
    pub name: String,
    /// The words that narrow it to a part.
    scope: Vec<String>,
}

impl Check {
    pub fn of(folder: &str, program: &str, arguments: &[&str]) -> Option<Self> {
        let (proves, named_by) = kind(program, arguments)?;
        let (name, rest) = match named_by {
            Some(at) if INTERPRETERS.contains(&program) => (arguments[at].to_owned(), &arguments[at + 1..]),
            Some(at) => (format!("{program} {}", arguments[at]), &arguments[at + 1..]),
            None => (program.to_owned(), arguments),
        };
        let narrows = |&at: &usize| {
            let (flag, value) = rest[at].split_once('=').unwrap_or((if at > 0 { rest[at - 1] } else { "" }, rest[at]));
            let is_operand = !value.starts_with('-') && value.contains(char::is_alphabetic) && value != "run";
            SELECTORS.contains(&value) || (is_operand && !SETTINGS.contains(&flag))
        };
        let scope = (0..rest.len()).filter(narrows).map(|at| rest[at].to_owned()).collect();
        Some(Self { proves, folder: folder.to_owned(), name, scope })
    }

    /// Whether running this runs all of `other` too.
    pub fn covers(&self, other: &Self) -> bool {
        (self.proves, &self.name, &self.folder) == (other.proves, &other.name, &other.folder)
            && self.scope.iter().all(|word| other.scope.contains(word))
    }
}

/// Whether a program only looks or arranges, whatever its arguments are called.
pub fn is_plain(program: &str) -> bool {
    PLAIN.contains(&program)
        || PLAIN_STARTS.iter().any(|start| program.starts_with(start))
        || PLAIN_ENDS.iter().any(|end| program.ends_with(end))
}

/// Whether a command only asks something, so that any exit code is an answer.
pub fn is_probe(program: &str, arguments: &[&str]) -> bool {
    let is_inline =
        INTERPRETERS.contains(&program) && arguments.first().is_none_or(|it| ["-", "-c", "-e"].contains(it));
    let asks_version = matches!(arguments, ["-V" | "version"]) || (arguments == ["-v"] && program != "pytest");
    PROBES.contains(&program) || is_inline || asks_version || arguments.iter().any(|it| PROBE_FLAGS.contains(it))
}

/// What a command proves, and which argument says so, if not the program.
fn kind(program: &str, arguments: &[&str]) -> Option<(Proves, Option<usize>)> {
    let is_operand = |it: &str| !it.contains(' ') && (!it.starts_with('-') || matches!(it, "--test" | "--build"));
    let operands = || (0..arguments.len()).filter(|&at| is_operand(arguments[at]));
    let verb = |verbs: &[&str]| operands().take(2).find(|&at| verbs.contains(&arguments[at]));
    let by_verb = |verbs: &[&str], proves| verb(verbs).map(|at| (proves, Some(at)));
    match program {
        _ if is_plain(program) || is_probe(program, arguments) => return None,
        "git" => return by_verb(&["push"], Proves::PUSH).filter(|_| verb(&["stash"]).is_none()),
        "helm" | "kubectl" | "terraform" => return by_verb(&["apply", "install", "upgrade"], Proves::DEPLOY),
        "docker" => return by_verb(&["push"], Proves::PUBLISH).or(by_verb(&["build"], Proves::BUILD)),
        "twine" => return by_verb(&["upload"], Proves::PUBLISH),
        "dotnet" if verb(&["publish"]).is_some() => return by_verb(&["publish"], Proves::BUILD),
        // These run the tests on their way.
        "mvn" | "mvnw" | "gradle" | "gradlew" if let Some(at) = verb(&["package", "install", "build", "check"]) => {
            let skips = arguments.iter().any(|it| *it == "-x" || it.starts_with("-D") && it.contains("skip"));
            return Some((if skips { Proves::BUILD } else { Proves::BUILD | Proves::TESTS }, Some(at)));
        }
        _ if verb(&["install", "add", "i", "view", "list", "ls", "show"]).is_some() && program != "make" => {
            return None;
        }
        _ => {}
    }
    let named = |word: &str| {
        let mut parts = word.split(['/', '\\', ':', '-', '_', '.']);
        parts.find_map(|part| WORDS.iter().find(|(_, words)| words.contains(&part))).map(|(proves, _)| *proves)
    };
    // The first word that names a kind decides: `cargo test build_works` builds nothing for its own sake.
    let may_name = |&at: &usize| INTERPRETERS.contains(&program) || !arguments[at].contains(['/', '.']);
    let by_argument = || operands().take(3).filter(may_name).find_map(|at| Some((named(arguments[at])?, Some(at))));
    let found = named(program).map(|proves| (proves, None)).or_else(by_argument);
    let (proves, at) = found.or((program == "make").then_some((Proves::BUILD, None)))?;
    Some((if arguments.contains(&"--no-run") { Proves::BUILD } else { proves }, at))
}
