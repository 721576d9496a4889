//! A summariser that stalls or stumbles, and things that must not fail in silence.

use testkit::{Model, Reply, Request, json};

use crate::scene::*;

fn stall(_: &Request) -> Reply {
    Reply::default().then_keep_alive()
}

#[test]
fn keep_alives_are_no_progress_and_the_chain_goes_on() {
    let chain = json!({"method": "verified", "model": named(CHEAP), "fallbacks": [named("other/large")]});
    let mut limited = chain.clone();
    limited["timeoutMs"] = 3_000.into();
    for setup in [configured(chain).settings(json!({"httpIdleTimeoutMs": 3_000})), configured(limited)] {
        let script = |request: &Request| if request.model == CHEAP { stall(request) } else { Reply::usual(request) };
        let pi = setup.model(Model::new("other/large")).session(&split_turn()).script(script).start();
        assert_eq!(pi.compact().unwrap()["details"]["chainEntry"], 2);
        assert_has(&say(&pi, "show"), &["passed over for"]);
    }
}

#[test]
fn after_escape_from_a_stalled_summariser_the_next_run_is_not_blocked() {
    let pi = with_files(verified(), 12, 6_000).model(window(64_000)).script(reader(12, stall)).start();
    let mark = pi.begin("Read them all.");
    pi.wait_for(mark, |event| event.is("compaction_start"));
    pi.provider.wait_for(Request::is_summary);
    pi.abort();
    pi.settle(mark);
    assert_eq!(pi.prompt("Go on.").answer().unwrap(), "Done.");
    assert_eq!(summarisers(&pi), [CHEAP]);
    assert_has(&say(&pi, "receipt"), &["Digest", "silent"]);
}

#[test]
fn a_rate_limit_of_a_second_is_waited_out_and_one_of_a_minute_is_not() {
    for (seconds, method) in [(1, "verified"), (50, "digest")] {
        let script = move |request: &Request| match request.index {
            0 => Reply::error(429, "").retry_after(seconds),
            _ => Reply::usual(request),
        };
        let pi = verified().settings(retrying()).session(&split_turn()).script(script).start();
        assert_eq!(pi.compact().unwrap()["details"]["method"], method);
    }
}

#[test]
fn an_expired_key_is_named_by_the_footer_the_label_the_receipt_and_status_even_after_a_restart() {
    let script = reader(10, |_| Reply::error(401, "SENTINEL"));
    let mut pi = with_files(verified(), 10, 6_000).model(window(64_000)).script(script).start();
    pi.prompt("Read them all.");
    assert_has(&footers(&pi).concat(), &["notes failed"]);
    pi.restart();
    for text in [custom(&pi, "ferropi.label")[0].to_string(), say(&pi, "receipt"), say(&pi, "status")] {
        assert_has(&text, &["HTTP 401", "/login"]);
        assert_lacks(&text, &["SENTINEL"]);
    }
}

#[test]
fn a_mistyped_key_is_told_when_the_session_starts() {
    let pi = configured(json!({"compactat": 1})).start();
    let notice = pi.wait_for(0, |event| event["method"] == "notify");
    assert_has(notice["message"].as_str().unwrap(), &["cancelled until", "`compactat`", "`compactAt`"]);
}

#[test]
fn a_client_can_prompt_as_soon_as_a_run_has_settled() {
    let setup = configured(json!({"model": named(CHEAP), "compactAt": 30_000})).session(&whole_turns(8));
    let pi = setup.script(|request| Reply::usual(request).after(std::time::Duration::from_millis(200))).start();
    for _ in 0..2 {
        assert_eq!(pi.prompt("Go on.").answer().unwrap(), "Done.");
    }
    assert_eq!(pi.compactions().len(), 1);
}

#[test]
fn recall_stays_while_the_context_points_at_it() {
    for words in ["off", "reset", "method standard"] {
        let mut pi = verified().session(&split_turn()).start();
        pi.compact().unwrap();
        say(&pi, words);
        assert_has(&recall(&pi, json!({"query": "long job"})), &["Now the long job."]);
        pi.restart();
        assert_has(&recall(&pi, json!({"query": "long job"})), &["Now the long job."]);
    }
    let pi = verified().session(&split_turn()).start();
    pi.compact().unwrap();
    say(&pi, "method standard");
    pi.prompt(&bulk(1, 25_000));
    pi.compact().unwrap();
    pi.prompt("Go on.");
    assert!(!pi.provider.last().tools.contains(&"session_recall".into()));
}

#[test]
fn of_too_large_a_message_error_lines_and_some_images_are_sent_and_a_label_says_so() {
    let pi = digest().model(window(32_000)).start();
    let line = |number| {
        if number == 700 {
            "FATAL: the disk is gone".into()
        } else {
            format!("{number} {}", "a request was served. ".repeat(6))
        }
    };
    pi.prompt(&(0..1_500).map(line).collect::<Vec<_>>().join("\n"));
    assert_has(&pi.provider.last().text(), &["FATAL: the disk is gone"]);

    let png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
    let images = vec![json!({"type": "image", "mimeType": "image/png", "data": png}); 24];
    pi.settle(pi.send(json!({"type": "prompt", "message": "What differs?", "images": images})));
    assert!((1..24).contains(&pi.provider.last().json.to_string().matches(png).count()));
    let labels: Vec<_> = custom(&pi, "ferropi.label").into_iter().filter(|label| label["method"] == "clip").collect();
    assert_has(&labels[0].to_string(), &["Not sent", "lines"]);
    assert_has(&labels[1].to_string(), &["Not sent", "images"]);
}

#[test]
fn naming_a_summariser_for_the_session_ends_its_pause() {
    let pi = installed().session(&whole_turns(8)).start();
    say(&pi, "off");
    assert_has(&say(&pi, "session mock/cheap"), &["mock/cheap summarises"]);
    pi.compact().unwrap();
    assert_eq!(summarisers(&pi), [CHEAP]);
}
