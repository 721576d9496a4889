//! What a shell script does: where it runs, what it checks, and what it leaves running.

use super::action::{Action, Touch, Work};
use super::check::{self, Check};
use super::shell::{self, Simple, Then};
use super::{acts, effects, paths};
use crate::text::{clean_head, head, one_line};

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
/// Programs that keep jobs, and how they are told to end one.
const KEEPERS: &[&str] = &["docker", "docker-compose", "podman", "pm2", "tmux", "systemctl"];
const STOPS: &[&str] = &["down", "stop", "kill", "rm", "delete", "kill-session", "kill-server"];
/// Programs whose exit code answers a question.
const CONDITIONS: &[&str] =
    &["test", "[", "[[", "grep", "egrep", "rg", "diff", "cmp", "which", "command", "pgrep", "ls"];
/// A longer script is labelled by its checks, if it has any.
const LABEL_BYTES: usize = 120;

/// Reads `script`, run in `folder`.
pub fn examine(cwd: &str, folder: &str, script: &str) -> Action {
    let commands = commands(head(script, MAX_SCRIPT_BYTES));
    let last_hidden = last_hidden(&commands);
    let mut place = Place { folder: folder.to_owned(), ..Place::default() };
    let mut action = Action { is_command: true, work: Work::Look, ..Action::default() };
    let (mut conditions, mut checked) = (Conditions::default(), Vec::new());
    for (index, command) in commands.iter().enumerate() {
        let words = unwrapped(&command.words);
        let (program, arguments) = (&*program(&words), words.get(1..).unwrap_or_default());
        let surely_runs = conditions.follow(command, program);
        if place.follow(cwd, command.depth, program, arguments) {
            continue;
        }
        let shown = || one_line(&clean_head(&words.join(" "), 120));
        let check = Check::of(program, arguments).filter(|_| command.then != Then::Background);
        let is_act = acts::is_act(program, arguments);
        if is_act || check.is_some() {
            action.hides_last_status = Some(index) <= last_hidden || !surely_runs;
            action.hides_status |= action.hides_last_status;
        }
        action.acts.extend(is_act.then(shown));
        checked.extend(check.is_some().then(shown));
        action.check = action.check.max(check);

        let only_looks = check::is_plain(program) || (program == "git" && !is_act);
        if !only_looks {
            action.work = Work::Other;
            // A step is taken to have worked, even if the script failed, when a likelier culprit follows it.
            if index == 0 || commands[index - 1].then != Then::Pipe {
                action.sure_touches = action.touches.len();
            }
        }
        action.ends_in_program = !only_looks && !check::is_probe(program, arguments);
        action.ends_in_search = CONDITIONS.contains(&program);
        action.uses_git |= program == "git";
        action.starts_job = (action.starts_job || starts_job(command, program, arguments)) && program != "wait";
        let is_signal_test = arguments.contains(&"-0");
        let ends_kept_job = KEEPERS.contains(&program) && arguments.iter().take(4).any(|it| STOPS.contains(it));
        if (STOPPERS.contains(&program) && !is_signal_test) || ends_kept_job {
            action.starts_job = false;
            action.stops = Some(action.stops.map_or_else(shown, |earlier| format!("{earlier}; {}", shown())));
        }
        for (touch, path) in effects::of(command, program, arguments).into_iter().filter(|_| surely_runs) {
            let is_device = path.starts_with("/dev/") || path.eq_ignore_ascii_case("nul");
            let is_literal = |path: &String| !path.is_empty() && !path.contains(['$', '`', '*', '?', '{', '}']);
            let path = paths::resolve(cwd, &place.folder, &path).filter(|path| is_literal(path) && !is_device);
            action.touches.extend(path.map(|path| (touch, clean_head(&path, 1024))));
        }
    }
    if action.check.is_none() && action.touches.iter().any(|(touch, _)| *touch != Touch::Read) {
        action.work = Work::Edit;
    }
    let (target, rest) = split_cd(script.trim());
    // A `cd` is shown relative to the session's folder, and not at all if it goes there.
    let target =
        target.map_or(folder.to_owned(), |it| paths::resolve(cwd, folder, it).unwrap_or_else(|| it.to_owned()));
    let cd = if target.is_empty() { target } else { format!("cd {} && ", clean_head(&target, 200)) };
    let rest = match rest.len() > LABEL_BYTES && !checked.is_empty() {
        true => format!("… {} …", checked.join(" … ")),
        false => rest.trim().replace("\\\n", " ").lines().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n"),
    };
    action.label = one_line(&(cd + &clean_head(&rest, 400).replace('\n', " ⏎ ")));
    action
}

/// Whether a command depends on a condition whose answer the session does not show.
#[derive(Default)]
struct Conditions {
    open_blocks: usize,
    /// Whether an `||`, or a test and `&&`, came earlier in this list.
    is_guarded: bool,
}

impl Conditions {
    /// Moves on to a command, and says whether it surely runs if the script gets that far.
    fn follow(&mut self, command: &Simple, program: &str) -> bool {
        let keywords = command.words.iter().take_while(|word| ["if", "then", "else", "do"].contains(&word.as_str()));
        let surely_runs = self.open_blocks == 0 && !self.is_guarded;
        self.open_blocks += keywords.filter(|word| *word == "if").count() + usize::from(program == "case");
        self.open_blocks = self.open_blocks.saturating_sub(usize::from(matches!(program, "fi" | "esac")));
        self.is_guarded = match command.then {
            Then::Or => true,
            Then::And => self.is_guarded || matches!(program, "test" | "[" | "[["),
            Then::Pipe => self.is_guarded,
            Then::Next | Then::Background => false,
        };
        surely_runs
    }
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
