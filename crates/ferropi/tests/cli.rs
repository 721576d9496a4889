//! The built command, run as a user would.

use std::fs;
use std::process::Command;
use std::time::{Duration, SystemTime};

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
        let output = command
            .args(line.split(' '))
            .current_dir(&folder)
            .envs([("PI_CODING_AGENT_DIR", &folder)])
            .env("TZ", "UTC")
            .env_remove("PI_CODING_AGENT_SESSION_DIR")
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    /// Stores a session where Pi keeps this folder's, as changed on that day.
    fn store(&self, id: &str, day: u64, draft: &Draft) -> &Self {
        let cwd = self.0.path().canonicalize().unwrap().to_string_lossy().into_owned();
        let folder = self.0.path().join(format!("sessions/--{}--", cwd[1..].replace('/', "-")));
        let path = folder.join(format!("2026-01-01T00-00-00-000Z_{id}.jsonl"));
        fs::create_dir_all(folder).and_then(|()| fs::write(&path, draft.file(&cwd).replacen("draft", id, 1))).unwrap();
        let changed = SystemTime::UNIX_EPOCH + Duration::from_secs(day * 86_400);
        fs::File::options().write(true).open(path).unwrap().set_modified(changed).unwrap();
        self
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
        text.contains("User: Never touch prod") && text.contains("`make`: exit 2") && !text.contains('\u{1b}'),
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
        ("digest", "no session for this folder"),
        ("digest abcd", "no session's id starts so"),
        ("digest s.jsonl --keep lots", "120k"),
        ("recall s.jsonl word --limt 3", "--limit"),
        ("recall s.jsonl gone.jsonl word", "gone.jsonl: no such file"),
        ("recall s.jsonl s.jsonl", "the words to look for"),
        ("config compactAt soon", "soon"),
        ("config methd verified", "Did you mean"),
        ("config pin hello", "In Pi"),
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
    assert_eq!(place.json("config timeoutMs 90000")["settings"], json!({"timeoutMs": 90_000}));
    assert_eq!(place.json("config timeoutMs default")["settings"], json!({}));
    place.run("config method digest");
    assert_eq!(place.json("config compactAt 120k")["settings"], json!({"method": "digest", "compactAt": 120_000}));
    fs::write(place.0.path().join("compaction-model.json"), "{broken").unwrap();
    assert_eq!([place.run("config").0, place.run("config ahead off").0, place.run("config reset").0], [2, 2, 0]);
}

