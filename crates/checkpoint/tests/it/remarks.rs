use super::*;

/// The fact beside a line of State, which always stays.
#[track_caller]
fn fact(draft: &Draft, line: &str) -> String {
    let checkpoint = draft.verified(&format!("## Work\n- Added a cache.\n## State\n{line}"));
    check(&checkpoint.summary, &[line], &[]);
    checkpoint.remarks.into_iter().map(|remark| remark.fact).collect()
}

#[test]
fn the_newest_test_run_stands_beside_a_state_that_it_contradicts() {
    for later in ["ls", "cargo test --no-run", "node -v", "cargo build", "docker exec test-db psql"] {
        let mut draft = Draft::default();
        draft.bash("cargo test", "ok", 0).bash("cargo test", "1 failed", 101).bash(later, "", 0);
        let fact = format!("the newest test run is `cargo test`: exit 101 [ref {}]", Draft::id(3));
        let summary = draft.verified("## Work\n- Added LRU.\n## State\n- All tests pass.\n- Docs remain.").summary;
        check(&summary, &[&format!("- Docs remain.\n(Record: {fact})")], &[]);
    }
    assert_eq!(fact(Draft::default().write("a.rs", ""), "The tests pass."), "no command has run in this session");
}

#[test]
fn nothing_else_is_disputed() {
    let runs: [&[(&str, i32)]; 5] = [
        &[("npx vitest run X", 1), ("npm test", 0)],
        &[("docker compose exec app pytest", 0)],
        &[("./run-everything", 0)],
        &[("npm test | grep passing", 1)],
        &[("npm test", 0), ("npm run lint", 1)],
    ];
    for runs in runs {
        let mut draft = Draft::default();
        runs.iter().for_each(|(command, code)| _ = draft.bash(command, "error: 1 failed", *code));
        assert_eq!(fact(&draft, "All tests pass."), "", "{runs:?}");
    }
    assert_eq!(fact(Draft::default().tool("subagent", json!({"task": "Test"}), "Green", false), "Tests pass."), "");

    let mut draft = Draft::default();
    draft.user("Make it 48").bash("git push 2>&1 | tail", "error: harmless", 0).bash("pytest", "FAILED", 1);
    let lines = [
        "User: the cache capacity is to become 48",
        "I told the user that the tests pass, but none ran",
        "The user chose \"SQLite with WAL\" in the question tool.",
        "Committed and pushed.",
        "40 tests pass and 2 fail.",
        "Make the tests pass.",
    ];
    lines.iter().for_each(|line| assert_eq!(fact(&draft, line), "", "{line}"));
    assert_eq!(draft.verified("## Work\n- All tests pass.").remarks, []);
}
