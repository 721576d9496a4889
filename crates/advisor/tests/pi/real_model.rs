//! Against llama.cpp and a model of 135M parameters. Run by `cargo xtask real-model`.

use testkit::{Model, json};

use crate::scene::*;

#[test]
#[ignore = "needs llama.cpp"]
fn a_consultation_streams_goes_on_and_stops_before_the_window() {
    let settings = json!({"model": {"provider": "llama", "model": "smol"}});
    let pi = installed().model(Model::llama().max_tokens(60)).agent_file(FILE, settings).start();
    let id = start(&pi, "My test fails only on Windows. What should I check first?");
    assert!(pi.since(0).of("tool_execution_update").len() > 5);
    let advice = go_on(&pi, &id, "And after that?");
    println!("{advice:#}");
    assert!(advice["turns"] == 2 && advice["usage"]["cacheRead"].as_u64() > Some(0));
    assert_eq!(go_on(&pi, &id, &"word ".repeat(4_000))["error"]["code"], "limit-exceeded");
    // Pi's estimate of this text is far too low, so the server refuses it.
    let refused = go_on(&pi, &id, &"请不要修改生产环境的数据库。".repeat(600));
    println!("{refused:#}");
    assert_eq!(refused["error"]["code"], "limit-exceeded");
}
