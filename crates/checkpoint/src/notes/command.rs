//! What a shell script does: where it runs, what it checks, and what it leaves running.

use super::shell::{self, Simple, Then};
use super::{Action, effects, paths, proof};
use crate::text::{clean_head, head, one_line};
use crate::vocabulary::hash;

/// Only this much of a script is examined.
const MAX_SCRIPT_BYTES: usize = 1 << 20;
/// Words that come before the program.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "sudo", "env", "time", "nice", "exec", "timeout", "nohup", "setsid", "do", "then", "else", "if", "!", "{", "npx",
    "bunx", "uvx",
];
/// Programs whose `run` or `exec` comes before another program.
const RUNNERS: &[&str] = &["uv", "poetry", "pipenv", "pdm", "bundle"];
const SHELLS: &[&str] = &["sh", "bash", "zsh", "pwsh", "powershell", "cmd"];
const STOPPERS: &[&str] = &["kill", "pkill", "killall", "taskkill", "stop-process", "stop-job"];
const STOPS: &[&str] = &["down", "stop", "kill-session", "kill-server"];

/// Reads `script`, run in `folder`. If it failed, only the effects that surely came first are counted.
pub fn examine(cwd: &str, folder: &str, script: &str) -> Action {
    let commands = commands(head(script, MAX_SCRIPT_BYTES));
    let last_hidden = last_hidden(&commands);
    let mut place = Place { folder: folder.to_owned(), ..Place::default() };
    let mut action = Action { is_command: true, ..Action::default() };
    let mut identity = String::new();
    for (index, command) in commands.iter().enumerate() {
        let words = unwrapped(&command.words);
        let (program, arguments) = (&*program(&words), words.get(1..).unwrap_or_default());
        if place.follow(cwd, command.depth, program, arguments) {
            continue;
        }
        let proves = proof::of(program, arguments);
        if proves & !proof::UNKNOWN != 0 {
            action.hides_status |= Some(index) <= last_hidden;
            identity.extend([&place.folder, "\n", &words.join(" "), "\n"]);
        }
        // A step is taken to have worked, even if the script failed, when a likelier culprit follows it.
        if !proof::is_plain(program) && (index == 0 || commands[index - 1].then != Then::Pipe) {
            action.sure_touches = action.touches.len();
        }
        action.proves |= proves;
        action.starts_job |= starts_job(command, program, arguments);
        action.starts_job &= program != "wait";
        if STOPPERS.contains(&program) || arguments.iter().any(|it| STOPS.contains(it)) {
            action.starts_job = false;
            action.stops = Some(words.join(" "));
        }
        for (touch, path) in effects::of(command, program, arguments) {
            let is_device = path.starts_with("/dev/") || path.eq_ignore_ascii_case("nul");
            let is_literal = !path.contains(['$', '`', '*', '?', '{', '}']) && !is_device;
            let path = paths::resolve(cwd, &place.folder, &path).filter(|path| is_literal && !path.is_empty());
            action.touches.extend(path.map(|path| (touch, clean_head(&path, 1024))));
        }
    }
    let (target, rest) = split_cd(script.trim());
    action.key = hash(&format!("{}\n{}", place.folder, one_line(rest)));
    action.check_key = if identity.is_empty() { action.key } else { hash(&identity) };
    // A `cd` is shown relative to the session's folder, and not at all if it goes there.
    let target = target.map(|target| paths::resolve(cwd, "", target).unwrap_or_else(|| target.to_owned()));
    let cd = target.filter(|target| !target.is_empty()).map(|target| format!("cd {} && ", clean_head(&target, 200)));
    action.label = one_line(&(cd.unwrap_or_default() + &clean_head(rest, 400)));
    action
}

/// The folder that a script is in.
#[derive(Default)]
struct Place {
    folder: String,
    /// Where `cd -` and `popd` go back to.
    earlier: Vec<String>,
    /// Where each open bracket began.
    outer: Vec<String>,
}

