//! The three evidence tools, on a real folder.

use std::fs;

use testkit::{Pi, Reply, Value, json};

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
fn a_repositorys_rules_hold_in_a_folder_of_it_unless_they_ignore_that_folder() {
    let pi = installed().project_file("a.log", "needle").project_file("dist/b", "needle").start();
    pi.home.write_project("src/c.log", "needle");
    pi.home.write_project("src/.gitignore", "\u{feff}!/c.log\r\n");
    let found = |rules: &str| {
        fs::write(pi.home.project.with_file_name(".gitignore"), rules).unwrap();
        run(&pi, "search", json!({"path": ".", "text": "needle"}))["text"].as_str().unwrap().replace(":1: needle", "")
    };
    assert_eq!(found("*.log"), "a.log\ndist/b\nsrc/c.log");
    fs::create_dir(pi.home.project.with_file_name(".git")).unwrap();
    assert_eq!(found("*.log\r\n/project/dist\r\n"), "src/c.log");
    assert_eq!(found("*"), "a.log\ndist/b\nsrc/c.log");
}

#[test]
fn a_search_finds_text_in_a_latin_1_file_and_deep_in_a_tree() {
    let deep = format!("{}a", "d/".repeat(60));
    let pi = installed().project_file(&deep, "needle").start();
    fs::write(pi.home.project.join("old"), b"caf\xe9 needle").unwrap();
    let found = run(&pi, "search", json!({"path": ".", "text": "needle"}));
    assert_eq!(found["text"], format!("old:1: caf\u{fffd} needle\n{deep}:1: needle"));
}

#[test]
fn no_window_or_cut_line_shows_part_of_a_credential() {
    let token = format!("ghp_{}", "Q7".repeat(18));
    let pi =
        installed().project_file("long", format!("needle{} {token} {}", " x".repeat(90), "y ".repeat(9_000))).start();
    pi.home.write_project(
        "key.txt",
        format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", "Q7".repeat(32)),
    );
    for (tool, arguments) in [
        ("read", json!({"path": "long", "byteOffset": 192})),
        ("read", json!({"path": "long", "byteLength": 196})),
        ("read", json!({"path": "key.txt", "offset": 2, "limit": 1})),
        ("search", json!({"path": "long", "text": "needle"})),
        ("search", json!({"path": ".", "text": "needle"})),
    ] {
        let text = run(&pi, tool, arguments)["text"].to_string();
        assert!(text.contains("ed]") && !text.contains("Q7"), "{text:.300}");
    }
    assert_eq!(run(&pi, "search", json!({"path": ".", "text": "Q7"})), json!({"text": "", "truncated": false}));
}

#[test]
fn a_huge_file_is_refused_and_a_search_says_that_it_passed_one_over() {
    let pi = installed().project_file("huge", "x".repeat((16 << 20) + 1)).start();
    assert_eq!(run(&pi, "read", json!({"path": "huge"}))["code"], "io-failed");
    assert_eq!(run(&pi, "search", json!({"path": ".", "text": "x"})), json!({"text": "", "truncated": true}));
}

#[cfg(unix)]
#[test]
fn a_file_that_the_system_keeps_closed_says_so() {
    use std::os::unix::fs::PermissionsExt;
    let pi = installed().start();
    run(&pi, "list", json!({}));
    fs::set_permissions(pi.home.project.join("src/auth.rs"), fs::Permissions::from_mode(0o000)).unwrap();
    // The superuser may read anything.
    let refusal = pi.eval(
        "const user = process.geteuid(), tool = runner.getToolDefinition('magic8ball_read');
         process.seteuid(user || 65534);
         const read = tool.execute('', { path: 'src/auth.rs' }, undefined, undefined, ctx);
         return (await read.finally(() => process.seteuid(user))).details",
    );
    assert_eq!(refusal["code"], "permission-denied");
}

#[test]
fn escape_ends_a_search_where_it_is() {
    // A clock that leaps makes the search give way at each step. Escape comes at its first.
    let escape = r#"export default (pi) => {
        pi.on("tool_call", ({ toolName }, ctx) => {
            if (toolName !== "magic8ball_search") return;
            const now = performance.now.bind(performance);
            globalThis.leaps = 0;
            performance.now = () => now() + 20 * ++leaps;
            setImmediate(() => ctx.abort());
        });
        globalThis.searched = new Promise((resolve) =>
            pi.on("tool_execution_end", (it) => void (it.toolName === "magic8ball_search" && resolve(it.result))));
    };"#;
    let search = Reply::tool("magic8ball_search", json!({"path": ".", "text": "needle"}));
    let pi = configured().extension(escape).script(playing(vec![search], steady)).start();
    (0..50).for_each(|n| pi.home.write_project(&format!("many/{n}/a"), "needle"));
    let mark = pi.begin(&json!(["magic8ball", question()]).to_string());
    let end = pi.wait_for(mark, |event| event.is("tool_execution_end") && event["toolName"] == "magic8ball");
    assert_eq!(end["result"]["details"]["error"]["code"], "cancelled");
    assert_eq!(pi.eval("return (await searched).details.text"), "The search was cancelled.");
    assert_eq!(pi.provider.requests_to(SCOUT).len(), 1);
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
