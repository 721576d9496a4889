//! What a shell command does: the files it touches, what it checks, and what it leaves running.

use super::shell::{self, Simple, Then};
use super::{Action, Touch, paths};
use crate::text::{clean_head, head, one_line};
use crate::vocabulary::hash;

/// Only this much of a script is examined.
const MAX_SCRIPT_BYTES: usize = 1 << 20;
/// Words that come before the program.
const WRAPPERS: &[&str] =
    &["sudo", "env", "time", "nice", "exec", "timeout", "nohup", "setsid", "do", "then", "else", "if", "!", "{"];
/// Programs that only look or arrange, whatever their arguments are called.
#[rustfmt::skip]
const PLAIN: &[&str] = &[
    "ls", "cat", "echo", "printf", "grep", "egrep", "rg", "find", "fd", "head", "tail", "sed", "awk", "wc", "sort",
    "uniq", "cut", "tr", "diff", "test", "[", "[[", "which", "command", "type", "cd", "pwd", "mkdir", "rm", "mv", "cp",
    "touch", "chmod", "tee", "stat", "file", "tree", "du", "jq", "nl", "sleep", "true", "export", "set", "for", "done",
    "fi", "ps", "pgrep", "xargs", "cmp",
];

/// What a command proves by succeeding, as a set of bits.
pub mod proof {
    pub const TESTS: u8 = 1;
    pub const BUILD: u8 = 2;
    pub const LINT: u8 = 4;
    pub const DEPLOY: u8 = 8;
    pub const PUBLISH: u8 = 16;
    pub const PUSH: u8 = 32;
    /// It runs a program that we do not know, and so might prove anything.
    pub const UNKNOWN: u8 = 64;
    pub const CHECKS: u8 = TESTS | BUILD | LINT;
}

#[rustfmt::skip]
const PROOF_WORDS: &[(u8, &[&str])] = &[
    (proof::TESTS, &[
        "test", "tests", "pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "ctest", "tox", "nextest",
        "playwright", "cypress", "bats", "spec", "e2e", "verify",
    ]),
    (proof::BUILD, &[
        "build", "compile", "tsc", "tsgo", "typecheck", "mypy", "pyright", "gcc", "g++", "clang", "javac", "rustc",
        "ninja", "xcodebuild", "msbuild",
    ]),
    (proof::LINT, &["lint", "eslint", "clippy", "ruff", "flake8", "pylint", "biome", "rubocop", "vet", "shellcheck"]),
    (proof::BUILD | proof::LINT, &["check"]),
    (proof::DEPLOY, &["deploy", "rollout", "apply", "helm", "vercel"]),
    (proof::PUBLISH, &["publish", "twine"]),
];

/// Reads `script`, run in `folder`. If it failed, only the effects that surely came first are counted.
pub fn examine(cwd: &str, folder: &str, script: &str) -> Action {
    let commands = shell::parse(head(script, MAX_SCRIPT_BYTES));
    let mut folder = folder.to_owned();
    let mut action = Action { is_command: true, ..Action::default() };
    let mut identity = String::new();
    for (index, command) in commands.iter().enumerate() {
        let words = unwrapped(&command.words);
        let (program, arguments) = words.split_first().map_or(("", &[][..]), |(it, rest)| (paths::file_name(it), rest));
        if let ("cd" | "pushd", [target, ..]) = (program, arguments) {
            folder = paths::resolve(cwd, &folder, target).unwrap_or_default();
            continue;
        }
        let proves = proves(program, arguments);
        let is_last = index + 1 == commands.len();
        if proves & !proof::UNKNOWN != 0 {
            action.hides_status |= !is_last && command.then != Then::And;
            identity.extend([&folder, "\n", &words.join(" "), "\n"]);
        }
        // A step is taken to have worked, even if the script failed, when a likelier culprit follows it.
        if !PLAIN.contains(&program) && (index == 0 || commands[index - 1].then != Then::Pipe) {
            action.sure_touches = action.touches.len();
        }
        action.proves |= proves;
        action.starts_job |= starts_job(command, program, arguments);
        action.starts_job &= program != "wait";
        if matches!(program, "kill" | "pkill" | "killall") || arguments.iter().any(|it| STOPS.contains(it)) {
            action.starts_job = false;
            action.stops = Some(words.join(" "));
        }
        for (touch, path) in touches(command, program, arguments) {
            let is_literal = !path.contains(['$', '`', '*', '?', '{']) && !path.starts_with("/dev/");
            let path = paths::resolve(cwd, &folder, &path).filter(|path| is_literal && !path.is_empty());
            action.touches.extend(path.map(|path| (touch, clean_head(&path, 1024))));
        }
    }
    let (target, rest) = split_cd(script.trim());
    action.key = hash(&format!("{folder}\n{}", one_line(rest)));
    action.check_key = if identity.is_empty() { action.key } else { hash(&identity) };
    // A `cd` is shown relative to the session's folder, and not at all if it goes there.
    let target = target.map(|target| paths::resolve(cwd, "", target).unwrap_or_else(|| target.to_owned()));
    let cd = target.filter(|target| !target.is_empty()).map(|target| format!("cd {} && ", clean_head(&target, 200)));
    action.label = one_line(&(cd.unwrap_or_default() + &clean_head(rest, 400)));
    action
}

