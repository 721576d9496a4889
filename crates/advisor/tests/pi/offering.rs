//! Until it is configured, the package adds nothing to a request.

use testkit::{Pi, Setup, assert_has, assert_lacks, json};

use crate::scene::*;

const OURS: [&str; 4] = ["advisor_sessions", "Use advisor when", "socratic-reasoning", "adversarial-review"];

fn next_request(pi: &Pi) -> String {
    pi.prompt("Hello.");
    let request = pi.provider.last();
    format!("{:?}{}", request.tools, request.text())
}

#[test]
fn unconfigured_it_sends_what_stock_pi_sends_and_keeps_other_skills() {
    let skill = "---\nname: mine\ndescription: The user's own.\n---\nText.";
    let sent = |setup: Setup| {
        let pi = setup.agent_file("skills/mine/SKILL.md", skill).start();
        next_request(&pi).replace(pi.home.agent.parent().unwrap().to_str().unwrap(), "")
    };
    assert_eq!(sent(installed()), sent(Pi::stock()));
}

#[test]
fn unconfigured_it_hides_only_its_own_skills_however_it_is_loaded() {
    let commands = installed().start().eval("return pi.getCommands().find((it) => it.name === 'advisor').sourceInfo");
    let entry = commands["path"].as_str().unwrap();
    let package = entry.strip_suffix("index.ts").unwrap();
    for by_flag in [true, false] {
        let skill = "---\nname: theirs\ndescription: Somebody else's.\n---\nText.";
        let setup = Pi::stock().agent_file("other/skills/theirs/SKILL.md", skill);
        let other = setup.home.agent.join("other").to_str().unwrap().to_owned();
        let setup = match by_flag {
            true => setup.args(&["-e", package, "-e", &other]),
            false => setup.settings(json!({"extensions": [entry], "skills": [other, format!("{package}skills")]})),
        };
        let sent = next_request(&setup.start());
        assert_has(&sent, &["Somebody else"]);
        assert_lacks(&sent, &OURS);
    }
}

#[test]
fn tools_guidelines_and_skills_come_with_the_settings_without_a_reload() {
    let by_command = |pi: &Pi| drop(pi.command("/advisor model wise sage"));
    let by_hand = |pi: &Pi| pi.home.write_agent(FILE, json!({"model": sage()}));
    for configure in [by_command as fn(&Pi), by_hand] {
        let pi = installed().start();
        assert_lacks(&next_request(&pi), &OURS);
        configure(&pi);
        assert_has(&next_request(&pi), &OURS);
        pi.home.write_agent(FILE, "{}");
        pi.prompt("Hello.");
        assert_lacks(&pi.provider.last().tools.join(" "), &["advisor"]);
    }
}

#[test]
fn a_tool_that_the_user_switched_off_stays_off() {
    let pi = configured().start();
    pi.eval("pi.setActiveTools(['read'])");
    pi.prompt("Hello.");
    assert_eq!(pi.provider.last().tools, ["read"]);
    let pi = configured().args(&["--tools", "read,advisor"]).start();
    assert_eq!((pi.tools(), pi.stderr()), (vec!["read".into(), "advisor".into()], String::new()));
}

#[test]
fn settings_that_cannot_be_used_are_named_when_the_session_starts() {
    let pi = installed().agent_file(FILE, json!({"model": sage(), "maxcost": 1})).start();
    assert_has(&pi.since(0).text(), &["advisor.json", "did you mean `maxCost`?"]);
    let pi = installed().project_file(".pi/advisor.json", json!({"model": sage()})).start();
    assert_has(&pi.since(0).text(), &["is ignored", "/advisor trust"]);
    assert_lacks(&next_request(&pi), &OURS);
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_refused_at_the_start_with_a_remedy_that_works() {
    let setup = installed().agent_file("real.json", json!({"model": sage()}));
    let [real, link] = ["real.json", FILE].map(|name| setup.home.agent.join(name));
    std::os::unix::fs::symlink(&real, &link).unwrap();
    let pi = setup.start();
    assert_has(&pi.since(0).text(), &["symbolic link; replace it with a copy"]);
    std::fs::rename(real, link).unwrap();
    assert_has(&next_request(&pi), &OURS);
}
