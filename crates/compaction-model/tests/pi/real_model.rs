//! Against llama.cpp and a model of 135M parameters, whose answers are poor. Run by `cargo xtask real-model`.

use testkit::{Draft, LLAMA, Model, Pi, Setup, json};

use crate::scene::*;

const RULE: &str = "Never touch the production database.";

fn session(reads: usize) -> Draft {
    let mut session = Draft::default();
    session.user(RULE).assistant("Understood.").user("Fix the invoice rounding bug.");
    (0..reads).for_each(|read| _ = session.read(&format!("src/{read}.rs"), &bulk(read, 250)));
    session
        .bash("cargo test", "test invoice::rounds ... FAILED", 101)
        .assistant("I chose to round half to even, as the bank does.");
    session.user("Go on.").read("src/last.rs", &bulk(9, 250)).assistant("Next I will change the rounding.");
    session
}

fn compact_on(setup: Setup, reads: usize) -> (Pi, Result<testkit::Value, String>, String) {
    let pi = setup
        .model(Model::llama())
        .model(Model::llama_classifier())
        .settings(keeping(200))
        .session(&session(reads))
        .start();
    let (result, report) = compact(&pi);
    println!("{report}\n{}", result.as_ref().map_or("(cancelled)", summary));
    assert!(pi.provider.requests().is_empty(), "no other model was asked");
    (pi, result, report)
}

#[test]
#[ignore = "needs llama.cpp"]
fn standard_gives_its_summary_or_cancels_for_the_models_own_fault() {
    let (_, result, report) = compact_on(configured(json!({"model": named(LLAMA)})), 2);
    assert!(result.is_ok() || report.contains("[output-limit]"), "{report}");
    assert_has(&compact_on(configured(json!({"model": named(LLAMA)})), 40).2, &["[context-window]"]);
}

#[test]
#[ignore = "needs llama.cpp"]
fn verified_fits_the_window_and_keeps_the_facts_whatever_is_written() {
    let (_, result, report) = compact_on(configured(json!({"method": "verified", "model": named(LLAMA)})), 40);
    assert_lacks(&report, &["[provider-error]", "[context-window]"]);
    let compaction = result.unwrap();
    assert_has(summary(&compaction), &[RULE, "invoice::rounds ... FAILED"]);
    assert!(compaction["usage"]["output"].as_u64() > Some(1));
}

#[test]
#[ignore = "needs llama.cpp"]
fn the_servers_cache_serves_the_conversations_own_notes() {
    // Answers of a few tokens are cut off, so the packed view is asked for too, and both requests can be timed.
    let setup = configured(json!({"method": "verified"})).model(Model::llama().window(32_000).max_tokens(16));
    let setup = setup.conversation(LLAMA).args(&["--tools", "session_recall"]).settings(keeping(200));
    let pi = setup.session(&session(14)).start();
    pi.prompt("Say hello.");
    let live = pi.messages().pop().unwrap()["usage"].take();
    pi.eval(
        "const registry = ctx.modelRegistry, send = registry.streamSimple;
         globalThis.sent = [];
         registry.streamSimple = (...args) => {
             const [started, stream] = [performance.now(), send.apply(registry, args)];
             stream.result().then(({ usage }) => sent.push({ ...usage, ms: Math.round(performance.now() - started) }));
             return stream;
         };",
    );
    pi.compact().unwrap();
    let sent = pi.eval("return sent");
    for (name, usage) in [("From the cached prompt", &sent[0]), ("From the packed view", &sent[1])] {
        println!(
            "{name}: {} tokens read anew, {} from the cache, {} ms",
            usage["input"], usage["cacheRead"], usage["ms"]
        );
    }
    let prompt = live["input"].as_u64().unwrap() + live["cacheRead"].as_u64().unwrap();
    assert!(sent[0]["cacheRead"].as_u64().unwrap() + 16 > prompt && prompt > 3_000, "{live} {sent}");
}

#[test]
#[ignore = "needs llama.cpp"]
fn the_classifier_answers_through_pis_llama_adapter() {
    let (_, result, _) = compact_on(configured(json!({"method": "classifier", "classifier": named("llama/judge")})), 6);
    assert_eq!(result.unwrap()["details"]["method"], "classifier");
}

#[test]
#[ignore = "needs llama.cpp"]
fn a_conversation_in_its_window_is_never_stuck() {
    // The second catalog overstates the window, so the server's own refusal has to be understood.
    for tokens in [8_192, 32_000] {
        let pi = digest()
            .model(Model::llama().window(tokens).max_tokens(24))
            .conversation(LLAMA)
            .args(&["--tools", "session_recall"])
            .start();
        for text in [RULE.into(), bulk(1, 12_000), "请不要修改生产环境的数据库。".repeat(200), "Thanks.".into()]
        {
            let answer = pi.prompt(&text).answer();
            println!("{tokens}: {answer:?}");
            assert!(answer.unwrap().len() > 8, "the reply had room");
        }
    }
}
