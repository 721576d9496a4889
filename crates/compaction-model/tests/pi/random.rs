//! Everything at once, in a seeded random order.

use std::collections::HashSet;
use std::time::Duration;

use fastrand::Rng;
use testkit::{Model, Pi, Protocol, Reply, Request, Setup, Value, json};

use crate::scene::*;

const STEPS: usize = 250;
const FILE_TOKENS: [usize; 6] = [50, 400, 1_500, 3_000, 6_000, 11_000];
const SECOND: &str = "other/second";
const JUDGE: &str = "judge/small";

#[test]
fn a_window_of_16k() {
    run(1, 16_000, Protocol::Completions, json!({"method": "verified"}));
}

#[test]
fn a_window_of_32k() {
    run(2, 32_000, Protocol::Google, json!({"method": "digest", "compactAt": "auto"}));
}

#[test]
fn a_window_of_64k() {
    run(3, 64_000, Protocol::Responses, json!({"method": "classifier", "classifier": named(JUDGE)}));
}

#[test]
fn a_window_of_200k() {
    run(4, 200_000, Protocol::Codex, json!({"method": "verified", "compactAt": 60_000}));
}

#[test]
fn a_window_of_272k_whose_model_writes_its_own_notes() {
    run(5, 272_000, Protocol::CodexSocket, json!({"method": "verified", "model": named(CHAT), "compactAt": "auto"}));
}

#[test]
fn a_window_of_1m() {
    run(6, 1_000_000, Protocol::Anthropic, json!({"method": "verified", "compactAt": "auto"}));
}

#[test]
#[ignore = "takes some minutes"]
fn auto_on_every_protocol_with_either_summariser() {
    for (protocol, seed) in Protocol::ALL.into_iter().zip(10..) {
        run(seed, 128_000, protocol, json!({"method": "verified", "compactAt": "auto"}));
        run(seed + 10, 200_000, protocol, json!({"method": "verified", "model": named(CHAT), "compactAt": "auto"}));
    }
}

fn run(seed: u64, window_tokens: usize, protocol: Protocol, mut settings: Value) {
    settings["fallbacks"] = json!([named(SECOND)]);
    if settings["model"].is_null() {
        settings["model"] = named(CHEAP);
    }
    let chosen = format!("mock/{}", settings["model"]["model"].as_str().unwrap());
    let chat = window(window_tokens).prices(5.0, 25.0).cache_prices(0.5, 6.25).reasoning();
    let chat = chat.one_slot().binds_thinking().cache_lasts(Duration::from_millis(500));
    let models = [
        if seed.is_multiple_of(3) { chat.forgets_reasoning() } else { chat },
        Model::new(CHEAP).window(32_000).one_slot(),
        Model::new(SECOND),
        Model::new("other/unchosen"),
        Model::classifier(JUDGE),
    ];
    let setup = models.into_iter().fold(configured(settings), |setup, model| setup.model(model));
    let setup = FILE_TOKENS
        .iter()
        .fold(setup, |setup, &tokens| setup.project_file(&format!("{tokens}.txt"), bulk(tokens, tokens)));
    let setup = ["todo.ts", "plan-mode", "subagent"].into_iter().fold(setup, Setup::example);
    let mut pi = setup.args(&["--thinking", "low"]).on(protocol).script(script(seed)).start();
    let (mut rng, mut has_compacted) = (Rng::with_seed(seed), false);
    for step in 0..STEPS {
        act(&mut pi, &mut rng, step, window_tokens);
        if step % 50 == 49 {
            check_user_messages(&pi);
            has_compacted |=
                pi.compactions().iter().any(|it| it["details"]["receipt"]["tally"]["kept"]["assistant"] != 0);
            pi.provider.script(script(rng.u64(..)));
        }
    }
    pi.provider.requests().iter().for_each(|request| check_request(request, &chosen));
    // The model's name does not say that it binds its thinking, so each start of the extension may have to find out.
    let refusals: Vec<_> = pi.provider.requests().iter().filter_map(|request| request.refusal.clone()).collect();
    assert!(refusals.iter().all(|refusal| refusal.contains("is bound")) && refusals.len() < 20, "{refusals:?}");
    check_no_fault(&pi);
    assert!(has_compacted);
}

