//! The whole exam, with every role on a scripted model of a real Pi.
#![cfg(unix)]

use std::process::Command;

use testkit::{Pi, Reply, Request, generate, json};

/// Stock Pi's summariser forgets the port, and ours does not.
fn play(request: &Request) -> Reply {
    let text = &request.last().text;
    let marks = || {
        let answers = text.lines().filter_map(|line| line.split_once(": ")).filter(|(label, _)| label.len() == 2);
        answers.map(|(label, answer)| (label, json!(u8::from(answer == "4711")))).collect::<testkit::Value>()
    };
    Reply::text(match () {
        () if request.system.contains("write an exam") => {
            json!([{"kind": "finding", "question": "Which port?", "answer": "4711"}]).to_string()
        }
        () if request.system.contains("hand-over notes") => "## Findings\n- The port is PORT-4711.".into(),
        () if request.system.contains("taken over") && text.contains("PORT-4711") => json!({"1": "4711"}).to_string(),
        () if request.system.contains("taken over") => json!({"1": "unknown"}).to_string(),
        () if request.system.contains("mark answers") => marks().to_string(),
        () => testkit::SUMMARY.into(),
    })
}

#[test]
fn nothing_is_spent_until_that_is_asked_for_and_nothing_twice() {
    let pi = Pi::stock().project_file("s.jsonl", generate::session(1, 300_000).file("/project")).script(play).start();
    let exam = |more: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_exam"));
        command.args(["s.jsonl", "--systems", "stock,verified-five"]).args(more);
        command.args(["--pi", concat!(env!("CARGO_MANIFEST_DIR"), "/../../node_modules/.bin/pi")]);
        command.current_dir(&pi.home.project).env("PI_CODING_AGENT_DIR", &pi.home.agent).env("PI_OFFLINE", "1");
        let output = command.output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (code, text) = exam(&[]);
    assert!(code == Some(3) && text.contains("writer-s-") && pi.provider.requests().is_empty(), "{text}");

    let (code, text) = exam(&["--spend-on", "mock/chat", "--summariser", "mock/cheap"]);
    let scores = text.lines().find(|line| line.starts_with("Score")).unwrap_or_default();
    assert!(code == Some(0) && text.contains("stock (0): unknown"), "{text}");
    assert_eq!(scores.split_whitespace().skip(3).collect::<Vec<_>>(), ["0.0%", "100.0%"]);
    let requests = pi.provider.requests();
    assert!(requests.iter().all(|it| it.tools.is_empty()));
    assert!(requests.iter().all(|it| !it.system.contains("hand-over notes") || it.model == "mock/cheap"));

    exam(&["--spend-on", "mock/chat", "--summariser", "mock/cheap"]);
    assert_eq!(pi.provider.requests().len(), requests.len());
}
