//! `cargo xtask demo [SESSION]`: the digest method, in the real Pi, on a copy of a session.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use serde::Deserialize;
use testkit::{Pi, generate, json};

const PARTS: [&str; 4] = ["Summary", "Your messages", "Replies and tool calls", "Tool output"];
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
    let setup = Pi::with(&["compaction-model"]).agent_file("compaction-model.json", json!({"method": "digest"}));
    let (setup, name) = match std::env::args_os().nth(1).map(PathBuf::from) {
        Some(path) => (setup.session_file(&path), format!("a copy of {}", path.display())),
        None => (setup.session(&generate::session(4, 500_000)), "a generated coding session".to_owned()),
    };
    println!("\nPi compacts {name}, with {{\"method\": \"digest\"}}.");
    let pi = setup.start();

    let before = measure(&pi);
    let start = Instant::now();
    let Ok(result) = pi.compact().inspect_err(|error| eprintln!("error: {error}\n{}", pi.since(0).text())) else {
        return ExitCode::FAILURE;
    };
    let took = start.elapsed();
    let after = measure(&pi);

    println!("\nThe summary that the model reads from now on:\n");
    for line in result["summary"].as_str().unwrap_or_default().lines() {
        println!("  │ {}", line.replace(char::is_control, " "));
    }
    let scale = before.iter().chain(&after).copied().max().unwrap_or_default().max(1);
    chart("before", before, scale);
    chart("after", after, scale);
    println!("\nThat took {} ms and {} model calls.", took.as_millis(), pi.provider.requests().len());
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
