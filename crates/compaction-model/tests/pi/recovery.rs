//! There is always a next request that fits. The provider refuses any that does not.

use testkit::{Draft, Events, Model, Pi, Reply, Request, json};

use crate::scene::*;

/// The run ended well, no request was refused, and no call lost its result.
#[track_caller]
fn check_smooth(pi: &Pi, events: &Events) {
    assert_eq!(events.answer().unwrap(), "Done.");
    assert!(events.of("extension_error").is_empty());
    for request in pi.provider.requests() {
        assert!(!request.overflowed, "a request of {} tokens was refused", request.tokens);
        assert_paired(&request);
    }
}

fn last_of(pi: &Pi, role: &str) -> String {
    pi.branch().iter().rfind(|entry| entry["message"]["role"] == role).unwrap()["id"].as_str().unwrap().into()
}

#[test]
fn a_paste_larger_than_the_window_becomes_an_excerpt_and_a_reference() {
    for (setup, tokens) in [(verified(), 75_000), (digest(), 1_250_000)] {
        let pi = setup.model(window(64_000)).start();
        let paste = format!("Review this.\n{0}\nthe walrus clause\n{0}\nWhat is wrong?", bulk(1, tokens / 2));
        check_smooth(&pi, &pi.prompt(&paste));
        let (first, id) = (pi.provider.last(), last_of(&pi, "user"));
        assert_has(&first.last().text, &["Review this.", "What is wrong?", &id]);
        check_smooth(&pi, &pi.prompt("Thanks."));
        assert_eq!(pi.provider.last().messages[0].text, first.messages[0].text);
        assert_has(&recall(&pi, json!({"query": "walrus clause"})), &["the walrus clause"]);
    }
}

#[test]
fn a_paste_that_fits_after_a_compaction_stays_whole() {
    let pi = verified().model(window(64_000)).session(&whole_turns(8)).start();
    let paste = bulk(9, 28_000);
    check_smooth(&pi, &pi.prompt(&paste));
    assert!(pi.provider.requests_to(CHAT)[0].last().text == paste);
    assert_eq!(pi.compactions().len(), 1);
    assert_eq!(pi.compactions()[0]["details"]["method"], "verified");
}

#[test]
fn another_extensions_changes_to_the_request_are_kept() {
    let redact = r#"export default (pi) => pi.on("context", ({ messages }) =>
        ({ messages: JSON.parse(JSON.stringify(messages).replaceAll("Answer 1", "Redacted")) }))"#;
    let pi = digest().extension(redact).model(window(64_000)).session(&whole_turns(2)).start();
    check_smooth(&pi, &pi.prompt(&bulk(9, 75_000)));
    assert_has(&pi.provider.last().text(), &["Redacted"]);
    assert_lacks(&pi.provider.last().text(), &["Answer 1"]);
}

#[test]
fn a_batch_of_results_larger_than_the_window_is_shrunk() {
    let batch = (1..12).fold(Reply::tool("read", json!({"path": "0.txt"})), |reply, file| {
        reply.and_tool("read", json!({"path": format!("{file}.txt")}))
    });
    let setup = with_files(verified(), 12, 6_000).model(window(64_000));
    let pi = setup.script(move |request| Reply::steps(request, 1, |_| batch.clone())).start();
    check_smooth(&pi, &pi.prompt("Read them all."));
    assert_eq!(pi.provider.last().messages.iter().filter(|message| message.role == "tool").count(), 12);
    assert!(pi.compactions().is_empty());
}

#[test]
fn five_megabytes_in_a_result_or_an_argument_leave_a_request_that_fits() {
    let dump = r#"export default (pi) => pi.registerTool({ name: "dump", label: "", description: "", parameters: { type: "object", properties: {} },
        execute: async () => ({ content: [{ type: "text", text: "a line of output\n".repeat(300000) }] }) })"#;
    for call in [
        Reply::tool("dump", json!({})),
        Reply::tool("write", json!({"path": "big.txt", "content": bulk(1, 1_250_000)})),
    ] {
        let pi = digest().extension(dump).script(move |request| Reply::steps(request, 1, |_| call.clone())).start();
        check_smooth(&pi, &pi.prompt("Go."));
        assert_eq!(pi.provider.last().last().role, "tool");
    }
}

#[test]
fn a_switch_to_a_smaller_model_recovers() {
    let pi = verified().model(Model::new("mock/small").window(64_000)).session(&whole_turns(24)).start();
    pi.prompt("Go on.");
    pi.set_model("mock/small");
    check_smooth(&pi, &pi.prompt("And on."));
    assert_has(&pi.provider.requests_to("mock/small")[0].text(), &["Request 0."]);
}

#[test]
fn han_text_is_cut_by_real_usage() {
    let pi = digest().model(window(64_000)).start();
    for turn in 0..16 {
        check_smooth(&pi, &pi.prompt(&format!("第{turn}条{}", "请不要修改生产环境的数据库配置文件好吗。".repeat(250))));
    }
    assert!((1..=2).contains(&pi.compactions().len()));
}

