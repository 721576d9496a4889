//! The three evidence tools, on a real folder.

use testkit::{Pi, Value, json};

use crate::scene::*;

fn run(pi: &Pi, tool: &str, arguments: Value) -> Value {
    pi.eval(&format!(
        "return (await runner.getToolDefinition('magic8ball_{tool}').execute('', {arguments}, undefined, undefined, ctx)).details"
    ))
}

#[test]
fn a_search_passes_over_what_is_ignored_closed_or_masked() {
    let pi = installed().start();
    for path in ["a.log", "src/b.log", "src/keep.log", "out/c", ".env", "auth.json", "node_modules/d", "src/deep/e"] {
        pi.home.write_project(path, "one\r\na needle\r\n");
    }
    pi.home.write_project(".gitignore", "*.log\nout/\n");
    pi.home.write_project("src/.gitignore", "!keep.log\n");
    pi.home.write_project("binary", "needle\0");
    pi.home.write_project("db.txt", "postgres://app:needle9x@db/main");
    let found = json!({"text": "src/keep.log:2: a needle\nsrc/deep/e:2: a needle", "truncated": false});
    for path in [".", "./src/"] {
        assert_eq!(run(&pi, "search", json!({"path": path, "text": "needle"})), found);
    }
    assert_eq!(
        run(&pi, "search", json!({"path": "db.txt", "text": "app"}))["text"],
        "1: postgres://app:[masked]@db/main"
    );
    assert_eq!(run(&pi, "list", json!({}))["text"], ".gitignore\na.log\nbinary\ndb.txt\nout/\nsrc/");
}

#[test]
fn a_search_is_bounded_and_reaches_the_last_of_many_files() {
    let pi = installed().start();
    (0..600).for_each(|n| pi.home.write_project(&format!("many/{n:03}"), format!("{}\nfile {n}", "x".repeat(9_000))));
    let search = |text| run(&pi, "search", json!({"path": "many", "text": text}));
    assert_eq!(search("file 599"), json!({"text": "many/599:2: file 599", "truncated": false}));
    let all = search("file");
    assert!(all["truncated"] == true && all["text"].as_str().unwrap().lines().count() == 200);
    assert!(search("x")["text"].as_str().unwrap().len() <= 16_000);
}

#[cfg(unix)]
#[test]
fn links_pipes_and_ways_out_are_refused() {
    let pi = installed().agent_file("outside", "needle").start();
    let project = &pi.home.project;
    std::os::unix::fs::symlink(&pi.home.agent, project.join("folder")).unwrap();
    std::os::unix::fs::symlink(pi.home.agent.join("outside"), project.join("file")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(project.join("pipe")).status().unwrap().success());
    let code = |path: &str| run(&pi, "read", json!({"path": path}))["code"].clone();
    for path in ["file", "folder/outside", "folder/gone", "../agent/outside", pi.home.agent.to_str().unwrap(), "C:\\a"]
    {
        assert_eq!(code(path), "path-denied", "{path}");
    }
    assert_eq!(["pipe", "src", "src/auth.rs/a"].map(code), ["wrong-type"; 3]);
    assert_eq!(run(&pi, "search", json!({"path": ".", "text": "needle"}))["text"], "");
    assert_eq!(run(&pi, "list", json!({}))["text"], "src/");
}

#[test]
fn a_file_opens_only_under_the_file_systems_own_spelling() {
    let pi = installed().project_file("NOTES", "a").start();
    pi.eval(
        "const { realpathSync } = process.getBuiltinModule('node:fs'), { native } = realpathSync;
         realpathSync.native = (path) => native(path).replace('NOTES', 'notes')",
    );
    assert_eq!(run(&pi, "read", json!({"path": "NOTES"}))["code"], "path-denied");
}
