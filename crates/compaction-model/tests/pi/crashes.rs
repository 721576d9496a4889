//! Pi is killed, or the disk fails, at each step of a save and of a compaction.

use testkit::{Pi, Reply, json};

use crate::scene::*;

/// Runs `fault` in place of the file operation number `step` from now, counting those that change something.
fn sabotage(pi: &Pi, step: usize, fault: &str) {
    pi.eval(&format!(
        "const fs = process.getBuiltinModule('fs');
         let left = {step};
         for (const name of ['mkdirSync', 'writeFileSync', 'appendFileSync', 'fsyncSync', 'renameSync', 'linkSync', 'unlinkSync']) {{
             const real = fs[name];
             fs[name] = (...args) => {{
                 if (globalThis.armed && left-- === 0) {{ {fault} }}
                 return real(...args);
             }};
         }}
         process.getBuiltinModule('module').syncBuiltinESMExports();
         process.stdin.prependOnceListener('data', () => globalThis.armed = true);"
    ));
}

/// Sends a command, and says whether Pi lived to answer it.
fn survives(pi: &Pi, command: testkit::Value) -> bool {
    let mark = pi.send(command);
    pi.wait_for(mark, |event| event.is("response") || event.is(testkit::EXITED)).is("response")
}

const KILL: &str = "process.kill(process.pid, 'SIGKILL')";

#[test]
fn killed_at_any_step_of_a_save_the_settings_are_the_old_or_the_new() {
    let [old, new] = [json!({"model": named(CHEAP)}), json!({"model": named(CHEAP), "method": "digest"})];
    for step in 0.. {
        let mut pi = standard().start();
        sabotage(&pi, step, KILL);
        if survives(&pi, json!({"type": "prompt", "message": "/compaction-model method digest"})) {
            return assert!(step >= 5 && saved(&pi) == new);
        }
        assert!([&old, &new].contains(&&saved(&pi)), "step {step}");
        pi.restart();
        let report = pi.command("/compaction-model ahead off").text();
        assert!(report.starts_with("Saved.") || report.contains("compaction-model.json.lock"), "{report}");
    }
}

#[test]
fn a_full_disk_is_named_and_leaves_the_old_settings_and_no_litter() {
    for step in 0..4 {
        let pi = standard().start();
        sabotage(&pi, step, "throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' })");
        assert_has(&pi.command("/compaction-model method digest").text(), &["Nothing was saved", "no space left"]);
        assert_eq!(saved(&pi), json!({"model": named(CHEAP)}));
        let names =
            std::fs::read_dir(&pi.home.agent).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        assert_eq!(names.filter(|name| name.starts_with(FILE)).count(), 1);
    }
}

#[test]
fn killed_at_any_write_of_a_run_that_clips_and_compacts_the_session_goes_on() {
    for step in 0.. {
        let mut pi = verified().model(window(64_000)).session(&whole_turns(8)).start();
        sabotage(&pi, step, KILL);
        let mark = pi.begin(&format!("Never touch prod.\n{}", bulk(1, 75_000)));
        if pi.wait_for(mark, |event| event.is("agent_settled") || event.is(testkit::EXITED)).is("agent_settled") {
            // Notes that are stored after the run may still kill it, so Pi is not asked.
            let session = std::fs::read_to_string(pi.home.session()).unwrap();
            return assert!(step >= 6 && session.matches(r#"{"type":"compaction""#).count() == 1);
        }
        pi.restart();
        pi.provider.script(Reply::usual);
        assert_eq!(pi.prompt("Go on.").answer().unwrap(), "Done.", "step {step}");
        assert_has(&pi.provider.requests_to(CHAT).pop().unwrap().text(), &["Request 0."]);
    }
}
