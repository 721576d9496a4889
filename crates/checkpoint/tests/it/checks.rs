use super::*;

fn checks(draft: &Draft) -> String {
    section(&draft.digest(), "Checks").to_owned()
}

#[test]
fn runs_are_logged_in_order_and_none_replaces_another() {
    let mut draft = Draft::default();
    draft.bash("npm --prefix a test", "Error: old", 1).write("a.rs", "").bash("npm --prefix b test", "ok", 0);
    draft.bash("cd /repo/web && npm run lint", "Error: new", 2);
    let [first, second, third] = [1, 5, 7].map(Draft::id);
    let expected = format!(
        "## Checks (the last runs up to this checkpoint, oldest first)
- `npm --prefix a test`: exit 1 (3 calls back, files changed since) [ref {first}]
- `npm --prefix b test`: exit 0 (1 call back) [ref {second}]
- `cd web && npm run lint`: exit 2 (the last call) [ref {third}]
    Error: new"
    );
    assert_eq!(checks(&draft), expected);
}

#[test]
fn the_log_is_short_and_ends_with_the_newest_run() {
    let mut draft = Draft::default();
    draft.bash("npx vitest run X", "FAIL", 1);
    (0..20).for_each(|_| _ = draft.bash("npm test", "ok", 0));
    let log = checks(&draft);
    check(log.lines().last().unwrap(), &["`npm test`: exit 0 (the last call)"], &[]);
    assert!(log.lines().count() == 7 && !log.contains("vitest"), "{log}");
}

#[test]
fn a_check_is_known_wherever_it_runs() {
    let commands = [
        "docker compose exec app pytest",
        "docker run --rm -v .:/src -w /src golang:1 go test ./...",
        "nix-shell --run pytest",
        "ssh ci make test",
        "ssh ci 'cd app && npm run test:unit'",
        "kubectl exec web -- bundle exec rspec",
        "black --diff .",
    ];
    for command in commands {
        let log = checks(Draft::default().bash(command, "would reformat a.py", 0));
        check(&log, &[&format!("`{command}`: exit 0")], &["passed", "reformat"]);
    }
    for command in ["ssh ci ls tests", "docker logs test", "pip install pytest", "git checkout test"] {
        assert_eq!(checks(Draft::default().bash(command, "", 0)), "", "{command}");
    }
}

#[test]
fn where_the_exit_code_is_hidden_the_last_line_is_quoted_and_not_judged() {
    let cases = [
        ("pytest | tail", "Traceback\n1 error in 0.2s", 0, "1 error in 0.2s"),
        ("npm test && echo good || echo bad", "1 failed\nbad", 0, "bad"),
        ("npm test; echo exit code: $?", "boom\nexit code: 1", 0, "exit code: 1"),
        ("npm test; ./other", "5 passed", 3, "5 passed"),
        ("git push 2>&1 | tail", "error: harmless\nEverything up-to-date", 0, "Everything up-to-date"),
    ];
    for (command, output, code, last) in cases {
        let digest = Draft::default().bash(command, output, code).digest();
        check(
            &digest,
            &[&format!("`: exit code hidden; the call's output ends \"{last}\"")],
            &["`: failed", "`: passed"],
        );
    }
    check(&checks(Draft::default().bash("set -eo pipefail\nnpm test | tail\nls", "Error: x", 0)), &["exit 0"], &[]);
    let pushed = Draft::default().bash("git push 2>&1 | tail", "error: x\n 0a0a0a0..1a2b3c4 main -> main", 0).digest();
    check(&pushed, &["1a2b3c4 main -> main"], &["failed", "error"]);
}

#[test]
fn a_filter_that_reads_like_a_verb_is_still_a_run_and_an_installation_is_none() {
    let (runs, others) = (
        ["cargo test add", "pytest -k remove", "npm test -- list"],
        ["npm add jest", "cypress install", "vitest list", "cargo nextest list"],
    );
    let mut draft = Draft::default();
    runs.iter().chain(&others).for_each(|command| _ = draft.bash(command, "", 0));
    check(&checks(&draft), &runs, &others);
}

#[test]
fn a_search_a_probe_and_an_aborted_command_are_no_failures() {
    let mut draft = Draft::default();
    draft.bash("grep -rn missing src", "", 1).bash("rm a && ls a", "ls: cannot access 'a'", 2);
    draft.bash("npm run check 2>&1 | grep error", "", 1).bash("which rg", "", 1).bash(
        "deno --version",
        "not found",
        127,
    );
    draft.bash("curl localhost/test", "refused", 7).bash("python3 -c 'import x'", "Error: no x", 1);
    for command in ["sleep 600", "cargo test"] {
        draft.tool("bash", json!({"command": command}), "Command aborted", true);
    }
    draft.tool("bash", json!({"command": "go test"}), "Blocked by policy", true);
    draft.tool("edit", json!({"path": "a.rs"}), "Could not find the text", true);
    check(&draft.digest(), &[], &["failed"]);
    assert_eq!(draft.render(|it| it).tally.failures, Default::default());
}

#[test]
fn another_program_s_failure_is_listed_only_while_it_is_the_last_word() {
    let mut draft = Draft::default();
    draft.user("Migrate").bash("./migrate.sh", "error: no table", 1).bash("ls", "", 0);
    check(&checks(&draft), &["`./migrate.sh`: exit 1", "no table"], &[]);
    assert_eq!(checks(draft.clone().write("schema.sql", "")), "");
    assert_eq!(checks(draft.user("Leave it")), "");
}

#[test]
fn a_nested_call_says_no_more_than_its_record() {
    let calls = json!({"complete": false, "calls": [
        {"name": "bash", "arguments": {"command": "npm test | tail"}, "status": "ok"},
        {"name": "bash", "arguments": {"command": "make"}, "status": "unfinished"},
        {"name": "write", "argumentsBytes": 9000, "status": "ok"},
    ]});
    let digest =
        Draft::default().tool("codemode", json!({"code": "…"}), "done", false).with("nestedCalls", calls).digest();
    check(&digest, &["`npm test | tail`: exit code hidden", "`make`: did not finish"], &["exit 0", "modified-files"]);
}
