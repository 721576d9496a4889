//! What a command proves by succeeding, as a set of bits.

pub const TESTS: u8 = 1;
pub const BUILD: u8 = 2;
pub const LINT: u8 = 4;
pub const DEPLOY: u8 = 8;
pub const PUBLISH: u8 = 16;
pub const PUSH: u8 = 32;
/// It runs a program that we do not know, and so might prove anything.
pub const UNKNOWN: u8 = 64;
pub const CHECKS: u8 = TESTS | BUILD | LINT;

#[rustfmt::skip]
const PLAIN: &[&str] = &[
    "ls", "cat", "echo", "printf", "grep", "egrep", "rg", "find", "fd", "head", "tail", "sed", "awk", "wc", "sort",
    "uniq", "cut", "tr", "diff", "test", "[", "[[", "which", "command", "type", "cd", "pwd", "mkdir", "rm", "mv", "cp",
    "touch", "chmod", "tee", "stat", "file", "tree", "du", "jq", "nl", "sleep", "true", "export", "set", "for", "done",
    "fi", "ps", "pgrep", "xargs", "cmp", "ln", "tar", "unzip", "dir", "del", "findstr", "test-path", "}", "mktemp",
    "trap",
];
/// How PowerShell's own plain commands start and end.
const PLAIN_STARTS: &[&str] = &["get-", "write-", "out-", "select-", "format-"];
const PLAIN_ENDS: &[&str] = &["-item", "-content", "-object"];
#[rustfmt::skip]
const WORDS: &[(u8, &[&str])] = &[
    (TESTS, &[
        "test", "tests", "pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "ctest", "tox", "nextest",
        "playwright", "cypress", "bats", "spec", "e2e", "verify", "pester", "pest", "gotestsum", "karma",
    ]),
    (BUILD, &[
        "build", "compile", "tsc", "tsgo", "typecheck", "mypy", "pyright", "gcc", "g++", "clang", "javac", "rustc",
        "ninja", "xcodebuild", "msbuild", "assemble",
    ]),
    (LINT, &["lint", "eslint", "clippy", "ruff", "flake8", "pylint", "biome", "rubocop", "vet", "shellcheck"]),
    (BUILD | LINT, &["check"]),
    (DEPLOY, &["deploy", "rollout", "apply", "helm", "vercel"]),
    (PUBLISH, &["publish", "twine"]),
];

/// Whether a program only looks or arranges, whatever its arguments are called.
pub fn is_plain(program: &str) -> bool {
    PLAIN.contains(&program)
        || PLAIN_STARTS.iter().any(|start| program.starts_with(start))
        || PLAIN_ENDS.iter().any(|end| program.ends_with(end))
}

pub fn of(program: &str, arguments: &[&str]) -> u8 {
    let is_operand = |it: &&str| !it.contains(' ') && (!it.starts_with('-') || matches!(*it, "--test" | "--build"));
    let operands = || arguments.iter().copied().filter(is_operand);
    let has = |words: &[&str]| operands().any(|it| words.contains(&it));
    match program {
        "" => return 0,
        "git" => return if operands().take(2).any(|it| it == "push") { PUSH } else { 0 },
        _ if is_plain(program) => return 0,
        // These run the tests on their way.
        "mvn" | "mvnw" | "gradle" | "gradlew" if has(&["package", "install", "build", "check"]) => {
            let skips = arguments.iter().any(|it| *it == "-x" || it.starts_with("-D") && it.contains("skip"));
            return if skips { BUILD } else { BUILD | TESTS };
        }
        _ if operands().take(2).any(|it| matches!(it, "install" | "add" | "i")) && program != "make" => return 0,
        "docker" if operands().next() == Some("push") => return PUBLISH,
        "dotnet" if operands().next() == Some("publish") => return BUILD,
        _ => {}
    }
    // The first word that names a kind decides: `cargo test build_works` builds nothing for its own sake.
    let words = std::iter::once(program).chain(operands().take(3));
    let mut parts = words.flat_map(|word| word.split(['/', '\\', ':', '-', '_', '.']));
    let kind = parts.find_map(|part| WORDS.iter().find(|(_, words)| words.contains(&part)));
    kind.map_or(if program == "make" { BUILD | UNKNOWN } else { UNKNOWN }, |(kind, _)| *kind)
}
