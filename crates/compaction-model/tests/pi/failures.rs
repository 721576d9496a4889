//! A configured compaction that fails is cancelled, and its report leaks nothing.

use testkit::{Draft, Gate, Model, Pi, Reply, Setup, Value, json};

use crate::scene::*;

const SECRET: &str = "SENTINEL";
const MODEL: &str = "SENTINEL/SENTINEL";
const UNKNOWN: &str = "Estimated input tokens: unknown; output allowance: unknown; context window: unknown";

fn secretive() -> Setup {
    let mut session = Draft::default();
    for turn in 0..8 {
        session.user(&format!("{SECRET} {}", bulk(turn, 5_000))).assistant(SECRET);
    }
    configured(json!({"model": named(MODEL)})).model(Model::new(MODEL)).session(&session)
}

/// Gives the report.
#[track_caller]
fn check_cancelled(pi: &Pi, category: &str) -> String {
    let (result, report) = compact(pi);
    assert_eq!(result.unwrap_err(), CANCELLED);
    assert_has(&report, &[&format!("[{category}]")]);
    assert_eq!(report.matches('[').count(), 1, "{report}");
    assert_lacks(&(report.clone() + &pi.stderr()), &[SECRET]);
    assert!(pi.compactions().is_empty() && pi.provider.requests_to(CHAT).is_empty());
    report
}

/// For replies that the scripted protocol cannot express.
fn stand_in(reply: Value) -> String {
    format!(
        "ctx.modelRegistry.streamSimple = () => ({{ async *[Symbol.asyncIterator]() {{}}, result: async () => ({reply}) }})"
    )
}

fn figure(report: &str, name: &str) -> usize {
    report.split(name).nth(1).unwrap().trim_start_matches(": ").split([';', '.']).next().unwrap().parse().unwrap()
}

#[test]
fn faults_found_before_any_request() {
    let pi = secretive().model(Model::new("keyless/SENTINEL").without_credentials()).start();
    let cases = [
        (format!("{{\"{SECRET}\": 1}}"), "settings"),
        (format!("{{{SECRET}"), "settings"),
        (json!({"model": {"provider": SECRET, "model": SECRET, "reasoning": "high"}}).to_string(), "settings"),
        (json!({"model": named("SENTINEL/gone")}).to_string(), "model-unavailable"),
        (json!({"model": named("keyless/SENTINEL")}).to_string(), "authentication-unavailable"),
    ];
    for (settings, category) in cases {
        pi.home.write_agent(FILE, &settings);
        assert_has(&check_cancelled(&pi, category), &[UNKNOWN]);
        assert_eq!(pi.home.read_agent(FILE).unwrap(), settings);
    }
    assert!(pi.provider.requests().is_empty());
}

#[test]
fn faults_of_the_reply_are_not_retried_and_give_the_requests_figures() {
    let pi = secretive().settings(json!({"retry": {"enabled": true, "provider": {"maxRetries": 3}}})).start();
    let cases = [
        (Reply::error(429, SECRET), "provider-error"),
        (Reply::text(SECRET).then_disconnect(), "provider-error"),
        (Reply::text(SECRET).finish("length"), "output-limit"),
        (Reply::tool(SECRET, json!({})), "unexpected-stop"),
        (Reply::text(" \n"), "empty-summary"),
        (Reply::thinking(SECRET), "empty-summary"),
    ];
    for (sent, (reply, category)) in cases.into_iter().enumerate() {
        pi.provider.script(move |_| reply.clone());
        assert_has(&check_cancelled(&pi, category), &["output allowance: 17203; context window: 200000"]);
        assert_eq!(pi.provider.requests().len(), sent + 1);
    }
    let call = json!({"type": "toolCall", "id": "1", "name": SECRET, "arguments": {}});
    let cases = [
        (stand_in(json!({"stopReason": "stop", "content": [call]})), "tool-call"),
        (stand_in(json!({"stopReason": "aborted", "content": [], "errorMessage": SECRET})), "aborted"),
        (stand_in(json!({"stopReason": SECRET, "content": []})), "unexpected-stop"),
        (stand_in(json!({"stopReason": "stop", "content": [{"type": "text", "text": SECRET}, null]})), "summary-error"),
        (
            format!("ctx.modelRegistry.streamSimple = () => {{ throw new DOMException('{SECRET}', 'AbortError') }}"),
            "provider-error",
        ),
    ];
    for (code, category) in cases {
        pi.eval(&code);
        check_cancelled(&pi, category);
    }
    pi.home.write_agent(FILE, "{");
    assert_has(&check_cancelled(&pi, "settings"), &[UNKNOWN]);
}

