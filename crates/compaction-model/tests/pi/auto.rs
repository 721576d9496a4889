//! `compactAt auto`.

use testkit::{Gate, Model, Pi, Reply, Request, Setup, json};

use crate::scene::*;

fn run(setup: Setup, steps: usize, summariser: impl FnMut(&Request) -> Reply + Send + 'static) -> Pi {
    let pi = with_files(setup, steps, 1_000).script(reader(steps, summariser)).start();
    assert_eq!(pi.prompt("Read them all.").answer().unwrap(), "Done.");
    pi
}

#[test]
fn it_compacts_far_below_the_window_where_status_said_and_the_receipt_gives_the_saving() {
    let pi = run(auto(), 20, Reply::usual);
    let status = say(&pi, "status");
    assert_has(&status, &["Why: one costs about $0."]);
    let expected: u64 = status.split("at about ").nth(1).unwrap().split('k').next().unwrap().parse().unwrap();
    for _ in 0..5 {
        pi.provider.script(reader(20, Reply::usual));
        pi.prompt("Again.");
    }
    let (compactions, labels) = (pi.compactions(), custom(&pi, "ferropi.label"));
    assert!((2..=4).contains(&compactions.len()) && compactions.iter().all(|it| it["details"]["method"] == "verified"));
    assert!((labels[0]["tokensBefore"].as_u64().unwrap() / 1_000).abs_diff(expected) < 8, "{expected}k: {}", labels[0]);
    assert_has(&say(&pi, "receipt"), &["This session so far: $", " saved"]);
}

#[test]
fn it_neither_waits_for_notes_nor_settles_for_a_digest() {
    let gate = Gate::new();
    let held = gate.clone();
    let pi = run(auto(), 70, move |request| Reply::usual(request).held(&held));
    assert!(pi.compactions().is_empty() && summarisers(&pi) == [CHEAP]);
    gate.open();
    wait_for_footer(&pi, 0, "notes ready");
    pi.prompt("Go on.");
    assert_eq!(pi.compactions()[0]["details"]["method"], "verified");

    let failing = run(auto(), 70, |_| Reply::error(401, ""));
    assert!(failing.compactions().is_empty() && summarisers(&failing) == [CHEAP]);
    assert_has(&say(&failing, "status"), &["last attempt failed", "/login"]);
}

#[test]
fn it_works_in_a_rule_and_with_the_digest() {
    let settings = json!({"method": "digest", "rules": [{"when": "mock/*", "compactAt": "auto"}]});
    assert_eq!(run(priced(configured(settings)), 50, Reply::usual).compactions().len(), 1);
}

#[test]
fn without_a_price_or_under_standard_it_is_pis_threshold_and_show_says_so() {
    let standard = priced(configured(json!({"model": named(CHEAP), "compactAt": "auto"})));
    for (setup, reason) in [(auto().model(Model::new(CHAT)), "no price"), (standard, "needs method verified")] {
        let pi = run(setup, 60, Reply::usual);
        assert!(pi.compactions().is_empty() && summarisers(&pi).is_empty());
        assert_has(&say(&pi, "show"), &["Compact at: Pi's threshold", reason]);
    }
}

#[test]
fn once_the_cache_has_gone_cold_the_next_request_is_compacted_first() {
    let model = Model::new(CHAT).prices(5.0, 25.0).cache_prices(0.5, 6.25).cache_seconds(2.0);
    let setup = auto().model(model).settings(json!({"cacheWarming": "off"})).session(&whole_turns(16));
    let pi = setup.start();
    pi.prompt("Go on.");
    wait_for_footer(&pi, 0, "notes ready");
    pi.prompt("I am back.");
    let steps = pi.provider.requests_to(CHAT);
    let label = custom(&pi, "ferropi.label").remove(0);
    assert!(pi.compactions()[0]["tokensBefore"] == label["tokensBefore"] && label["warnings"].is_null());
    assert!(steps[1].tokens < steps[0].tokens * 3 / 4 && pi.compactions().len() == 1);
}

#[test]
fn retries_through_the_tree_stop_buying_notes_and_status_says_why_also_after_a_restart() {
    let mut pi = run(recommended(), 28, notes);
    let leaf = pi.branch().last().unwrap()["id"].as_str().unwrap().to_owned();
    for _ in 0..12 {
        pi.provider.script(reader(12, |_| Reply::hang()));
        pi.prompt("Try it this way.");
        pi.navigate(&leaf);
    }
    assert!((1..6).contains(&pi.provider.requests().iter().filter(|request| is_from_cache(request)).count()));
    assert_eq!(custom(&pi, "ferropi.aborted")[0]["version"], 1);
    pi.provider.script(reader(28, |request| notes(request).usage(30_000, 60_000).finish("length")));
    pi.prompt("Once more.");
    pi.restart();
    assert_has(&say(&pi, "status"), &["Holding back: notes and compactions have cost $"]);
}

#[test]
fn a_hosted_plan_with_no_prices_is_compacted_and_told_of_in_tokens() {
    const PLAN: &str = "zai/glm-5.3";
    let model = Model::built_in(PLAN).window(1_000_000).prices(0.0, 0.0);
    let pi = run(recommended().model(model).conversation(PLAN), 70, notes);
    let told = ["status", "receipt", "preview"].map(|command| say(&pi, command)).join("\n");
    assert!(!pi.compactions().is_empty() && !told.contains('$'), "{told}");
    assert_has(&told, &["your plan's quota", "tokens of input saved"]);
}

#[test]
fn the_receipt_claims_nothing_for_a_session_that_ran_without_us_or_for_what_was_undone() {
    let pi = run(priced(configured(json!({"method": "verified"}))), 60, notes);
    pi.compact().unwrap();
    let total = pi.call(json!({"type": "get_session_stats"})).unwrap()["cost"].as_f64().unwrap();
    assert_has(&say(&pi, "receipt"), &[&format!("This session so far: ${total:.2}"), "none yet"]);

    let pi = run(recommended(), 45, notes);
    assert_has(&say(&pi, "undo"), &["Undone."]);
    (0..20).for_each(|_| drop(pi.prompt("Go on.")));
    pi.compact().unwrap();
    assert_has(&say(&pi, "receipt"), &["more, which later steps may earn back"]);
}

#[test]
fn a_small_window_is_compacted_no_more_often_than_by_stock_pi_and_for_less() {
    let [stock, ours] = [priced(Pi::stock()), recommended()].map(|setup| {
        let model = window(40_000).prices(5.0, 25.0).cache_prices(0.5, 6.25);
        let settings = json!({"compaction": {"reserveTokens": 12_000, "keepRecentTokens": 12_000}});
        let pi = with_files(setup, 4, 3_500).model(model).settings(settings).start();
        for request in 0..10 {
            pi.provider.script(reader(4, notes));
            assert_eq!(pi.prompt(&bulk(100 + request, 1_200)).answer().unwrap(), "Done.");
        }
        (pi.compactions().len(), pi.call(json!({"type": "get_session_stats"})).unwrap()["cost"].as_f64().unwrap())
    });
    assert!(ours.0 <= stock.0 && ours.1 <= stock.1, "{ours:?} against {stock:?}");
}
