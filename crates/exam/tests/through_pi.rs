//! The whole exam, with every role on a scripted model of a real Pi.
#![cfg(unix)]

use std::process::Command;

use testkit::{Pi, Reply, Request, Value, generate, json};

/// Stock Pi's summariser forgets the port, and ours does not.
fn play(request: &Request) -> Reply {
    let text = &request.last().text;
    let all = |value: Value| (1..=30).map(|number| (number.to_string(), value.clone())).collect::<Value>().to_string();
    let question = |number: usize| {
        let kind = ["wish", "decision", "state", "finding", "change"][number % 5];
        json!({"third": number / 10 + 1, "kind": kind, "question": "Which port?", "answer": "4711"})
    };
    let work = || (0..100).map(|line| format!("- Changed part {line} in round {}.\n", request.index));
    Reply::text(match () {
        () if request.system.contains("write an exam") => (0..30).map(question).collect::<Value>().to_string(),
        () if request.system.contains("Never guess") => {
            all(json!(if text.contains("PORT-4711") { "4711" } else { "unknown" }))
        }
        () if request.system.contains("mark answers") => all(json!(u8::from(text.contains("Answer: 4711")))),
        () if text.contains("hand-over notes") => {
            format!(
                "## Work\n{}## State\n- The port is PORT-4711.\n## Next steps\n- Go on.",
                work().collect::<String>()
            )
        }
        () => testkit::SUMMARY.into(),
    })
}

#[test]
fn nothing_is_spent_until_that_is_asked_for_and_a_second_run_asks_nothing_anew() {
    let pi = Pi::stock().project_file("s.jsonl", generate::session(1, 400_000).file("/project")).script(play).start();
    let exam = |more: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_exam"));
        command.args(["s.jsonl", "--window", "64000"]).args(more);
        command.args(["--pi", concat!(env!("CARGO_MANIFEST_DIR"), "/../../node_modules/.bin/pi")]);
        command.current_dir(&pi.home.project).env("PI_CODING_AGENT_DIR", &pi.home.agent).env("PI_OFFLINE", "1");
        let output = command.output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (code, text) = exam(&[]);
    assert!(code == Some(3) && pi.provider.requests().is_empty(), "{text}");
    assert!(text.contains("writer-s-") && text.matches("summariser-s-").count() == 2, "{text}");

    let spend = ["--spend-on", "mock/chat", "--summariser", "mock/cheap"];
    let (code, text) = exam(&spend);
    let scores = text.lines().find(|line| line.starts_with("Score")).unwrap_or_default();
    assert!(code == Some(0) && text.contains("stock (0): unknown"), "{text}");
    assert_eq!(scores.split_whitespace().skip(3).collect::<Vec<_>>(), ["0.0%", "100.0%"]);
    let requests = pi.provider.requests();
    assert!(requests.iter().all(|it| it.tools.is_empty()));
    assert!(requests.iter().all(|it| it.system.contains("behind an API") == (it.model == "mock/cheap")));

    let kept = || ["report.txt", "s.recommended/checkpoints/001.md"].map(|it| format!("target/exam/{it}"));
    let first = kept().map(|path| pi.home.read_project(&path).unwrap());
    exam(&spend);
    assert_eq!(pi.provider.requests().len(), requests.len());
    assert_eq!(kept().map(|path| pi.home.read_project(&path).unwrap()), first);
}
