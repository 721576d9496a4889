use super::*;

fn checks(draft: &Draft) -> String {
    section(&draft.digest(), "Checks").to_owned()
}

#[test]
fn a_wider_run_replaces_a_narrower_one_and_not_the_reverse() {
    let mut draft = Draft::default();
    draft.bash("cargo test login", "FAILED", 101).write("a.rs", "").bash("cargo test", "ok", 0);
    check(&checks(&draft), &["`cargo test`: passed"], &["failed", "login", "changed since"]);
    draft.bash("cargo test", "FAILED", 101).write("a.rs", "").bash("cargo test login", "ok", 0);
    check(&checks(&draft), &["`cargo test`: failed, exit 101", "files changed since", "login`: passed"], &[]);
}

#[test]
fn a_failure_stands_until_its_check_runs_again_in_its_folder() {
    let mut draft = Draft::default();
    draft.bash("cd api && npm test", "1 failed", 1).bash("ls", "", 0).bash("cd web && npm test", "ok", 0);
    check(&checks(&draft), &["`cd api && npm test`: failed", "`cd web && npm test`: passed"], &[]);
    let cut = draft.lines.len();
    draft.bash("cd /repo/api &&  npm run test 2>&1", "ok", 0);
    check(&draft.render(|options| Options { cut, ..options }).summary, &[], &["failed"]);
    check(&checks(&draft), &[], &["failed"]);
}

#[test]
fn a_failed_build_is_settled_by_a_later_check_of_the_changed_files() {
    let mut draft = Draft::default();
    draft.bash("cd app && npx tsc --noEmit", "error TS2304", 2).write("app/a.ts", "").bash("npm run check", "", 0);
    check(&checks(&draft), &["`npm run check`: passed"], &["tsc"]);
    draft.bash("npx tsc", "error TS2304", 2).write("app/a.ts", "").bash("npm run check | tail", "Checked 3 files", 0);
    check(&checks(&draft), &["Its output ends: Checked 3 files"], &["tsc"]);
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
    check(&checks(&draft), &["`./migrate.sh`: failed, exit 1", "no table"], &[]);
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
    check(&digest, &["`npm test | tail`: its own exit code is hidden"], &["passed", "make", "modified-files"]);
}