#[test]
fn a_request_may_fill_the_window_but_not_exceed_it() {
    let small = |window| secretive().model(Model::new(MODEL).window(window).max_tokens(1_000)).start();
    let report = check_cancelled(&small(8_000), "context-window");
    assert_eq!(figure(&report, "output allowance"), 1_000 + 4_096);
    let needed = figure(&report, "input tokens") + 5_096;
    let too_small = small(needed - 1);
    check_cancelled(&too_small, "context-window");
    assert!(too_small.provider.requests().is_empty());
    small(needed).compact().unwrap();
}

#[test]
fn a_split_turn_reports_the_request_that_failed() {
    let pi = standard().session(&split_turn());
    let pi = pi
        .script(|request| if request.index == 0 { Reply::text("History.").usage(70, 7) } else { Reply::error(500, "") })
        .start();
    let report = check_cancelled(&pi, "provider-error");
    assert_eq!(figure(&report, "output allowance"), 8_192 + 4_096);
    assert!(figure(&report, "input tokens").abs_diff(pi.provider.last().tokens) < 100);
    if pi.eval("return 'appendUsage' in pi") == true {
        assert_eq!(pi.entries().pop().unwrap()["usage"]["totalTokens"], 77);
    }
}

#[test]
fn nothing_is_paid_for_a_split_turn_whose_second_half_cannot_fit() {
    let mut session = Draft::default();
    work(session.user("Hello.").assistant("Hello.").user(&bulk(0, 30_000)), 9);
    let pi = standard().model(Model::new(CHEAP).window(32_000)).session(&session).start();
    check_cancelled(&pi, "context-window");
    assert!(pi.provider.requests().is_empty());
}

#[test]
fn escape_ends_the_request_and_no_late_summary_is_used() {
    let gate = Gate::new();
    let held = gate.clone();
    let pi = secretive().script(move |_| Reply::text(SECRET).held(&held)).start();
    let mark = pi.send(json!({"type": "compact"}));
    let request = pi.provider.wait_for(|_| true);
    pi.abort();
    assert_eq!(pi.response(mark).unwrap_err(), CANCELLED);
    assert!(request.was_abandoned());
    gate.open();
    assert_has(&pi.since(mark).text(), &["[aborted]", "context window: 200000"]);
    assert!(pi.compactions().is_empty());
}

#[test]
fn a_virtual_model_is_never_a_summariser() {
    let router = r#"export default (pi) => pi.registerVirtualModel({ provider: "SENTINEL", id: "auto", name: "Auto",
        route: (_, ctx) => ({ model: ctx.modelRegistry.find("mock", "chat"), thinkingLevel: "off" }) })"#;
    let pi = secretive().agent_file(FILE, json!({"model": named("SENTINEL/auto")})).extension(router).start();
    assert_eq!(pi.eval("return ctx.modelRegistry.find('SENTINEL', 'auto').api"), "pi-virtual");
    check_cancelled(&pi, "model-unavailable");
    assert_lacks(&pi.command("/compaction-model").dialogs()[0]["options"].to_string(), &["auto"]);
}

#[test]
fn without_a_ui_the_report_is_a_line_on_stderr() {
    let setup = secretive().model(window(50_000));
    let run = setup
        .script(|request| if request.is_summary() { Reply::error(500, SECRET) } else { Reply::text("Done.") })
        .print(&["Go on."]);
    assert_has(&run.stderr, &["[provider-error]"]);
    assert_lacks(&run.stderr, &[SECRET]);
    assert!(run.entries.iter().all(|entry| entry["type"] != "custom_message"));
    assert_eq!(run.provider.requests_to(CHAT).len(), 1);
}

#[test]
fn a_broken_ui_still_cancels() {
    let pi = secretive().script(|_| Reply::error(500, "")).start();
    pi.eval(&format!("ctx.ui.notify = () => {{ throw new Error('{SECRET}') }}"));
    assert_eq!(pi.compact().unwrap_err(), CANCELLED);
    pi.wait_for_stderr("A report could not be shown");
    assert_lacks(&pi.stderr(), &[SECRET]);
}

#[test]
fn a_wasm_trap_cancels_and_the_next_compaction_works() {
    let pi = secretive().start();
    pi.command("/compaction-model session mock/cheap");
    // A module whose one function is `unreachable`, called while ours is on the stack and has already awaited.
    pi.eval(
        "const bytes = [0,97,115,109,1,0,0,0,1,4,1,96,0,0,3,2,1,0,7,5,1,1,102,0,0,10,5,1,3,0,0,11];
         const { f } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes))).exports;
         const registry = ctx.modelRegistry;
         registry.streamSimple = () => (delete registry.streamSimple, { async *[Symbol.asyncIterator]() {}, result: async () => ({ content: new Proxy([], { get: f }) }) });",
    );
    assert_has(&check_cancelled(&pi, "summary-error"), &["internal error"]);
    pi.compact().unwrap();
    assert_eq!(summarisers(&pi), [CHEAP]);
}
