//! Commands that look like a test, a build or a lint, and those that only look or ask.

/// What a command looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    BuildOrLint,
    Tests,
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
/// Programs that run a command somewhere else, after any number of words of their own.
#[rustfmt::skip]
const CARRIERS: &[&str] = &[
    "docker", "docker-compose", "podman", "kubectl", "ssh", "nix", "nix-shell", "devbox", "devcontainer", "vagrant",
    "wsl", "conda", "micromamba", "mise",
];
/// With one of these, a name is of a package or a container and not of what is run.
const OTHER_VERBS: &[&str] =
    &["install", "uninstall", "add", "remove", "rm", "i", "view", "list", "ls", "show", "logs", "get", "stop", "pull"];
#[rustfmt::skip]
const WORDS: &[(Check, &[&str])] = &[
    (Check::Tests, &[
        "test", "tests", "pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "ctest", "tox", "nextest",
        "cypress", "bats", "spec", "e2e", "verify", "pester", "pest", "gotestsum", "karma",
    ]),
    (Check::BuildOrLint, &[
        "build", "compile", "tsc", "tsgo", "typecheck", "mypy", "pyright", "gcc", "g++", "clang", "javac", "rustc",
        "ninja", "xcodebuild", "msbuild", "assemble", "check", "lint", "eslint", "clippy", "ruff", "flake8", "pylint",
        "biome", "rubocop", "vet", "shellcheck", "black",
    ]),
];
/// Programs that build, whatever else they are told.
const BUILDERS: &[&str] = &["make", "mvn", "mvnw", "gradle", "gradlew"];

impl Check {
    pub fn of(program: &str, arguments: &[&str]) -> Option<Self> {
        let is_operand = |it: &&str| !it.starts_with('-') || matches!(*it, "--test" | "--build" | "--check");
        let operands = || arguments.iter().copied().filter(is_operand);
        let is_builder = BUILDERS.contains(&program);
        let listed = |word: &str| WORDS.iter().find(|(_, words)| words.contains(&word)).map(|(check, _)| *check);
        let named = |word: &str| word.split(['/', '\\', ':', '-', '_', '.']).find_map(listed);
        // After a word that names a check, such a verb is a filter, as in `cargo test add`.
        let verbs = if named(program).is_some() { &["install"] } else { OTHER_VERBS };
        let has_other_verb = operands().take(2).take_while(|it| listed(it).is_none()).any(|it| verbs.contains(&it));
        if is_plain(program) || is_probe(program, arguments) || program == "git" || (has_other_verb && !is_builder) {
            return None;
        }
        // The first word that names a kind decides: `cargo test build_works` builds nothing for its own sake.
        let by_argument = || match CARRIERS.contains(&program) {
            true => {
                let words = operands().flat_map(str::split_whitespace);
                let mut words = words.take_while(|word| *word == "cd" || *word == "test" || !is_plain(word));
                words.find_map(|word| listed(word.split(':').next()?))
            }
            false => {
                let may_name =
                    |it: &&str| !it.contains(' ') && (INTERPRETERS.contains(&program) || !it.contains(['/', '.']));
                operands().take(3).filter(may_name).find_map(named)
            }
        };
        let check = named(program).or_else(by_argument).or(is_builder.then_some(Self::BuildOrLint))?;
        Some(if arguments.contains(&"--no-run") { Self::BuildOrLint } else { check })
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
    let lists_tests = matches!((program, arguments), ("vitest" | "tox", ["list", ..]) | (_, ["nextest", "list", ..]));
    PROBES.contains(&program)
        || lists_tests
        || is_inline
        || asks_version
        || arguments.iter().any(|it| PROBE_FLAGS.contains(it))
}
