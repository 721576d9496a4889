//! A chat model as the judge.

use testkit::{Draft, Model, Reply, Setup, Value, assert_lacks, json};

use crate::scene::*;

const VOTER: &str = "wise/voter";

fn voting(settings: Value) -> Setup {
    let settings = with(settings, "classifier", json!({"provider": "wise", "model": "voter"}));
    installed().model(Model::new(VOTER).prices(10.0, 50.0)).agent_file(FILE, settings)
}

fn vote(id: &str) -> Reply {
    Reply::text(format!("REASONS\nAnswer: {id}"))
}

/// The judge gives these replies in turn.
fn casting(replies: Vec<Reply>) -> impl FnMut(&testkit::Request) -> Reply + Send {
    let (mut others, mut replies) = (playing(vec![brief("conversation")], steady), replies.into_iter());
    move |request| if request.model == VOTER { replies.next().unwrap() } else { others(request) }
}

#[test]
fn it_gets_the_brief_alone_twice_in_each_order_and_gives_votes_and_no_odds() {
    let setup = voting(settings()).session(Draft::default().user("PRIVATE").assistant("Noted."));
    let pi = setup.script(casting(["postgres", "sqlite", "sqlite", "sqlite"].map(vote).into())).start();
    let decided = ask(&pi);
    assert_eq!(decided["votes"], json!({"sqlite": 3, "postgres": 1, "insufficient_evidence": 0}), "{decided}");
    assert_eq!((&decided["answer"], &decided["orderSensitive"]), (&json!("sqlite"), &json!(false)));
    assert_lacks(&decided.to_string(), &["probabilities", "confidence", "REASONS", "tied"]);
    let requests = pi.provider.requests_to(VOTER);
    let first_choices = requests.iter().map(|request| {
        assert_eq!((request.messages.len(), request.tools.len()), (1, 0));
        assert_lacks(&request.text(), &["PRIVATE", "VERDICT", "THOUGHT", "REASONS"]);
        let sent: Value = request.last().text.parse().unwrap();
        assert_eq!(sent["brief"], decided["state"]);
        sent["choices"].as_object().unwrap().keys().next().unwrap().clone()
    });
    assert_eq!(first_choices.collect::<Vec<_>>(), ["sqlite", "insufficient_evidence"].repeat(2));
    let sent: usize = pi.provider.requests_to(SCOUT).iter().chain(&requests).map(|request| request.tokens).sum();
    assert_eq!(decided["usage"]["input"], sent);
}

#[test]
fn the_votes_before_a_failure_or_a_limit_count_and_none_is_a_failure() {
    let pi = voting(with(settings(), "maxCost", json!(0.5))).start();
    let decide = |replies| {
        pi.provider.script(casting(replies));
        ask(&pi)
    };
    let (refused, cut_off) = (Reply::error(401, ""), vote("postgres").finish("length"));
    let only_one = json!({"sqlite": 1, "postgres": 0, "insufficient_evidence": 0});
    assert_eq!(decide(vec![vote("sqlite").usage(50_000, 0)])["votes"], only_one);
    assert_eq!(decide(vec![vote("mysql"), cut_off, vote("sqlite"), refused.clone()])["votes"], only_one);
    assert_eq!(decide(vec![Reply::text("Not sqlite."); 4])["error"]["code"], "invalid-answer");
    let failed = decide(vec![refused]);
    assert_eq!([&failed["error"]["code"], &failed["state"]["goal"]], ["classifier-failed", "Store the users."]);
    pi.command("/magic8ball timeout 5s");
    assert_eq!(decide(vec![vote("sqlite"), Reply::hang()])["votes"], only_one);
}

#[test]
fn the_builder_does_not_spend_on_a_whole_brief_what_the_votes_need() {
    let pi = voting(with(settings(), "maxCost", json!(0.5))).start();
    let mut others = playing(vec![brief("conversation").usage(48_000, 0)], steady);
    pi.provider.script(move |request| if request.model == VOTER { vote("sqlite") } else { others(request) });
    assert_eq!((&ask(&pi)["votes"]["sqlite"], pi.provider.requests_to(SCOUT).len()), (&json!(4), 1));
}
