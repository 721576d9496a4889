//! The files that one command of a POSIX shell, PowerShell or `cmd` touches.

use super::action::Touch;
use super::paths;
use super::shell::Simple;

/// PowerShell's parameters that name the file to act on, and those that name where it goes, in lower case.
const SOURCES: &[&str] = &["-path", "-literalpath", "-filepath"];
const TARGETS: &[&str] = &["-destination", "-newname"];
/// PowerShell's parameters that take no value.
const SWITCHES: &[&str] = &["-force", "-recurse", "-raw", "-append", "-nonewline", "-passthru", "-verbose", "-wait"];

/// Each path as it was written.
pub fn of(command: &Simple, program: &str, arguments: &[&str]) -> Vec<(Touch, String)> {
    let mut touches =
        if program.contains('-') { by_cmdlet(program, arguments) } else { by_program(command, program, arguments) };
    // Between `[[` and `]]`, `>` compares.
    if program != "[[" {
        touches.extend(command.outputs.iter().map(|path| (Touch::Changed, path.clone())));
    }
    touches
}

fn by_program(command: &Simple, program: &str, arguments: &[&str]) -> Vec<(Touch, String)> {
    let has = |flags: &[&str]| arguments.iter().any(|it| flags.contains(it));
    let value = |flags: &[&str]| Vec::from_iter(arguments.windows(2).find(|it| flags.contains(&it[0])).map(|it| it[1]));
    let operands_but = |flags: &[&str]| {
        let is_value = |at: usize| at > 0 && flags.contains(&arguments[at - 1]);
        let is_operand = |at: &usize| !arguments[*at].is_empty() && !arguments[*at].starts_with('-') && !is_value(*at);
        (0..arguments.len()).filter(is_operand).map(|at| arguments[at]).collect::<Vec<_>>()
    };
    let operands = operands_but(&["-ErrorAction"]);
    let edits_in_place = arguments.iter().any(|it| {
        it.starts_with("--in-place")
            || it.strip_prefix('-').is_some_and(|it| it.trim_start_matches(['p', '0', 'E', 'r', 'n']).starts_with('i'))
    });
    // Where a word may as well be a folder, a branch or a number, only one with an extension counts.
    let named = |words: &[&str], touch| {
        let is_named = |path: &&str| path.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
        each(touch, &words.iter().copied().filter(is_named).collect::<Vec<_>>())
    };
    match (program, arguments) {
        ("git", ["-C", folder, rest @ ..]) if !rest.contains(&"-C") => {
            let inside = |(touch, path): (Touch, String)| Some((touch, paths::resolve("", folder, &path)?));
            by_program(command, program, rest).into_iter().filter_map(inside).collect()
        }
        ("git", [verb @ ("mv" | "rm"), rest @ ..]) if !has(&["--cached"]) => by_program(command, verb, rest),
        ("git", ["checkout", ..]) => {
            named(arguments.split(|it| *it == "--").nth(1).unwrap_or_default(), Touch::Changed)
        }
        ("git", ["restore", ..]) if !has(&["--staged"]) => named(&operands, Touch::Changed),
        ("apply_patch" | "patch", _) | ("git", ["apply", ..]) => {
            patched(&(command.input.clone() + &operands.join("\n")))
        }
        ("tee", _) => each(Touch::Changed, &operands),
        ("touch" | "truncate", _) => each(Touch::Changed, &operands_but(&["-d", "-t", "-r", "-s"])),
        ("rm" | "unlink" | "rmdir", _) => each(Touch::Removed, &operands),
        ("del", _) => named(&operands, Touch::Removed),
        ("sed" | "gsed" | "perl", _) if edits_in_place => each(Touch::Changed, &edited_files(arguments)),
        ("sed", _) => each(Touch::Read, &edited_files(arguments)),
        ("cat" | "head" | "tail" | "nl", _) => {
            each(Touch::Read, &operands).into_iter().filter(|(_, path)| path.contains(['.', '/'])).collect()
        }
        ("type", _) => named(&operands, Touch::Read),
        ("cp" | "mv", _) if has(&["-t"]) => {
            placed(&operands_but(&["-t"]), &(value(&["-t"]).concat() + "/"), program == "mv")
        }
        ("cp" | "mv" | "copy" | "move" | "ln", _) => match &operands[..] {
            [sources @ .., target] => placed(sources, target, matches!(program, "mv" | "move")),
            [] => Vec::new(),
        },
        ("curl", _) => named(&value(&["-o", "--output"]), Touch::Changed),
        ("wget", _) => named(&value(&["-O"]), Touch::Changed),
        ("prettier" | "gofmt", _) if has(&["--write", "-w"]) => named(&operands_but(&["--config"]), Touch::Changed),
        _ => Vec::new(),
    }
}