const STOPS: &[&str] = &["down", "stop", "kill-session", "kill-server"];

/// The target of a leading `cd`, if there is one, and the rest.
fn split_cd(script: &str) -> (Option<&str>, &str) {
    let split = script.strip_prefix("cd ").and_then(|rest| rest.split_once("&&"));
    match split.filter(|(target, _)| !target.contains([';', '\n'])) {
        Some((target, rest)) => (Some(target.trim().trim_matches(['"', '\''])), rest.trim_start()),
        None => (None, script),
    }
}

fn unwrapped(words: &[String]) -> Vec<&str> {
    let is_prelude = |word: &&str| {
        WRAPPERS.contains(word) || word.contains('=') || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    words.iter().map(String::as_str).skip_while(is_prelude).collect()
}

pub fn proves(program: &str, arguments: &[&str]) -> u8 {
    let operands =
        || arguments.iter().copied().filter(|it| !it.contains(' ') && (!it.starts_with('-') || *it == "--test"));
    match program {
        "" => return 0,
        "git" => return if operands().take(2).any(|it| it == "push") { proof::PUSH } else { 0 },
        _ if PLAIN.contains(&program) => return 0,
        _ if operands().take(2).any(|it| matches!(it, "install" | "add" | "i")) && program != "make" => return 0,
        "docker" if operands().next() == Some("push") => return proof::PUBLISH,
        _ => {}
    }
    // The first word that names a kind decides: `cargo test build_works` builds nothing for its own sake.
    let words = std::iter::once(program).chain(operands().take(3));
    let mut parts = words.flat_map(|word| word.split(['/', ':', '-', '_', '.']));
    let kind = parts.find_map(|part| PROOF_WORDS.iter().find(|(_, words)| words.contains(&part)));
    kind.map_or(if program == "make" { proof::BUILD | proof::UNKNOWN } else { proof::UNKNOWN }, |(kind, _)| *kind)
}

fn starts_job(command: &Simple, program: &str, arguments: &[&str]) -> bool {
    let has = |words: &[&str]| arguments.iter().any(|it| words.contains(it));
    command.then == Then::Background
        || match program {
            "docker" | "docker-compose" | "podman" => has(&["run", "up"]) && has(&["-d", "--detach"]),
            "tmux" => has(&["new", "new-session"]) && has(&["-d"]),
            "pm2" => has(&["start"]),
            _ => false,
        }
}

fn touches(command: &Simple, program: &str, arguments: &[&str]) -> Vec<(Touch, String)> {
    let (program, arguments) = match (program, arguments) {
        ("git", [verb @ ("mv" | "rm"), rest @ ..]) if !rest.contains(&"--cached") => (*verb, rest),
        other => other,
    };
    let operands: Vec<&str> = arguments.iter().copied().filter(|it| !it.is_empty() && !it.starts_with('-')).collect();
    let each = |touch, paths: &[&str]| paths.iter().map(|path| (touch, (*path).to_owned())).collect::<Vec<_>>();
    let edits_in_place = arguments.iter().any(|it| {
        it.starts_with("--in-place")
            || it.strip_prefix('-').is_some_and(|it| it.trim_start_matches(['p', '0', 'E', 'r', 'n']).starts_with('i'))
    });
    let mut touches = match (program, &operands[..]) {
        ("tee" | "touch", paths) => each(Touch::Changed, paths),
        ("rm" | "unlink", paths) => each(Touch::Removed, paths),
        ("sed" | "perl", _) if edits_in_place => each(Touch::Changed, &edited_files(arguments)),
        ("sed", _) => each(Touch::Read, &edited_files(arguments)),
        ("cat" | "head" | "tail" | "nl", paths) => {
            each(Touch::Read, paths).into_iter().filter(|(_, path)| path.contains(['.', '/'])).collect()
        }
        ("cp" | "mv", [sources @ .., target]) if !sources.is_empty() => {
            let is_folder = sources.len() > 1 || target.ends_with(['/', '.']);
            let placed = |source: &&str| match is_folder {
                true => (Touch::Changed, format!("{target}/{}", paths::file_name(source))),
                false => (Touch::Changed, (*target).to_owned()),
            };
            let moved = if program == "mv" { sources } else { &[] };
            each(Touch::Moved, moved).into_iter().chain(sources.iter().map(placed)).collect()
        }
        ("apply_patch" | "patch", _) | ("git", ["apply", ..]) => {
            patched(&(command.input.clone() + &operands.join("\n")))
        }
        ("python" | "python3" | "node", _) => written_by_script(&(command.input.clone() + &operands.join("\n"))),
        _ => Vec::new(),
    };
    // Between `[[` and `]]`, `>` compares.
    if program != "[[" {
        touches.extend(command.outputs.iter().map(|path| (Touch::Changed, path.clone())));
    }
    touches
}

/// The operands of `sed` or `perl` that are not its script.
fn edited_files<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let takes_script = |flag: &str| flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with(['e', 'f']);
    let is_file = |at: &usize| {
        !arguments[*at].is_empty() && !arguments[*at].starts_with('-') && (*at == 0 || !takes_script(arguments[at - 1]))
    };
    let has_bare_script = !arguments.iter().any(|it| takes_script(it));
    (0..arguments.len()).filter(is_file).skip(usize::from(has_bare_script)).map(|at| arguments[at]).collect()
}

