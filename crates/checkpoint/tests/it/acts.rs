use super::*;

fn acts(draft: &Draft) -> String {
    section(&draft.digest(), "Acts").to_owned()
}

#[test]
fn commits_pushes_links_and_mail_are_there_as_done() {
    let mut draft = Draft::default();
    draft.bash("git switch -c fix", "Switched to a new branch 'fix'", 0);
    draft.bash("git add -A && git commit -m 'Fix it'", "[fix 1a2b3c4] Fix it\n 1 file changed", 0);
    draft.bash("git push | tail -1", "   0a0a0a0..1a2b3c4  fix -> fix", 0);
    draft.bash("gh pr create --fill", "https://github.com/a/b/pull/7", 0).bash("mail -s Done a@b.io < note", "", 0);
    draft.tool("send_email", json!({"to": "c@d.io"}), "Sent as 4711", false);
    draft.bash("git commit -m Nothing", "nothing to commit", 1).bash(
        "gh pr view 8",
        "https://github.com/a/b/pull/8",
        0,
    );
    let present =
        ["branch `fix`", "[fix 1a2b3c4] Fix it", "1a2b3c4 fix -> fix", "pull/7", "a@b.io`: done", "Sent as 4711"];
    check(&acts(&draft), &present, &["Nothing", "pull/8"]);
}

#[test]
fn a_commit_does_not_hide_that_the_push_after_it_failed() {
    let mut draft = Draft::default();
    draft.bash("git commit -m 'Fix it' && git push", "[fix 1a2b3c4] Fix it\nfatal: no upstream branch", 128);
    check(&acts(&draft), &["`git push`: the call ended with exit 128", "[fix 1a2b3c4] Fix it"], &["done"]);
}

#[test]
fn a_job_is_listed_with_its_id_until_it_is_stopped() {
    let container = "3f4e5d6c7b8a".repeat(6);
    let mut draft = Draft::default();
    draft.bash("nohup node server.js > out.log 2>&1 & echo $!", "4242", 0).bash(
        "docker run -d redis",
        &container[..64],
        0,
    );
    draft.bash("sleep 1 & wait", "", 0).bash("a && b", "", 0).bash("grep -rn stop src", "src/server.js: stop", 0);
    check(&acts(&draft), &["as 4242", "server.js", "as 3f4e5d6c7b8a"], &["sleep", "a && b", "ran later"]);
    check(&acts(draft.bash("pkill -f 'node.*server'", "", 143)), &["redis"], &["server.js"]);
    check(&acts(draft.bash("kill 99999", "", 0)), &["`kill 99999` ran later"], &[]);
    assert_eq!(acts(draft.bash("docker stop 3f4e", "", 0)), "");
}

#[test]
fn the_todo_list_is_given_as_it_last_stood() {
    let (mut draft, mut todos) = (Draft::default(), Vec::new());
    for id in 1..=5 {
        todos.push(json!({"id": id, "text": format!("Item {id}"), "done": false}));
        draft.tool("todo", json!({"action": "add"}), "Added", false).with("details", json!({"todos": todos}));
    }
    for id in [2, 4] {
        todos[id - 1]["done"] = true.into();
        draft
            .tool("todo", json!({"action": "toggle", "id": id}), "Toggled", false)
            .with("details", json!({"todos": todos}));
    }
    check(&draft.digest(), &["- [ ] Item 1\n- [x] Item 2\n- [ ] Item 3\n- [x] Item 4\n- [ ] Item 5"], &[]);
    check(&draft.request(), &["id: 2", "id: 4"], &[]);
    draft.tool("TodoWrite", json!({"todos": [{"content": "Ship", "status": "pending"}]}), "ok", false);
    check(&draft.digest(), &["- [ ] Ship"], &["Item"]);
}
