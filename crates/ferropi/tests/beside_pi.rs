//! The command and the extension save one file through one transaction.

use std::process::Command;

use testkit::{Pi, Value};

const SAVES: usize = 25;

#[test]
fn no_acknowledged_save_is_lost_among_four_pis_and_four_commands() {
    let folder = tempfile::tempdir().unwrap();
    let agent = folder.path().canonicalize().unwrap();
    let ready = std::sync::Barrier::new(8);
    let writer = |number: usize| {
        let pi = (number < 4).then(|| Pi::with(&["compaction-model"]).start());
        // Pi looks its folder up at each use, so the four can share one without sharing their sessions.
        pi.iter().for_each(|pi| _ = pi.eval(&format!("process.env.PI_CODING_AGENT_DIR = {}", testkit::json!(agent))));
        let is_acknowledged = |when: &String| {
            let words = format!("rules {when} ahead off");
            let Some(pi) = &pi else {
                let mut command = Command::new(env!("CARGO_BIN_EXE_ferropi"));
                return command
                    .arg("config")
                    .args(words.split(' '))
                    .env("PI_CODING_AGENT_DIR", &agent)
                    .output()
                    .unwrap()
                    .status
                    .success();
            };
            pi.command(&format!("/compaction-model {words}")).text().starts_with("Saved.")
        };
        ready.wait();
        (0..SAVES).map(|save| format!("p{number}/{save}")).filter(is_acknowledged).collect::<Vec<_>>()
    };
    let mut acknowledged: Vec<String> = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..8).map(|number| scope.spawn(move || writer(number))).collect();
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });

    let settings: Value = std::fs::read_to_string(agent.join("compaction-model.json")).unwrap().parse().unwrap();
    let mut saved: Vec<_> =
        settings["rules"].as_array().unwrap().iter().map(|rule| rule["when"].as_str().unwrap()).collect();
    saved.sort_unstable();
    acknowledged.sort_unstable();
    assert_eq!(saved, acknowledged);
    assert_eq!(std::fs::read_dir(&agent).unwrap().count(), 1, "no lock or draft is left");
}
