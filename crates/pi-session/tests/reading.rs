//! Session files as Pi writes them, and as they get damaged.

use pi_session::file::{self, Error, Session, Warning};
use pi_session::tokens::estimate;
use pi_session::{Block, Body, Entry, Purpose, Role};

const HEADER: &str = r#"{"type":"session","version":3,"cwd":"/repo"}"#;

fn user(id: &str, parent: &str, text: &str) -> String {
    format!(r#"{{"type":"message","id":"{id}","parentId":"{parent}","message":{{"role":"user","content":"{text}"}}}}"#)
}

fn read(lines: &[&str]) -> Session {
    file::parse(lines.join("\n").as_bytes()).unwrap()
}

fn texts(session: &Session) -> Vec<String> {
    session.branch.iter().filter_map(Entry::message).map(|message| message.text().into_owned()).collect()
}

#[test]
fn only_the_branch_of_the_last_entry_is_read() {
    let session = read(&[HEADER, &user("a", "", "root"), &user("b", "a", "left"), &user("c", "a", "taken")]);
    assert_eq!(texts(&session), ["root", "taken"]);
    assert_eq!((&*session.cwd, session.warnings), ("/repo", vec![]));
}

#[test]
fn torn_lines_are_named_and_the_rest_is_used() {
    let torn = &user("b", "a", "lost")[..40];
    let session = read(&[HEADER, &user("a", "", "first"), torn, &user("c", "b", "last"), torn]);
    assert_eq!(texts(&session), ["first", "last"]);
    assert_eq!(session.warnings, [Warning::Skipped(3), Warning::Rejoined(4), Warning::Skipped(5)]);
}

#[test]
fn a_lone_surrogate_becomes_a_replacement_character() {
    let session = read(&[HEADER, &user("a", "", r"\ud83d \ud83d\ude00 \\ud83d")]);
    assert_eq!(texts(&session), ["\u{fffd} 😀 \\ud83d"]);
}

#[test]
fn a_byte_order_mark_crlf_and_blank_lines_change_nothing() {
    let line = user("a", "", "text");
    let saved = read(&[&format!("\u{feff}{HEADER}\r"), "\r", &format!("{line}\r"), ""]);
    assert_eq!((saved.branch, saved.warnings), (read(&[HEADER, &line]).branch, vec![]));
}

#[test]
fn format_one_gets_ids_and_keeps_its_cut() {
    let message = r#"{"type":"message","message":{"role":"user","content":"x"}}"#;
    let session =
        read(&[r#"{"type":"session"}"#, message, message, r#"{"type":"compaction","firstKeptEntryIndex":2}"#]);
    let Body::Compaction(compaction) = &session.branch[2].body else { panic!("{session:?}") };
    assert_eq!((session.version, &compaction.first_kept_id), (1, &session.branch[1].id));
}

#[test]
fn unknown_types_and_odd_fields_are_tolerated() {
    let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
    let call = format!(r#"{{"type":"toolCall","name":7,"arguments":{deep}}}"#);
    let reply = format!(r#"{{"type":"message","message":{{"role":"assistant","usage":"x","content":[1,{call}]}}}}"#);
    let session = read(&[HEADER, r#"{"type":"hologram","message":[]}"#, &reply]);
    let message = session.branch[1].message().unwrap();
    assert_eq!((&session.branch[0].body, message.role), (&Body::Other, Role::Assistant));
    assert!(matches!(message.content[..], [Block::ToolCall(_)]));
}

#[test]
fn a_message_that_is_ignored_is_named() {
    let line = user("a", "", "text");
    for line in [line.replace("user", "robot"), line.replacen("message", "Message", 1)] {
        assert_eq!(read(&[HEADER, &line]).warnings, [Warning::Unknown(2)]);
    }
}

#[test]
fn other_files_are_refused() {
    for text in ["", "plain text", "{\"name\": \"package\"}"] {
        assert!(matches!(file::parse(text.as_bytes()), Err(Error::NotASession)), "{text}");
    }
}

#[test]
fn damage_to_one_line_never_costs_the_others() {
    for seed in 0..3000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut damaged = user("b", "a", r"é \ud83d\ude00").into_bytes();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..damaged.len());
            damaged[at] = *rng.choice(b"\"\\{}[],:u0\xff").unwrap();
        }
        let (before, after) =
            (format!("{HEADER}\n{}\n", user("a", "", "first")), format!("\n{}", user("c", "a", "last")));
        let session = file::parse(&[before.as_bytes(), &damaged, after.as_bytes()].concat()[..]).unwrap();
        assert_eq!(texts(&session), ["first", "last"], "seed {seed}");
    }
}

#[test]
fn dense_text_costs_more_than_prose_of_its_length() {
    let prose = estimate(&"the house is on the hill and ".repeat(35)[..1000]);
    assert!((200..330).contains(&prose), "{prose}");
    assert!(estimate(&"qZ3x+K9v/B".repeat(100)) > 2 * prose && estimate(&"数据库连接".repeat(200)) > 2 * prose);
    assert!(estimate(&" ".repeat(1000)) < prose / 4);
    assert_eq!(estimate(""), 0);
}

#[test]
fn every_model_call_is_read_with_its_purpose_and_time() {
    let usage = r#""usage":{"input":1,"cacheRead":50,"cost":{"input":0.25,"cacheRead":0.5,"total":0.75}}"#;
    let time = r#""timestamp":"1970-01-01T00:00:02.500Z""#;
    let reply = |id| {
        let message = format!(r#"{{"role":"assistant","provider":"p","model":"m","timestamp":7,{usage}}}"#);
        format!(r#"{{"type":"message","id":"{id}","message":{message}}}"#)
    };
    let session = read(&[
        &format!(r#"{{"type":"session","version":3,"id":"s",{time}}}"#),
        &reply("left"),
        &reply("a"),
        &format!(r#"{{"type":"usage","id":"b","parentId":"a","kind":"cache_warm","model":"w",{time},{usage}}}"#),
        &format!(r#"{{"type":"compaction","id":"c","parentId":"b",{usage}}}"#),
    ]);
    let calls: Vec<_> = session.branch.iter().map(|entry| entry.usage.as_deref().unwrap()).collect();
    let seen: Vec<_> = calls.iter().map(|call| (call.purpose.clone(), &*call.model, call.time)).collect();
    let warm = Purpose::Other("cache_warm".into());
    assert_eq!(seen, [(Purpose::Reply, "m", Some(7)), (warm, "w", Some(2500)), (Purpose::Compaction, "", None)]);
    assert!(calls.iter().all(|call| (call.tokens.cache_read, call.cost.input, call.total_cost) == (50, 0.25, 0.75)));
    assert_eq!((&*session.id, session.time, session.left_usage.len()), ("s", Some(2500), 1));
}

#[test]
fn the_costs_that_are_fitted_are_those_of_the_estimate() {
    let (text, costs) = ("fn  Zähle(x) -> 42 {\n──── 数据 😀 ;;}", Vec::from_iter(pi_session::tokens::costs()));
    let hundredths: usize = pi_session::tokens::cost_indexes(text).map(|index| usize::from(costs[index])).sum();
    assert_eq!(hundredths.div_ceil(100), estimate(text));
}