#[test]
fn a_session_is_found_without_its_path() {
    let mut older = Draft::default();
    older.user("Older, with password: hunter22").assistant("Ok");
    older.lines[1]["message"]["usage"] = json!({"input": 9, "cost": {"total": 1.5}});
    let place = Place::with("");
    place.store("aaaa1111-0000", 1, &older).store("aaaa2222-0000", 2, Draft::default().user("Newer"));
    let listed = place.run("sessions").1;
    let rows: Vec<_> = listed.lines().skip(1).collect();
    assert!(rows[0].starts_with("2026-01-01 00:00  aaaa2222 ") && rows[0].ends_with("Newer"), "{listed}");
    assert!(rows[1].ends_with("$1.50  Older, with password: [masked]"), "{listed}");
    for (line, request) in [
        ("digest", "Newer"),
        ("digest sessions", "Newer"),
        ("digest AAAA1", "Older"),
        ("recall aaaa1 older", "Older"),
        ("recall newer", "Newer"),
    ] {
        assert!(place.run(line).1.contains(request), "{line}");
    }
    assert!(place.run("inspect aaaa").2.contains("2 sessions"));
    fs::rename(place.0.path().join("sessions"), place.0.path().join("elsewhere")).unwrap();
    fs::write(place.0.path().join("settings.json"), r#"{"sessionDir": "elsewhere"}"#).unwrap();
    assert_eq!(place.json("sessions")["sessions"][1]["cost"], 1.5);
}

#[test]
fn recall_searches_every_session_and_says_where_each_hit_is() {
    let mut noisy = Draft::default();
    for _ in 0..200 {
        noisy.reply(json!([{"type": "thinking", "thinking": "theme"}]), "stop");
    }
    noisy.user("hidden theme").entry(json!({"type": "context_edit", "targetId": Draft::id(200), "replacement": null}));
    noisy.bash("cat x", &format!("{}the THÈME is dark", "filler\n".repeat(50)), 0);
    let place = Place::with(&Draft::default().user("A light theme").file("/repo"));
    place.store("aaaa", 1, &noisy).store("bbbb", 2, Draft::default().user("Which theme?"));
    let (code, text, _) = place.run("recall s.jsonl sessions theme");
    assert!(code == 0 && !text.contains("hidden") && text.contains("The best 3 in 3 sessions"), "{text}");
    assert!(text.contains(&format!("Z_aaaa.jsonl\n[ref {}] result of cat x", Draft::id(203))), "{text}");
    assert_eq!(place.json("recall --all dark theme --limit 1")["passages"][0]["id"], Draft::id(203));
    assert_eq!(place.run("recall --all unicorn").0, 1);
}

#[test]
fn a_word_may_start_with_a_hyphen_and_a_size_may_end_in_k() {
    let place =
        Place::with(&Draft::default().user("Use diff -z and push --force").user(&"word ".repeat(3000)).file("/repo"));
    for line in ["recall s.jsonl diff -z", "recall s.jsonl --limit 1 --force"] {
        assert_eq!(place.json(line)["passages"][0]["id"], Draft::id(0), "{line}");
    }
    assert_eq!(place.json("digest s.jsonl --keep 1k --budget 0.5K")["firstKeptEntryId"], Draft::id(1));
}

#[test]
fn completions_name_the_commands() {
    assert!(
        ["bash", "zsh", "fish"]
            .iter()
            .all(|shell| Place::with("").run(&format!("completions {shell}")).1.contains("sessions"))
    );
}

/// Each step adds 1,000 tokens to a context that is read from the cache.
fn priced(steps: u32) -> Draft {
    let mut draft = Draft::default();
    for step in 0..steps {
        let read = f64::from(step) * 1000.0;
        let cost = json!({"cacheRead": read * 0.5e-6, "cacheWrite": 6.25e-3, "output": 2.5e-3});
        draft.user("Go").assistant("Ok").lines.last_mut().unwrap()["message"]["usage"] =
            json!({"cacheRead": read, "cacheWrite": 1000, "output": 100, "cost": cost});
    }
    draft
}

#[test]
fn bill_says_where_the_money_went_and_what_auto_would_cost() {
    let place = Place::with(&priced(400).file("/repo"));
    let (text, bill) = (place.run("bill s.jsonl").1, place.json("bill s.jsonl"));
    for part in ["$43.40 for 400 requests", "cache reads     $39.90  92%", "400k │", "░░", "██", "% less", "same steps"]
    {
        assert!(text.contains(part), "{part}\n{text}");
    }
    assert!(text.lines().all(|line| line.chars().count() <= 62), "{text}");
    assert!(bill["auto"]["total"].as_f64().unwrap() < 25.0 && bill["sizes"][399] == 400_000, "{text}");
    let total = |price: &str| place.json(&format!("bill s.jsonl --summariser-price {price}"))["auto"]["total"].as_f64();
    assert!(total("0.1,0.5") < total("15,75"));

    place.store("aaaa", 1, &priced(10)).store("bbbb", 2, Draft::default().user("Hi").assistant("Free"));
    assert!(place.run("bill .").1.starts_with("$43.51 in 3 sessions"));
    assert_eq!(place.json("bill --all")["sessions"][0]["requests"], 10);
    assert_eq!(place.run("bill").1, "No usage is recorded in this session.\n");
}

/// Sets a key of each reply.
fn with_replies(mut draft: Draft, key: &str, value: impl Fn(usize) -> Value) -> Draft {
    let replies = draft.lines.iter_mut().filter(|line| line["message"]["role"] == "assistant");
    replies.enumerate().for_each(|(step, line)| line["message"][key] = value(step));
    draft
}

#[test]
fn bill_counts_from_a_day_on_and_by_day_model_or_project() {
    const JANUARY_1: usize = 1_767_225_600_000;
    let draft = with_replies(priced(10), "timestamp", |step| json!(JANUARY_1 + step / 4 * 86_400_000));
    let draft = with_replies(draft, "model", |step| json!(["large", "small"][step / 7]));
    let place = Place::with("");
    place.store("aaaa", 30_000, &draft);
    fs::create_dir(place.0.path().join("sessions/--other--")).unwrap();
    fs::write(place.0.path().join("sessions/--other--/b.jsonl"), priced(3).file("/other")).unwrap();
    let requests = |line: &str| {
        let groups = place.json(&format!("bill {line}"))["groups"].take();
        groups.as_array().unwrap().iter().map(|group| group["requests"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(requests("--by day"), [4, 4, 2]);
    assert_eq!(requests("--by Day --since 2026-01-02"), [4, 2]);
    assert_eq!(requests("--by model"), [7, 3]);
    assert_eq!(requests("--by project"), [10, 3]);
    assert_eq!(place.json("bill --all-projects")["sessions"].as_array().unwrap().len(), 2);
    assert!(place.run("bill --since 1h").1.starts_with("No usage is recorded since"));
    assert!(
        ["1m", "01/02/2026", "soon"].iter().all(|it| place.run(&format!("bill --since {it}")).2.contains("7d or 1mo"))
    );
}

#[test]
fn bill_gives_each_cache_miss_its_cause_and_names_requests_without_a_price() {
    let usage = |step: usize| match step {
        0..5 => json!({"cacheWrite": 50_000 + step, "cost": {"cacheWrite": 0.3}}),
        _ => json!({"input": 100}),
    };
    let draft = with_replies(with_replies(priced(7), "usage", usage), "model", |step| json!(["a", "b"][step / 4]));
    let draft = with_replies(draft, "timestamp", |step| json!(1 + step.min(2) * 600_000));
    let place = Place::with(&draft.file("/repo"));
    let text = place.run("bill s.jsonl").1;
    for part in
        ["2 after a pause", "1 after a switch of model", "1 after a changed prompt", "2 of 7 requests have no price"]
    {
        assert!(text.contains(part), "{part}\n{text}");
    }
    assert_eq!(place.json("bill s.jsonl")["misses"]["dearest"].as_array().unwrap().len(), 3);
}

#[test]
fn subagents_count_once_whether_in_a_result_or_in_a_file_or_both() {
    let in_a_file = json!({"usage": {"input": 0, "output": 1_000, "cacheRead": 45_000, "cost": 0.11}});
    let results = json!({"results": [in_a_file, {"model": "haiku", "usage": {"input": 9, "cost": 3.0}}]});
    let mut parent = priced(1);
    parent.message(json!({"role": "toolResult", "toolName": "subagent", "content": "Done", "details": results}));
    let place = Place::with(&parent.file("/repo"));
    let subagents = |line: &str| (place.json(line)["spent"]["subagents"].as_f64().unwrap() * 100.0).round();
    assert_eq!(subagents("bill s.jsonl"), 311.0);
    for (folder, steps) in [("s/a/run-0/deep", 10), ("s/b/run-0/deep", 20)] {
        fs::create_dir_all(place.0.path().join(folder)).unwrap();
        fs::write(place.0.path().join(folder).join("session.jsonl"), priced(steps).file("/repo")).unwrap();
    }
    assert_eq!([subagents("bill s.jsonl"), subagents("bill .")], [338.0; 2]);
    assert_eq!(place.json("bill .")["sessions"].as_array().unwrap().len(), 1);
}

#[test]
fn a_subagent_counts_once_as_a_fork_beside_a_fork_and_as_a_tools_usage() {
    let header = r#""parentSession":"/old/s.jsonl","timestamp":"2026-02-01T00:00:00.000Z""#;
    let forked = |draft: &Draft| draft.file("/repo").replacen(r#""timestamp":"2026-01-01T00:00:00.000Z""#, header, 1);
    let total = |parent: &Draft, child: String, has_fork: bool| {
        let place = Place::with(&parent.file("/repo"));
        fs::create_dir_all(place.0.path().join("s/run")).unwrap();
        fs::write(place.0.path().join("s/run/session.jsonl"), child).unwrap();
        fs::write(place.0.path().join("fork.jsonl"), if has_fork { forked(parent) } else { String::new() }).unwrap();
        let line = if has_fork { "bill ." } else { "bill s.jsonl" };
        (place.json(line)["total"].as_f64().unwrap() * 100.0).round()
    };
    let child = || priced(10).file("/repo");
    assert_eq!(total(&priced(10), forked(&priced(10)), false), 11.0);
    let expected = total(&priced(1), child(), false);
    let usage = |cost: Value| json!({"input": 0, "output": 1_000, "cacheRead": 45_000, "cost": cost});
    let details = json!({"results": [{"usage": usage(json!(0.11))}]});
    let mut result = json!({"role": "toolResult", "toolName": "subagent", "details": details, "timestamp": 1});
    assert_eq!(total(priced(1).message(result.clone()), child(), true), expected);
    result["usage"] = usage(json!({"total": 0.11}));
    assert_eq!(total(priced(1).message(result), child(), false), expected);
}

#[test]
fn subagents_with_no_price_and_the_start_of_a_period_are_named() {
    let details = json!({"results": [{"model": "glm", "usage": {"input": 9_000, "cost": 0}}]});
    let result = json!({"role": "toolResult", "toolName": "subagent", "details": details});
    let place = Place::with(&priced(1).message(result).file("/repo"));
    let text = place.run("bill s.jsonl").1;
    assert!(text.contains("1 of the subagents' calls have no price") && text.contains("glm"), "{text}");
    assert!(Place::with(&priced(1).file("/repo")).run("bill s.jsonl --since 1d").1.contains(" since 20"));
}

#[test]
fn both_of_two_entries_on_one_line_are_read() {
    let file = priced(3).file("/repo");
    let (last_line, place) = (file.trim_end().rfind('\n').unwrap(), Place::with(""));
    fs::write(place.0.path().join("s.jsonl"), format!("{}{}", &file[..last_line], &file[last_line + 1..])).unwrap();
    let (_, text, warnings) = place.run("bill s.jsonl");
    assert!(text.contains("for 3 requests") && warnings.is_empty(), "{text}{warnings}");
}

#[test]
fn what_a_fork_copied_is_paid_for_once() {
    let place = Place::with(&priced(10).file("/repo"));
    let header = r#""parentSession":"/old/s.jsonl","timestamp":"2026-02-01T00:00:00.000Z""#;
    let fork = priced(10).file("/repo").replacen(r#""timestamp":"2026-01-01T00:00:00.000Z""#, header, 1);
    fs::write(place.0.path().join("fork.jsonl"), fork).unwrap();
    let totals = ["s.jsonl", "fork.jsonl", "."].map(|it| place.json(&format!("bill {it}"))["total"].as_f64().unwrap());
    assert!(totals[0] > 0.0 && totals == [totals[0]; 3], "{totals:?}");
}

#[test]
fn a_hand_off_reaches_back_into_its_parent_up_to_the_leaf() {
    let place = Place::with(&Draft::default().user("Never touch prod").user("Said afterwards").file("/repo"));
    let mut child = Draft::default();
    let link = json!({"version": 1, "parent": "s.jsonl", "sessionId": "draft", "leaf": Draft::id(0)});
    child.user("Hand-off: title").custom("ferropi.handoff", link);
    child.compaction("The old checkpoint", 1, json!({"ferropi": 2, "method": "digest"})).user("New task");
    let ids = (0..4).map(Draft::id);
    let text = ids.fold(child.file("/repo"), |text, id| text.replace(&format!("d\":\"{id}"), &format!("d\":\"c{id}")));
    fs::write(place.0.path().join("child.jsonl"), text).unwrap();
    let digest = place.run("digest child.jsonl").1;
    assert!(digest.contains("User: Never touch prod\n- User: New task"), "{digest}");
    assert_eq!(place.run("recall child.jsonl prod").0, 0);

    fs::remove_file(place.0.path().join("s.jsonl")).unwrap();
    let (_, digest, warning) = place.run("digest child.jsonl");
    assert!(
        digest.contains("The old checkpoint") && !digest.contains("title") && warning.contains("s.jsonl"),
        "{digest}"
    );
}

#[test]
fn sessions_are_found_from_a_subfolder_named_and_grouped_by_hand_off() {
    let place = Place::with("");
    let (mut first, mut child) = (Draft::default(), Draft::default());
    first.user("Import").entry(json!({"type": "session_info", "name": "The importer"}));
    child
        .user("Hand-off: refunds")
        .custom("ferropi.handoff", json!({"version": 1, "parent": "", "sessionId": "aaaa", "leaf": ""}));
    place.store("aaaa", 1, &first).store("bbbb", 2, Draft::default().user("Other")).store("cccc", 3, &child);
    fs::create_dir(place.0.path().join("src")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ferropi"));
    command.arg("sessions").current_dir(place.0.path().join("src")).env("PI_CODING_AGENT_DIR", place.0.path());
    let listed = String::from_utf8(command.output().unwrap().stdout).unwrap();
    let ends = ["request", "Hand-off: refunds", "└ from: The importer", "Other", "", ": pi --session cccc"];
    assert!(listed.lines().count() == 6 && listed.lines().zip(ends).all(|(line, end)| line.ends_with(end)), "{listed}");
    place.store("aaaa", 4, &first);
    assert!(String::from_utf8(command.output().unwrap().stdout).unwrap().ends_with("pi --session aaaa\n"));
}
