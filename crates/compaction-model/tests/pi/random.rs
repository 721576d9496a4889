//! Everything at once, in a seeded random order.

use std::collections::HashSet;

use fastrand::Rng;
use testkit::{Model, Pi, Reply, Request, Value, json};

use crate::scene::*;

const STEPS: usize = 250;
const FILE_TOKENS: [usize; 6] = [50, 400, 1_500, 3_000, 6_000, 11_000];
const SECOND: &str = "other/second";
const JUDGE: &str = "judge/small";

#[test]
fn a_window_of_16k() {
    run(1, 16_000, json!({"method": "verified"}));
}

#[test]
fn a_window_of_32k() {
    run(2, 32_000, json!({"method": "digest"}));
}

#[test]
fn a_window_of_64k() {
    run(3, 64_000, json!({"method": "classifier", "classifier": named(JUDGE)}));
}

#[test]
fn a_window_of_200k() {
    run(4, 200_000, json!({"method": "verified", "compactAt": 60_000}));
}

#[test]
fn a_window_of_1m() {
    run(5, 1_000_000, json!({"method": "verified"}));
}

fn run(seed: u64, window_tokens: usize, mut settings: Value) {
    (settings["model"], settings["fallbacks"]) = (named(CHEAP), json!([named(SECOND)]));
    let models = [
        window(window_tokens),
        Model::new(CHEAP).window(32_000),
        Model::new(SECOND),
        Model::new("other/unchosen"),
        Model::classifier(JUDGE),
    ];
    let setup = models.into_iter().fold(configured(settings), |setup, model| setup.model(model));
    let setup = FILE_TOKENS
        .iter()
        .fold(setup, |setup, &tokens| setup.project_file(&format!("{tokens}.txt"), bulk(tokens, tokens)));
    let pi = setup.script(script(seed)).start();
    let mut rng = Rng::with_seed(seed);
    for step in 0..STEPS {
        act(&pi, &mut rng, step, window_tokens);
        if step % 50 == 49 {
            check_user_messages(&pi);
            pi.provider.script(script(rng.u64(..)));
        }
    }
    pi.provider.requests().iter().for_each(|request| check_request(request));
    assert!(pi.entries().iter().any(|entry| entry["type"] == "compaction"));
    assert!(pi.since(0).of("extension_error").is_empty());
    assert_lacks(&pi.stderr(), &["internal error"]);
}

/// The summarisers fail at random. The conversation model does what its last request says, for a few steps at most.
fn script(seed: u64) -> impl FnMut(&Request) -> Reply + Send {
    let mut rng = Rng::with_seed(seed);
    move |request| {
        let last = request.messages.last().map_or("", |message| &message.text);
        let read = |rng: &mut Rng| json!({"path": format!("{}.txt", FILE_TOKENS[rng.usize(..FILE_TOKENS.len())])});
        match (request.tools.is_empty(), rng.u8(..12)) {
            (true, 0) => Reply::error(429, ""),
            (true, _) if request.is_classification() => {
                Reply::classify(request, |_, _| ["exact_contents", "obsolete"][rng.usize(..2)].into())
            }
            (true, 1) => Reply::text(""),
            (true, 8..) => Reply::usual(request).after(std::time::Duration::from_millis(50)),
            (true, _) => Reply::usual(request),
            _ if last.starts_with("Hang") => Reply::hang(),
            _ if last.starts_with("Fail") => Reply::error(500, ""),
            (_, 0..3) => Reply::tool("read", read(&mut rng)),
            (_, 3) => (0..rng.u8(1..8))
                .fold(Reply::tool("read", read(&mut rng)), |reply, _| reply.and_tool("read", read(&mut rng))),
            _ => Reply::text("Done."),
        }
    }
}

fn act(pi: &Pi, rng: &mut Rng, step: usize, window_tokens: usize) {
    let is_answered = |text: &str| assert_eq!(pi.prompt(text).answer().as_deref(), Ok("Done."), "step {step}");
    match rng.u8(..100) {
        0..55 => is_answered(&format!("Request <{step}>.")),
        55..58 => is_answered(&format!(
            "Paste <{step}>.\n{}",
            bulk(step, rng.usize(window_tokens / 8..window_tokens * 5 / 4))
        )),
        58..64 => is_answered(&format!("请求 <{step}>。{}", "不要修改生产环境。".repeat(rng.usize(..600)))),
        64..68 => drop(pi.prompt(&format!("Fail <{step}>."))),
        68..76 => {
            let mark = pi.begin(&format!("Hang <{step}>."));
            pi.wait_for(mark, |event| event.is("message_end") && event["message"]["role"] == "user");
            pi.abort();
            pi.settle(mark);
        }
        76..83 => {
            let ids = pi.eval("return ctx.sessionManager.getEntries().filter((entry) => entry.message?.stopReason === 'stop').slice(-6).map((entry) => entry.id)");
            rng.choice(ids.as_array().unwrap()).inspect(|id| pi.navigate(id.as_str().unwrap()));
        }
        83..85 => pi.reload(),
        85..91 => drop(pi.compact()),
        91..96 => drop(pi.command("/compaction-model undo")),
        _ => drop(pi.command(&format!("/compaction-model instructions Focus {step}"))),
    }
}

fn check_request(request: &Request) {
    if request.tools.is_empty() {
        assert!([CHEAP, SECOND, JUDGE].contains(&request.model.as_str()), "{} was not chosen", request.model);
    } else {
        assert_eq!(request.model, CHAT);
        assert_paired(request);
    }
}

/// Each user message of the branch is in the context, or opens by its id.
fn check_user_messages(pi: &Pi) {
    let mark = |entry: &Value| {
        let text = entry["message"]["content"][0]["text"].as_str()?;
        Some(text[text.find('<')?..=text.find('>')?].to_owned())
    };
    let branch = pi.branch();
    let users: Vec<_> = branch.iter().filter(|entry| entry["message"]["role"] == "user").collect();
    pi.provider.script(Reply::usual);
    pi.prompt("<Check>");
    let context = pi.provider.requests_to(CHAT).pop().unwrap().text();
    let missing: HashSet<_> = users.into_iter().filter(|entry| !context.contains(&mark(entry).unwrap())).collect();
    for entry in missing {
        let tool = "runner.getToolDefinition('session_recall')";
        let opened =
            pi.eval(&format!("return {tool}.execute('', {{ expand: [{}] }}, undefined, undefined, ctx)", entry["id"]));
        assert_has(&opened.to_string(), &[&mark(entry).unwrap()]);
    }
}
