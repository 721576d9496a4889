use super::*;

fn changed(draft: &Draft) -> Vec<String> {
    draft.render(|options| options).details.modified_files
}

#[test]
fn shell_writes_count_as_changes() {
    let cases: &[(&str, &[&str])] = &[
        ("echo x > b.rs", &["b.rs"]),
        ("echo 'a > b' 2>&1 >/dev/null", &[]),
        ("cd src && printf x >>\"my file.rs\" 2> ../err.log", &["err.log", "src/my file.rs"]),
        ("cat > a.sh <<'EOF'\necho no > inner\nEOF\ntouch b", &["a.sh", "b"]),
        ("cat <<-END | sudo tee -a /etc/x\n\ta > b\n\tEND", &["/etc/x"]),
        ("sed -i '' 's/a/b/' x.ts y.ts; sed -n 1p z.ts", &["x.ts", "y.ts"]),
        ("perl -pi -e 's/a/b/' x.pl", &["x.pl"]),
        ("git mv a.rs b.rs && cp c.rs lib/ && rm -f /repo/d.rs", &["a.rs", "b.rs", "d.rs", "lib/c.rs"]),
        ("echo x > $OUT; rm *.o; echo $(date > t) # > c", &[]),
        ("[[ a > b ]] && echo x", &[]),
        ("git apply <<EOF\n--- a/p.c\n+++ b/p.c\nEOF", &["p.c"]),
        ("python3 - <<E\np='m.py'\ns=open('n.py').read()\nopen(p,'w').write(s)\nE", &["m.py"]),
    ];
    for (command, expected) in cases {
        assert_eq!(changed(Draft::default().bash(command, "", 0)), *expected, "{command}");
    }
}

#[test]
fn what_failed_changed_nothing_but_what_came_before_it_did() {
    let mut draft = Draft::default();
    draft.tool("edit", json!({"path": "a.rs"}), "Could not find the text", true).bash("echo x > b.rs", "", 0);
    draft.bash("cp missing.rs c.rs", "cp: cannot stat", 1).bash("echo x > d.rs && cargo test", "FAILED", 1);
    assert_eq!(changed(&draft), ["b.rs", "d.rs"]);
}

#[test]
fn other_hosts_tools_and_nested_calls_are_understood() {
    let mut draft = Draft::default();
    draft.tool("MultiEdit", json!({"file_path": "/repo/./a.rs"}), "ok", false);
    draft.tool("editor", json!({"command": "str_replace", "path": "b.rs"}), "ok", false);
    draft.tool("editor", json!({"command": "view", "path": "seen.rs"}), "ok", false);
    draft.tool("apply_patch", json!({"input": "*** Begin Patch\n*** Add File: c.rs\n+x"}), "ok", false);
    draft.tool("shell", json!({"command": ["bash", "-lc", "touch d.rs"], "workdir": "/repo/sub"}), "", false);
    draft.tool("codemode", json!({"code": "…"}), "done", false);
    draft.lines.last_mut().unwrap()["message"]["nestedCalls"] = json!({"calls": [
        {"name": "write", "arguments": {"path": "e.rs"}, "status": "ok"},
        {"name": "bash", "arguments": {"command": "make"}, "status": "error", "error": "make: *** no rule"},
    ]});
    draft.message(json!({"role": "bashExecution", "command": "go vet", "output": "bad verb", "exitCode": 2}));
    assert_eq!(changed(&draft), ["a.rs", "b.rs", "c.rs", "e.rs", "sub/d.rs"]);
    check(&draft.digest(), &["`make` failed", "no rule", "`go vet` exit 2", "<read-files>\nseen.rs"], &[]);
}

#[test]
fn the_line_that_says_why_is_found_among_hundreds() {
    let reasons = [
        "test parse::empty ... FAILED",
        "FAILED tests/test_a.py::test_b - KeyError: 'x'",
        "--- FAIL: TestSum (0.00s)",
        "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
        "main.c:3:1: error: expected ';'",
        "错误：找不到模块",
    ];
    let passing = lines(300, |number| format!("test handles_error_{number} ... ok"));
    for reason in reasons {
        let digest = Draft::default().bash("run-all", &format!("{passing}\n\u{1b}[31m{reason}\n{passing}"), 1).digest();
        check(section(&digest, "Open failures"), &["`run-all` exit 1", reason], &["... ok"]);
    }
}

#[test]
fn only_a_success_of_the_same_command_in_the_same_folder_closes_a_failure() {
    let mut draft = Draft::default();
    draft.bash("cd api && npm test", "1 failed", 1).bash("ls", "", 0).bash("cd web && npm test", "ok", 0);
    check(section(&draft.digest(), "Open failures"), &["cd api && npm test"], &["passed"]);
    let cut = draft.lines.len();
    draft.bash("cd /repo/api &&  npm test", "ok", 0);
    check(&draft.render(|options| Options { cut, ..options }).summary, &["it passes after this checkpoint"], &[]);
    check(&draft.digest(), &[], &["Open failures"]);
}

#[test]
fn the_cause_comes_before_the_total() {
    let digest = Draft::default().bash("mvn test", "[INFO] BUILD FAILURE\n[ERROR] 预期 20 实际 0", 1).digest();
    check(&digest, &["]\n    [ERROR] 预期 20 实际 0\n    [INFO] BUILD FAILURE"], &[]);
}

#[test]
fn a_pipe_does_not_hide_a_failure() {
    let mut draft = Draft::default();
    draft.bash("cargo test 2>&1 | tail -5", "test result: FAILED. 3 passed; 1 failed", 0);
    draft.bash("grep FAILED old.log | head", "FAILED long ago", 0);
    check(section(&draft.digest(), "Open failures"), &["cargo test"], &["grep"]);
    draft.bash("cargo test | tail -1", "test result: ok. 4 passed; 0 failed", 0);
    check(&draft.digest(), &[], &["Open failures"]);
}

#[test]
fn a_job_is_listed_until_it_is_stopped() {
    let mut draft = Draft::default();
    draft.bash("nohup node server.js > out.log 2>&1 &", "", 0).bash("docker compose up -d", "", 0);
    draft.bash("sleep 1 & wait", "", 0).bash("a && b", "", 0);
    check(section(&draft.digest(), "State"), &["server.js", "compose up"], &["sleep", "a && b"]);
    draft.bash("pkill -f server.js", "", 0).bash("docker compose down", "", 0);
    check(&draft.digest(), &[], &["Left running"]);
}
