//! Whole trials with a scripted agent, through the folder and on a model of a real Pi.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use testkit::{Pi, Reply, Request, assert_has, assert_lacks, json};

const READ: &str = "<call tool=\"read\">\n<arg name=\"path\">log</arg>\n</call>";
const WRITE: &str =
    "<call tool=\"write\">\n<arg name=\"path\">out.txt</arg>\n<arg name=\"content\">\n\"a\\b\" $x\n</arg>\n</call>";

fn trial(folder: &Path, requests: usize) -> Command {
    let requests: Vec<_> = (0..requests).map(|number| format!("Request {number}.")).collect();
    let test = r#"cmp -s out.txt "$TASK/hidden/out.txt" && echo "1 passed, 0 failed" || echo "0 passed, 1 failed""#;
    let task = json!({"name": "small", "setup": "seq 100000 101900 > log", "requests": requests, "test": test});
    std::fs::create_dir_all(folder.join("task/hidden")).unwrap();
    std::fs::write(folder.join("task/hidden/out.txt"), "\"a\\b\" $x\n").unwrap();
    std::fs::write(folder.join("task/task.json"), task.to_string()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_trial"));
    command.args(["task", "--window", "32000", "--reserve", "8000", "--keep", "4000"]);
    command.current_dir(folder).env("TMPDIR", folder);
    command
}

/// Runs the command at the end of a request.
fn hand_in(request: &str, reply: &str) -> String {
    let command = request.lines().rfind(|line| line.ends_with("<<'END_OF_REPLY'")).expect(request);
    let output = Command::new("bash").args(["-c", &format!("{command}\n{reply}\nEND_OF_REPLY")]).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn row<'a>(report: &'a str, name: &str) -> Vec<&'a str> {
    report.lines().find_map(|line| line.strip_prefix(name)).expect(report).split_whitespace().collect()
}

#[test]
fn one_model_sees_only_what_is_new_until_a_compaction_and_then_a_fresh_one_takes_over() {
    let folder = tempfile::tempdir().unwrap();
    let mut child = trial(folder.path(), 1).args(["--systems", "stock"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = std::fs::read_to_string(lines.next().unwrap()).unwrap();
    assert_has(&hand_in(&first, "<call tool=\"bash\">"), &["nothing was handed in", "or </call>"]);
    let second =
        hand_in(&first, "<call tool=\"bash\">\n<arg name=\"command\">sleep 0.4; echo \"[$TASK]\"</arg>\n</call>");
    assert_has(&second, &["RESULT OF CALL 1: bash", "[]"]);
    assert_lacks(&second, &["Request 0.", "sleep"]);
    assert_has(&hand_in(&first, "Done."), &["has been answered"]);

    let reader = std::thread::spawn(move || {
        let mut request = second;
        while request.contains("END_OF_REPLY") {
            request = hand_in(&request, READ);
        }
        request
    });
    let fresh = loop {
        let path = lines.next().unwrap();
        match path.contains("summariser-") {
            true => std::fs::write(path.replace(".request.", ".reply."), "The log was read.").unwrap(),
            false => break std::fs::read_to_string(path).unwrap(),
        }
    };
    assert_has(&reader.join().unwrap(), &["your part is over"]);
    assert_has(&fresh, &["===== SYSTEM", "The log was read."]);
    assert_has(&hand_in(&hand_in(&fresh, WRITE), "Done."), &["your part is over"]);
    let report = lines.collect::<Vec<_>>().join("\n");
    assert!(child.wait().unwrap().success());
    let cells = row(&report, "stock a");
    assert_eq!([cells[0], cells[4]], ["1", "1"], "{report}");
}

#[test]
fn every_system_runs_on_the_users_own_model_and_a_finished_run_is_not_paid_again() {
    let play = |request: &Request| {
        let last = request.last().text.rsplit("\n===== ").next().unwrap();
        let work = (0..40).map(|line| format!("- Read part {line} of the log in round {}.\n", request.index));
        Reply::text(match () {
            () if request.model == "mock/cheap" => {
                format!("## Work\n{}## State\n- Fine.\n## Next steps\n- Go on.", work.collect::<String>())
            }
            () if last.contains("Request 8.") => WRITE.into(),
            () if last.starts_with("USER") => READ.into(),
            () => "Done.".into(),
        })
    };
    let pi = Pi::stock().script(play).start();
    let run = || {
        let mut command = trial(&pi.home.project, 9);
        command.args(["--spend-on", "mock/chat", "--summariser", "mock/cheap"]);
        command.args(["--pi", concat!(env!("CARGO_MANIFEST_DIR"), "/../../node_modules/.bin/pi")]);
        let output = command.env("PI_CODING_AGENT_DIR", &pi.home.agent).env("PI_OFFLINE", "1").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let report = run();
    for system in ["none", "stock", "digest", "recommended"] {
        let cells = row(&report, &format!("{system} a"));
        assert_eq!((cells[0], cells[3], cells[4] == "0"), ("1", "18", system == "none"), "{report}");
    }
    let requests = pi.provider.requests().len();
    assert_eq!((run(), pi.provider.requests().len()), (report, requests));
}