#[test]
fn large_reads_in_a_small_window_are_seen_whole_without_a_compaction_at_every_step() {
    for tokens in [32_000, 16_000] {
        let pi = with_files(verified(), 12, 6_000).model(window(tokens)).script(reader(12, Reply::usual)).start();
        check_smooth(&pi, &pi.prompt("Read them all."));
        assert!((1..=4).contains(&pi.compactions().len()), "{tokens}: {}", pi.compactions().len());
        let whole = pi.provider.requests_to(CHAT).iter().filter(|request| request.last().text.len() > 23_000).count();
        assert!(tokens < 32_000 || whole == 12, "{whole}");
    }
}

#[test]
fn a_failing_summariser_gives_a_digest_at_once_and_then_rests() {
    let pi =
        with_files(verified(), 24, 6_000).model(window(64_000)).script(reader(24, |_| Reply::error(429, ""))).start();
    check_smooth(&pi, &pi.prompt("Read them all."));
    assert!(pi.compactions().len() > 1 && pi.compactions().iter().all(|entry| entry["details"]["method"] == "digest"));
    assert_eq!(summarisers(&pi), [CHEAP]);
    assert_has(&pi.command("/compaction-model show").text(), &["passed over for"]);
    pi.provider.script(Reply::usual);
    pi.prompt(&bulk(0, 3_000));
    assert_eq!(pi.compact().unwrap()["details"]["method"], "verified");
}

#[test]
fn a_window_smaller_than_the_catalog_says_is_found_by_trial() {
    let refuse = |request: &Request| if request.tokens > 16_000 { Reply::overflow() } else { Reply::usual(request) };
    for (session, prompt) in [(Draft::default(), bulk(1, 75_000)), (whole_turns(12), "Go on.".into())] {
        let pi = digest().session(&session).script(refuse).start();
        assert_eq!(pi.prompt(&prompt).answer().unwrap(), "Done.");
        assert!(pi.provider.requests().len() <= 4);
    }
}

#[test]
fn a_provider_that_refuses_everything_ends_the_run() {
    let pi = digest().session(&whole_turns(12)).script(|_| Reply::overflow()).start();
    pi.prompt("Go on.").answer().unwrap_err();
    assert!(pi.provider.requests().len() <= 7);
    pi.provider.script(Reply::usual);
    assert_eq!(pi.prompt("Again.").answer().unwrap(), "Done.");
}

#[test]
fn shell_output_which_cannot_be_edited_goes_behind_the_cut() {
    let mut session = Draft::default();
    session
        .message(json!({"role": "bashExecution", "command": "cat big.log", "output": bulk(1, 30_000), "exitCode": 0}));
    let pi = digest().model(window(16_000)).session(&session).start();
    check_smooth(&pi, &pi.prompt("What went wrong?"));
}

#[test]
fn recovery_honours_pis_switch() {
    let pi = digest().model(window(64_000)).settings(json!({"compaction": {"enabled": false}})).start();
    pi.prompt(&bulk(1, 75_000)).answer().unwrap_err();
    assert!(pi.entries().iter().all(|entry| entry["type"] != "context_edit" && entry["type"] != "compaction"));
}

#[test]
fn a_clipped_reply_keeps_its_thinking_and_signatures() {
    let thinking = json!({"type": "thinking", "thinking": "A plan.", "thinkingSignature": "signed"});
    let call = json!({"type": "toolCall", "id": "call", "name": "write", "thoughtSignature": "QUJD", "arguments": {"path": "a", "content": bulk(1, 40_000)}});
    let mut session = Draft::default();
    session.user("Write it.").reply(json!([thinking, call]), "toolUse");
    session.message(json!({"role": "toolResult", "toolCallId": "call", "toolName": "write", "content": [{"type": "text", "text": "Written."}]}));
    let pi = digest().model(window(32_000)).session(&session).start();
    check_smooth(&pi, &pi.prompt("Go on."));
    let edit = pi.entries().into_iter().find(|entry| entry["type"] == "context_edit").unwrap();
    let content = &edit["replacement"]["content"];
    assert_eq!((&content[0], &content[1]["thoughtSignature"]), (&thinking, &json!("QUJD")));
}

#[test]
fn a_compact_at_that_the_system_prompt_nearly_fills_is_not_met_at_every_step() {
    let setup = configured(json!({"method": "verified", "model": named(CHEAP), "compactAt": 20_000}))
        .project_file("AGENTS.md", bulk(1, 15_000));
    let pi = with_files(setup, 14, 2_400).script(reader(14, Reply::usual)).start();
    check_smooth(&pi, &pi.prompt("Read them all."));
    assert!(summarisers(&pi).len() <= 6, "{}", summarisers(&pi).len());
}

#[test]
fn a_paste_after_an_undo_is_clipped_before_it_is_sent() {
    let pi = digest().model(window(64_000)).session(&whole_turns(5)).settings(keeping(2_000)).start();
    pi.compact().unwrap();
    pi.command("/compaction-model undo");
    check_smooth(&pi, &pi.prompt(&bulk(1, 75_000)));
    assert_has(&pi.provider.last().text(), &["Answer 0."]);
}
