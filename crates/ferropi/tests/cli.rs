//! The built command, run as a user would.

use std::fs;
use std::process::Command;

use pi_session::draft::Draft;
use serde_json::{Value, json};
use tempfile::TempDir;

/// A folder with `s.jsonl` in it, which is also Pi's agent folder.
struct Place(TempDir);

impl Place {
    fn with(text: &str) -> Self {
        let place = Self(TempDir::new().unwrap());
        fs::write(place.0.path().join("s.jsonl"), text).unwrap();
        place
    }

    /// The exit code, standard output and standard error.
    fn run(&self, line: &str) -> (i32, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ferropi"));
        let folder = self.0.path().canonicalize().unwrap();
        let output =
            command.args(line.split(' ')).current_dir(&folder).env("PI_CODING_AGENT_DIR", &folder).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).1).unwrap()
    }
}

fn session() -> String {
    let mut draft = Draft::default();
    draft.user("Never touch prod").write("/repo/a.rs", "fn main() {}").bash("make", "error:\tno rule", 2);
    draft.custom("ferropi.checkpoint", json!({"version": 1, "kind": "pin", "text": "Pinned\u{1b}[2J"})).file("/repo")
}

#[test]
fn digest_prints_the_ledger_and_leaves_the_file_alone() {
    let place = Place::with(&session());
    let (code, text, errors) = place.run("digest s.jsonl");
    assert_eq!((code, &*errors), (0, ""));
    assert!(
        text.contains("- Never touch prod") && text.contains("`make` exit 2") && !text.contains('\u{1b}'),
        "{text}"
    );
    assert_eq!(place.json("digest s.jsonl")["details"]["modifiedFiles"], json!(["a.rs"]));
    assert_eq!(place.json("digest s.jsonl --keep 1")["firstKeptEntryId"], Draft::id(3));
    assert_eq!(fs::read_to_string(place.0.path().join("s.jsonl")).unwrap(), session());
}

#[test]
fn recall_finds_opens_and_says_when_it_finds_nothing() {
    let place = Place::with(&session());
    assert_eq!(place.json("recall s.jsonl no rule")["passages"][0]["id"], Draft::id(4));
    let opened = place.run(&format!("recall s.jsonl --expand {}", Draft::id(4))).1;
    assert_eq!(opened, "error:\tno rule\n\nCommand exited with code 2\n");
    assert_eq!(place.run("recall s.jsonl unicorn").0, 1);
}

#[test]
fn inspect_charts_the_kinds() {
    let place = Place::with(&session());
    let text = place.run("inspect s.jsonl").1;
    assert!(text.lines().any(|line| line.contains("tool calls") && line.contains('█')), "{text}");
    assert_eq!(place.json("inspect s.jsonl")["entries"], 6);
}

#[test]
fn a_torn_line_is_a_warning_that_names_it() {
    let (code, text, errors) = Place::with(&session().replacen("\"toolUse\"", "\"tool", 1)).run("digest s.jsonl");
    assert!(code == 0 && text.contains("Never touch prod") && errors.contains("warning: line 3 "), "{errors}");
}

#[test]
fn errors_name_the_cause() {
    let place = Place::with("not a session");
    let cases = [
        ("digest s.jsonl", "s.jsonl: not a Pi session"),
        ("inspect missing.jsonl", "missing.jsonl: "),
        ("digest .", "this is a folder"),
        ("config compactAt soon", "soon"),
    ];
    for (line, cause) in cases {
        let (code, text, errors) = place.run(line);
        assert!(code == 2 && text.is_empty() && errors.contains(cause), "{line}: {errors}");
    }
}

#[test]
fn config_keeps_other_keys_and_only_reset_repairs_a_broken_file() {
    let place = Place::with("");
    assert_eq!(place.json("config")["settings"], Value::Null);
    place.run("config method digest");
    assert_eq!(place.json("config compactAt 120k")["settings"], json!({"method": "digest", "compactAt": 120_000}));
    fs::write(place.0.path().join("compaction-model.json"), "{broken").unwrap();
    assert_eq!([place.run("config").0, place.run("config ahead off").0, place.run("config reset").0], [2, 2, 0]);
}