fn by_cmdlet(cmdlet: &str, arguments: &[&str]) -> Vec<(Touch, String)> {
    let (mut sources, mut target, mut unnamed) = (Vec::new(), None, Vec::new());
    let mut words = arguments.iter().copied();
    while let Some(word) = words.next() {
        let is = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
        match () {
            () if is(SOURCES) || is(&["-outfile"]) => sources.extend(words.next()),
            () if is(TARGETS) => target = words.next(),
            () if is(SWITCHES) || (word.starts_with('-') && word.contains(':')) => {}
            () if word.starts_with('-') => _ = words.next(),
            () => unnamed.push(word),
        }
    }
    let is_fetched = !sources.is_empty();
    let mut unnamed = unnamed.into_iter();
    // A list is written `a, b`.
    while sources.last().is_none_or(|last| last.ends_with(','))
        && let Some(next) = unnamed.next()
    {
        sources.push(next);
    }
    let sources: Vec<&str> = sources.iter().flat_map(|list| list.split(',')).filter(|it| !it.is_empty()).collect();
    let is_folder = arguments.iter().any(|it| it.eq_ignore_ascii_case("directory"));
    match (cmdlet, target.or(unnamed.next())) {
        ("set-content" | "add-content" | "clear-content" | "out-file" | "tee-object", _) => {
            each(Touch::Changed, &sources)
        }
        ("new-item", _) if !is_folder => each(Touch::Changed, &sources),
        ("invoke-webrequest", _) if is_fetched => each(Touch::Changed, &sources),
        ("get-content", _) => each(Touch::Read, &sources),
        ("remove-item", _) => each(Touch::Removed, &sources),
        ("copy-item" | "move-item", Some(target)) => placed(&sources, target, cmdlet == "move-item"),
        ("rename-item", Some(name)) => {
            let renamed = |source: &&str| {
                [
                    (Touch::Moved, (*source).to_owned()),
                    (Touch::Changed, format!("{source}/../{}", paths::file_name(name))),
                ]
            };
            sources.iter().flat_map(renamed).collect()
        }
        _ => Vec::new(),
    }
}

fn each(touch: Touch, paths: &[&str]) -> Vec<(Touch, String)> {
    paths.iter().map(|path| (touch, (*path).to_owned())).collect()
}

/// What a copy or a move touches.
fn placed(sources: &[&str], target: &str, moves: bool) -> Vec<(Touch, String)> {
    let has_extension = |path: &str| paths::file_name(path).rfind('.').is_some_and(|at| at > 0);
    let place = |source: &&str| {
        let loses_extension = has_extension(source) && !paths::file_name(target).contains('.');
        let is_renamed = || paths::file_name(source).starts_with(&format!("{}.", paths::file_name(target)));
        match sources.len() > 1 || target.ends_with(['/', '\\', '.']) || (loses_extension && !is_renamed()) {
            true => (Touch::Changed, format!("{target}/{}", paths::file_name(source))),
            false => (Touch::Changed, target.to_owned()),
        }
    };
    each(Touch::Moved, if moves { sources } else { &[] }).into_iter().chain(sources.iter().map(place)).collect()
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