impl Place {
    /// Moves on to a command, and says whether all that it does is change the folder.
    fn follow(&mut self, cwd: &str, depth: u8, program: &str, arguments: &[&str]) -> bool {
        if let Some(folder) = self.outer.get(usize::from(depth)) {
            self.folder.clone_from(folder);
        }
        self.outer.resize(depth.into(), self.folder.clone());
        match (program, arguments) {
            ("popd" | "pop-location", _) | ("cd", ["-"]) => self.folder = self.earlier.pop().unwrap_or_default(),
            ("cd" | "pushd" | "set-location" | "push-location", [.., target]) => {
                let target = paths::resolve(cwd, &self.folder, target).unwrap_or_default();
                self.earlier.push(std::mem::replace(&mut self.folder, target));
            }
            _ => return false,
        }
        true
    }
}

/// The commands of a script, with those of `bash -c` and its like in their place.
fn commands(script: &str) -> Vec<Simple> {
    let mut all = Vec::new();
    for command in shell::parse(script) {
        let words = unwrapped(&command.words);
        let takes_script =
            |flag: &&str| ["-c", "-lc", "-ec", "-command", "/c"].iter().any(|it| it.eq_ignore_ascii_case(flag));
        let inner = match words.iter().position(takes_script).filter(|_| SHELLS.contains(&&*program(&words))) {
            Some(flag) => shell::parse(&words[flag + 1..].join(" ")),
            None => Vec::new(),
        };
        let Simple { depth, then, .. } = command;
        let is_expanded = !inner.is_empty();
        all.extend(inner.into_iter().map(|it| Simple { depth: it.depth + depth + 1, ..it }));
        match all.last_mut().filter(|_| is_expanded) {
            Some(last) => {
                last.then = then;
                last.outputs.extend(command.outputs);
            }
            None => all.push(command),
        }
    }
    all
}

/// The last command whose failure would not become the script's. The same holds of all before it.
fn last_hidden(commands: &[Simple]) -> Option<usize> {
    let options =
        || commands.iter().filter(|it| it.words.first().is_some_and(|word| word == "set")).flat_map(|it| &it.words);
    let (stops, has_pipefail) = (options().any(|it| it.starts_with("-e")), options().any(|it| it == "pipefail"));
    commands[..commands.len().saturating_sub(1)].iter().rposition(|command| match command.then {
        Then::And => false,
        Then::Next => !stops,
        Then::Pipe => !has_pipefail,
        Then::Or | Then::Background => true,
    })
}

/// The target of a leading `cd`, if there is one, and the rest.
fn split_cd(script: &str) -> (Option<&str>, &str) {
    let split = script.strip_prefix("cd ").and_then(|rest| rest.split_once("&&"));
    match split.filter(|(target, _)| !target.contains([';', '\n'])) {
        Some((target, rest)) => (Some(target.trim().trim_matches(['"', '\''])), rest.trim_start()),
        None => (None, script),
    }
}

/// The words from the program on.
fn unwrapped(words: &[String]) -> Vec<&str> {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let is_prelude = |word: &str| {
        WRAPPERS.contains(&word) || word.contains('=') || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    let mut rest = &words[..];
    loop {
        rest = match rest {
            [runner, "run" | "exec", rest @ ..] if RUNNERS.contains(runner) => rest,
            ["-u", _, rest @ ..] => rest,
            [word, rest @ ..] if is_prelude(word) => rest,
            _ => return rest.to_vec(),
        };
    }
}

/// The program's name as it is on any system: without its folder, its capitals and `.exe`.
fn program(words: &[&str]) -> String {
    let name = words.first().and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or_default().to_ascii_lowercase();
    [".exe", ".cmd", ".bat"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name).to_owned()
}

fn starts_job(command: &Simple, program: &str, arguments: &[&str]) -> bool {
    let has = |words: &[&str]| arguments.iter().any(|it| words.contains(it));
    command.then == Then::Background
        || match program {
            "docker" | "docker-compose" | "podman" => has(&["run", "up"]) && has(&["-d", "--detach"]),
            "tmux" => has(&["new", "new-session"]) && has(&["-d"]),
            "pm2" => has(&["start"]),
            "start-process" | "start-job" => !has(&["-Wait"]),
            _ => false,
        }
}
