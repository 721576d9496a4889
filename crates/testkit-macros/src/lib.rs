//! Rust decides at compile time whether a test is ignored, so that is when this looks for what the test needs.

use std::process::Command;

use proc_macro::TokenStream;

/// `#[needs(tmux)]` or `#[needs(sessions)]`, above `#[test]`: the test is ignored where that is missing.
#[proc_macro_attribute]
pub fn needs(what: TokenStream, test: TokenStream) -> TokenStream {
    // Reading a variable with `option_env!` has Cargo compile the test again when that variable changes.
    let ignored = |variable: &str, reason: &str| {
        format!("const _: Option<&str> = option_env!({variable:?}); #[ignore = {reason:?}]")
    };
    let prefix = match what.to_string().as_str() {
        "tmux" if Command::new("tmux").arg("-V").output().is_err() => ignored("PATH", "needs tmux"),
        "tmux" => String::new(),
        "sessions" if std::env::var_os("FERROPI_SESSIONS").is_none() => {
            ignored("FERROPI_SESSIONS", "needs a folder of sessions in FERROPI_SESSIONS")
        }
        "sessions" => r#"const _: Option<&str> = option_env!("FERROPI_SESSIONS");"#.into(),
        _ => r#"compile_error!("a test can need `tmux` or `sessions`");"#.into(),
    };
    prefix.parse::<TokenStream>().expect("valid Rust").into_iter().chain(test).collect()
}