/// The files of a unified diff, or of a patch in the `*** Update File:` form.
pub fn patched(patch: &str) -> Vec<(Touch, String)> {
    const MARKS: [(&str, Touch); 5] = [
        ("*** Add File: ", Touch::Changed),
        ("*** Update File: ", Touch::Changed),
        ("*** Move to: ", Touch::Changed),
        ("*** Delete File: ", Touch::Removed),
        ("+++ b/", Touch::Changed),
    ];
    let file =
        |line: &str| MARKS.iter().find_map(|(mark, touch)| Some((*touch, line.strip_prefix(mark)?.trim().into())));
    patch.lines().filter_map(file).collect()
}

/// The files that an inline Python or Node script writes, where it spells their names out.
fn written_by_script(script: &str) -> Vec<(Touch, String)> {
    let literal = |text: &str| Some(text.split(['\'', '"']).nth(1)?.to_owned());
    let mut variables = std::collections::HashMap::new();
    let mut written = Vec::new();
    for statement in script.split(['\n', ';']).map(str::trim) {
        if let Some((name, value)) = statement.split_once('=') {
            variables.insert(name.split_whitespace().last().unwrap_or_default(), literal(value));
        }
        let first_argument = |call: &str| statement.split_once(call)?.1.split(',').next();
        let opens_to_write = ["'w'", "\"w\"", "'a'", "\"a\""].iter().any(|mode| statement.contains(mode));
        let target = first_argument("open(").filter(|_| opens_to_write).or_else(|| first_argument("writeFileSync("));
        let target = target.or_else(|| Some(statement.split_once(".write_text(")?.0));
        let path = target.and_then(|target| literal(target).or_else(|| variables.get(target.trim())?.clone()));
        written.extend(path.map(|path| (Touch::Changed, path)));
    }
    written
}
