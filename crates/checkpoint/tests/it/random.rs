//! Seeded sessions made of the fragments that the parsers care about.

use checkpoint::Budget;
use fastrand::Rng;
use pi_session::tokens::estimate;

use super::*;

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    " ", " ", "\n", "\n\n", "\r", "\t", "'", "\"", "`", "```", "\\", "$(", ")", "&&", "|", "&", ";", ">", "<<", "-", "EOF",
    "#", "## ", "=", ":", "://", "@", ".", "/", "..", "cd ", "sed -i ", "mv ", "cargo test ", "python3 ", "open(", "'w'",
    "a.rs", "snake_case", "camelCase", "password", "token", "Bearer ", "curl ", " -u ", "sk-", "eyJ", "-----BEGIN ",
    "PRIVATE KEY-----", "0123456789abcdefgh", "é", "İ", "漢字", "。", "😀", "\u{1b}", "[", "]", "\u{9b}", "\u{202e}", "<", "</summary>",
    "[ref ", "error", "FAILED", "never ", "tests pass", "exited with code ", "<skill name=\"",
    "(", "||", "@'", "'@", "C:\\", "Set-Content ", "-Path ", "bash -c ", "git ", "mysql", " -p", "Cookie: ", "密码", "пароль", "key",
];

fn text(rng: &mut Rng) -> String {
    let most = if rng.usize(..12) == 0 { 900 } else { 25 };
    (0..rng.usize(..most)).map(|_| FRAGMENTS[rng.usize(..FRAGMENTS.len())]).collect()
}

fn session(rng: &mut Rng) -> Draft {
    let mut draft = Draft::default();
    for _ in 0..rng.usize(..30) {
        let (first, second, earlier) = (text(rng), text(rng), rng.usize(..=draft.lines.len()));
        match rng.usize(..10) {
            0 | 1 => draft.user(&first),
            2 => draft.assistant(&first),
            3 | 4 => draft.bash(&first, &second, rng.i32(0..2)),
            5 => draft.write(&first, &second),
            6 => draft.tool(&first, json!({&second: [text(rng)]}), &text(rng), rng.bool()),
            7 => draft.edit(earlier, rng.bool().then_some(&first)),
            8 => draft.tool("powershell", json!({"command": first}), &second, rng.bool()),
            _ => draft.compaction(&first, earlier, Value::Null),
        };
    }
    draft
}

#[test]
fn any_session_gives_bounded_inert_text() {
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let (draft, focus) = (session(rng), text(rng));
        let (history, entries, cut) = (draft.history(), draft.entries(), rng.usize(..=draft.lines.len()));
        let budget = Budget::for_window(rng.usize(4000..50_000));
        let transcript =
            checkpoint::classifier::Triage::new(&history, &entries, cut, &focus, 8000).unwrap().transcript(500);
        let options = Options {
            cut,
            budget,
            focus: &focus,
            transcript: (seed % 2 == 0).then_some(&transcript),
            ..Options::new(cut)
        };
        let Checkpoint { summary, tally, .. } = checkpoint::render(&history, &entries, &options);
        assert!(tally.notes_tokens <= budget.notes, "seed {seed}");
        assert!(estimate(&summary) <= budget.total() + tally.transcript_tokens, "seed {seed}");
        check(&summary, &[], &["\u{1b}", "\u{9b}", "\u{202e}", "\r", "</summary>"]);

        let mut writer = Writer::new(&history, &entries, &options, Limits { window: 7000, ..LIMITS }).unwrap();
        let request = writer.request();
        assert!(
            estimate(request.system) + estimate(&request.user) + writer.output_tokens() / writer.requests() + 4096
                <= 7000,
            "seed {seed}"
        );
        if let Ok(Some(notes)) =
            writer.answer(&format!("## Wishes\n{}\n## Work\n{}\n## Lessons\n{}", text(rng), text(rng), text(rng)))
        {
            let summary = checkpoint::render(&history, &entries, &Options { notes: Some(&notes), ..options }).summary;
            check(&summary, &[], &["\u{1b}", "</summary>"]);
        }
        _ = draft.recall(json!({"query": text(rng), "expand": [Draft::id(cut.saturating_sub(1))]}));
        entries
            .iter()
            .filter_map(|entry| entry.message())
            .for_each(|it| _ = checkpoint::excerpt(it, "id", rng.usize(..200)));
    }
}

#[test]
fn going_back_gives_what_starting_afresh_does() {
    for seed in 0..50 {
        let rng = &mut Rng::with_seed(seed);
        let mut draft = session(rng);
        let mut history = draft.history();
        draft.lines.truncate(rng.usize(..=draft.lines.len()));
        let entries = draft.entries();
        history.truncate(entries.len());
        entries[history.len()..].iter().for_each(|entry| history.push(entry));
        assert_eq!(checkpoint::render(&history, &entries, &Options::new(entries.len())), draft.render(|it| it));
    }
}

#[test]
fn masking_never_fails_and_finds_a_token_in_any_company() {
    let token = format!("ghp_{}", "Zq7".repeat(12));
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let text = format!("{} {token} {}", text(rng), text(rng));
        assert!(!mask::mask(&text).contains("Zq7"), "seed {seed}: {text:?}");
    }
}
