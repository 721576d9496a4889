//! `cargo xtask demo [SESSION]`: the recommended settings, in the real Pi, on a copy of a session.

use std::path::PathBuf;
use std::process::ExitCode;

use serde::Deserialize;
use testkit::{Model, Pi, Reply, generate, json};

const PARTS: [&str; 4] = ["Summary", "Your messages", "Replies and tool calls", "Tool output"];
const PROMPT: &str = "Go on.";
const BAR: usize = 36;

/// Pi's estimate of the tokens in each of the [`PARTS`].
const MEASURE: &str = r#"
    const part = { compactionSummary: 0, branchSummary: 0, user: 1, assistant: 2 };
    const tokens = [0, 0, 0, 0];
    for (const message of sdk.buildSessionContext(ctx.sessionManager.getBranch()).messages) {
        if (message.role !== "system") tokens[part[message.role] ?? 3] += sdk.estimateTokens(message);
    }
    return tokens;"#;

fn main() -> ExitCode {
    // The testkit panics when Pi cannot take a session, and the message is all that helps here.
    std::panic::set_hook(Box::new(|panic| eprintln!("error: {}", panic.payload_as_str().unwrap_or_default())));
    let settings = json!({"method": "verified", "compactAt": "auto", "model": "inherit", "recall": "project"});
    let setup = Pi::with(&["compaction-model"]).agent_file("compaction-model.json", &settings);
    let model = Model::new("mock/chat").window(1_000_000).prices(5.0, 25.0).cache_prices(0.5, 6.25);
    let setup = setup.model(model).script(|request| match request.last().text.as_str() {
        PROMPT => Reply::text("Done."),
        _ => Reply::notes(request),
    });
    let (setup, name) = match std::env::args_os().nth(1).map(PathBuf::from) {
        Some(path) => (setup.session_file(&path), format!("a copy of {}", path.display())),
        None => (setup.session(&generate::session(4, 500_000)), "a generated coding session".to_owned()),
    };
    println!("\nPi resumes {name}, with the recommended settings:\n  {settings}");
    println!("A script stands in for the model, so its notes say nothing. The rest is written by code.");
    let pi = setup.start();

    let before = measure(&pi);
    pi.prompt(PROMPT);
    if pi.command("/compaction-model status").text().contains("Background:") {
        pi.wait_for(0, |event| event["statusText"].as_str().is_some_and(|text| text.contains(": notes ")));
        pi.prompt(PROMPT);
    }
    let made = pi.since(0).of("compaction_end").pop().map(|end| Ok(end["result"].clone()));
    made.as_ref().inspect(|_| println!("A compaction pays, so notes were written beside the run, and Pi compacted."));
    let result = made.unwrap_or_else(|| {
        println!("A compaction would not pay yet, so this is what /compact does.");
        pi.compact()
    });
    let Ok(result) = result.inspect_err(|error| eprintln!("error: {error}\n{}", pi.since(0).text())) else {
        return ExitCode::FAILURE;
    };
    let after = measure(&pi);

    println!("\nThe summary that the model reads from now on:\n");
    for line in result["summary"].as_str().unwrap_or_default().lines() {
        println!("  │ {}", line.replace(char::is_control, " "));
    }
    let scale = before.iter().chain(&after).copied().max().unwrap_or_default().max(1);
    chart("before", before, scale);
    chart("after", after, scale);
    println!("\nThe agent waited {} ms for it.", result["details"]["receipt"]["waitedMs"]);
    println!("To use it in your own Pi: cargo xtask install compaction-model");
    ExitCode::SUCCESS
}

fn measure(pi: &Pi) -> [usize; 4] {
    Deserialize::deserialize(pi.eval(MEASURE)).expect("four numbers")
}

fn chart(when: &str, tokens: [usize; 4], scale: usize) {
    println!("\nContext {when}: {} tokens, by Pi's estimate", tokens.iter().sum::<usize>());
    for (part, tokens) in PARTS.iter().zip(tokens) {
        println!("  {part:<23}{tokens:>8} {}", "█".repeat((tokens * BAR).div_ceil(scale)));
    }
}
