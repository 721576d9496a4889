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
        ("python3 - <<E\np='m.py'\ns=open('n.py').read()\nopen(d + '/x.csv','w').write(s)\nE", &[]),
        ("(cd web && touch a); touch b; pushd x; popd; cd y; cd -; touch c", &["b", "c", "web/a"]),
        ("bash -c 'cd lib; echo x > a' > log; touch b", &["b", "lib/a", "lib/log"]),
        ("if (( b > 3 )); then :; fi; touch -d yesterday a", &["a"]),
        ("git checkout main; git checkout -- a.rs; git -C sub mv b c", &["a.rs", "sub/b", "sub/c"]),
        ("cp a.rs src; cp -t lib b c; cp run.sh run", &["lib/b", "lib/c", "run", "src/a.rs"]),
        ("curl -o a.zip x.io; npx prettier --write b.ts src", &["a.zip", "b.ts"]),
        ("uv run python -c \"open('a.bin', 'wb')\" > log", &["log"]),
    ];
    for (command, expected) in cases {
        assert_eq!(changed(Draft::default().bash(command, "", 0)), *expected, "{command}");
    }
}

#[test]
fn powershell_and_windows_paths_are_understood() {
    let cases: &[(&str, &[&str])] = &[
        (r#"Set-Content -Encoding utf8 -Path src\a.cs -Value "x""#, &["src/a.cs"]),
        (r#""x" | Out-File .\b.txt; dir > nul; echo x > src\c.txt"#, &["b.txt", "src/c.txt"]),
        ("@'\nif (a > b) { it's }\n'@ | Set-Content a.cs", &["a.cs"]),
        (r"Remove-Item -Force a.dll, bin\b.dll; del /q c.dll", &["a.dll", "bin/b.dll", "c.dll"]),
        (r"Rename-Item src\a.cs b.cs; Copy-Item c.cs -Destination lib\", &["lib/c.cs", "src/a.cs", "src/b.cs"]),
        (r"Set-Location c:\users\li\APP\web; New-Item x.md; New-Item -ItemType Directory y", &["web/x.md"]),
        (r"echo x > /c/Users/Li/app/a.txt; Get-Content tests\b.cs", &["a.txt"]),
        (r#"cmd /c "move a.cs b.cs"; $env:X = 1; & dotnet.exe build"#, &["a.cs", "b.cs"]),
    ];
    for (command, expected) in cases {
        let entries = Draft::default().tool("powershell", json!({"command": command}), "", false).entries();
        let digest = checkpoint::render(&History::of(r"C:\Users\Li\app", &entries), &entries, &Options::new(2));
        assert_eq!(digest.details.modified_files, *expected, "{command}");
        check(&digest.summary, &[], &["Left running", "`echo"]);
    }
}

#[test]
fn other_hosts_may_name_keys_differently_and_only_print_the_exit_code() {
    let mut draft = Draft::default();
    draft.tool("write_to_file", json!({"TargetFile": "a.cs"}), "", false);
    draft.tool("multi_edit", json!({"edits": [{"path": "b.cs"}, {"path": "c.cs"}]}), "", false);
    draft.tool("move_file", json!({"source": "d.cs", "destination": "e.cs"}), "", false);
    draft.tool("create_review_comment", json!({"path": "seen.cs"}), "", false);
    draft.tool("todo_write", json!({"todos": [{"file": "later.cs"}]}), "", false);
    draft.tool("write", json!({"path": "a.cs", "content": {"path": "data.cs"}}), "", false);
    assert_eq!(changed(&draft), ["a.cs", "b.cs", "c.cs", "d.cs", "e.cs"]);
    let digest = |tool, output| Draft::default().tool(tool, json!({"CommandLine": "make"}), output, false).digest();
    for output in ["boom\nExit code: 2", "Process exited with code 2\nboom", r#"{"output":"boom","exit_code":2}"#] {
        check(&digest("run", output), &["`make`: exit 2", "boom"], &[]);
        check(&digest("bash", output), &["`make`: exit 0"], &[]);
    }
    check(&digest("run", "echo usage\nexit 1"), &["`make`: exit 0"], &[]);
}

#[test]
fn a_cause_that_has_a_line_of_its_own_is_kept() {
    let cases = [
        ("--- FAIL: TestSum\n  sum_test.go:9: got 3, want 4\nFAIL", "got 3, want 4"),
        ("Execution failed for task ':a'.\n> Could not resolve a:b\nBUILD FAILED", "Could not resolve a:b"),
        ("FAIL a.test.js\n● calc › adds\nexpect(received)\nExpected: 4\nReceived: 3\n3 | fail()", "Received: 3"),
        ("Failed Adds\nError Message:\nAssert.Equal() Failure\nExpected: 4\nActual: 3", "Actual: 3"),
        ("Traceback (most recent call last):\n  run()\nKeyboardInterrupt", "KeyboardInterrupt"),
    ];
    for (output, cause) in cases {
        check(section(&Draft::default().bash("run-all", output, 1).digest(), "Checks"), &[cause], &[]);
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
    check(&draft.digest(), &["`make`: failed", "`go vet`: exit 2", "<read-files>\nseen.rs"], &[]);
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
        check(section(&digest, "Checks"), &["`run-all`: exit 1", reason], &["... ok"]);
    }
}

#[test]
fn the_cause_comes_before_the_total() {
    let digest = Draft::default().bash("mvn test", "[INFO] BUILD FAILURE\n[ERROR] 预期 20 实际 0", 1).digest();
    check(&digest, &["]\n    [ERROR] 预期 20 实际 0\n    [INFO] BUILD FAILURE"], &[]);
}

#[test]
fn a_change_that_is_not_sure_is_not_listed() {
    let commands = [
        "test -f a || rm b",
        "[ -f a ] && rm b; true",
        "if grep -q x a; then mv a b; fi",
        "git commit -m \"$(cat <<'EOF'\nMove (at last) \"old.rs -> new.rs\"\n\nold.rs -> new.rs\nEOF\n)\"",
        "cd $tmp && echo x > x",
    ];
    for command in commands {
        assert_eq!(changed(Draft::default().bash(command, "", 0)), [""; 0], "{command}");
    }
    let mut draft = Draft::default();
    draft.tool("mcp__github__create_or_update_file", json!({"path": "a.rs"}), "ok", false);
    draft.tool("notion_delete_page", json!({"path": "b"}), "ok", false);
    draft.tool("create_file", json!({"path": "c.rs", "repo": "a/b"}), "ok", false);
    assert_eq!(changed(&draft), [""; 0]);
}

#[test]
fn a_path_is_exact_and_listed_once() {
    let mut draft = Draft::default();
    draft.read("@types/x.d.ts", "").read("https://x.io/a", "").read("$tmp/x", "");
    (1..8).for_each(|range| _ = draft.read(&format!("src/a.rs:{range}0-{range}9"), ""));
    draft.read("/repo/src/a.rs:raw", "");
    assert_eq!(draft.render(|it| it).details.read_files, ["@types/x.d.ts", "https://x.io/a", "src/a.rs"]);
}

#[test]
fn what_was_in_a_removed_folder_is_gone() {
    let mut draft = Draft::default();
    draft.write("tmp/a.rs", "").write("tmp2.rs", "").bash("rm -rf tmp", "", 0);
    check(&draft.digest(), &["\ntmp (deleted)\ntmp2.rs"], &["tmp/a.rs"]);
    check(&draft.write("tmp/b.rs", "").digest(), &["tmp/b.rs"], &["deleted"]);
}

#[test]
fn a_file_that_turns_out_to_be_missing_and_a_refused_page_are_not_given_as_there() {
    let mut draft = Draft::default();
    draft.write("a.md", "").read("b.md", "").read("https://x.io/c", "Failed to fetch (HTTP 404)");
    for path in ["a.md", "b.md"] {
        draft.tool("read", json!({"path": path}), &format!("ENOENT: no such file or directory, access '{path}'"), true);
    }
    check(&draft.digest(), &["a.md (later not found)"], &["b.md", "x.io"]);
    check(&draft.write("a.md", "").digest(), &["a.md\n"], &[]);
}
