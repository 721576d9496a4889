//! A recording as plain text for the writer. It holds only what is played, and shares no code with what is examined.

use replay::{Call, Recording};

/// The session in `count` parts of about as many messages. Messages are whole, and each text of a call or a result is
/// cut to its two ends, of `clip` bytes together.
pub fn parts(recording: &Recording, count: usize, clip: usize) -> Vec<String> {
    let (mut parts, mut messages, total) = (vec![String::new(); count], 0, recording.messages());
    let mut add = |text: String, more: usize| {
        parts[messages * count / total] += &text;
        messages += more;
    };
    for turn in &recording.turns {
        add(said("USER", &turn.prompt), 1);
        for step in &turn.steps {
            let calls: String = step.calls.iter().map(|it| call(it, clip)).collect();
            add(said("AGENT", &step.text) + &calls, step.messages());
        }
    }
    parts
}

fn said(who: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{who}: {text}\n") }
}

fn call(call: &Call, clip: usize) -> String {
    let mut text = format!("CALL {}", call.name);
    for (key, value) in call.arguments.as_object().into_iter().flatten() {
        text += &format!(" {key}={}", ends(&value.as_str().map_or_else(|| value.to_string(), str::to_owned), clip));
    }
    format!("{text}\nRESULT{}: {}\n", if call.is_error { " (error)" } else { "" }, ends(&call.result, clip))
}

fn ends(text: &str, bytes: usize) -> String {
    match text.len().checked_sub(bytes) {
        None | Some(0) => text.to_owned(),
        Some(excess) => {
            let (start, end) = (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(bytes / 2 + excess));
            format!("{} […] {}", &text[..start], &text[end..])
        }
    }
}