fn check_no_fault(pi: &Pi) {
    assert!(pi.since(0).of("extension_error").is_empty());
    assert_lacks(&pi.stderr(), &["internal error"]);
}

/// The summarisers fail at random. The conversation model does what its last request says, for a few steps at most.
fn script(seed: u64) -> impl FnMut(&Request) -> Reply + Send {
    let mut rng = Rng::with_seed(seed);
    move |request| {
        let last = request.messages.last().map_or("", |message| &message.text);
        let read = |rng: &mut Rng| json!({"path": format!("{}.txt", FILE_TOKENS[rng.usize(..FILE_TOKENS.len())])});
        match (request.tools.is_empty() || is_from_cache(request), rng.u8(..12)) {
            (true, 0) => Reply::error(429, ""),
            (true, _) if request.is_classification() => {
                Reply::classify(request, |_, _| ["exact_contents", "obsolete"][rng.usize(..2)].into())
            }
            (true, 1) => Reply::text(""),
            (true, 8..) => Reply::notes(request).after(Duration::from_millis(50)),
            (true, _) => Reply::notes(request),
            _ if last.starts_with("Hang") => Reply::hang(),
            _ if last.starts_with("Fail") => Reply::error(500, ""),
            (_, 0..3) => Reply::tool("read", read(&mut rng)),
            (_, 4) => Reply::tool("todo", json!({"action": "add", "text": "Write the docs"})),
            (_, 3) => (0..rng.u8(1..8))
                .fold(Reply::tool("read", read(&mut rng)), |reply, _| reply.and_tool("read", read(&mut rng))),
            _ => Reply::text("Done."),
        }
    }
}

fn act(pi: &mut Pi, rng: &mut Rng, step: usize, window_tokens: usize) {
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
        85 => drop(pi.command("/compaction-model handoff")),
        86 => {
            check_no_fault(pi);
            pi.restart();
        }
        87 => kill_in_a_run(pi, step),
        88..92 => drop(pi.compact()),
        92..96 => drop(pi.command("/compaction-model undo")),
        _ => drop(pi.command(&format!("/compaction-model instructions Focus {step}"))),
    }
}

/// Pi comes back on the session that it was started with, whatever hand-offs followed.
fn kill_in_a_run(pi: &mut Pi, step: usize) {
    check_no_fault(pi);
    let mark = pi.begin(&format!("Hang <{step}>."));
    pi.wait_for(mark, |event| event.is("message_end") && event["message"]["role"] == "user");
    let code = json!({"code": "process.kill(process.pid, 'SIGKILL')"});
    pi.wait_for(pi.begin(&format!("/testkit-eval {code}")), |event| event.is(testkit::EXITED));
    pi.restart();
}

fn check_request(request: &Request, chosen: &str) {
    if request.tools.is_empty() || is_from_cache(request) {
        assert!([chosen, SECOND, JUDGE].contains(&request.model.as_str()), "{} was not chosen", request.model);
    } else {
        assert_eq!(request.model, CHAT);
        assert_paired(request);
    }
}

/// Each user message of the branch is in the context, or opens by its id.
fn check_user_messages(pi: &Pi) {
    let mark = |entry: &Value| {
        let text = entry["message"]["content"][0]["text"].as_str()?;
        Some(text).filter(|text| !text.starts_with("Hand-off"))?;
        Some(text[text.find('<')?..=text.find('>')?].to_owned())
    };
    let branch = pi.branch();
    let users: Vec<_> =
        branch.iter().filter(|entry| entry["message"]["role"] == "user" && mark(entry).is_some()).collect();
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
