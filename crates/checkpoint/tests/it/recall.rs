use pi_session::tokens::estimate;

use super::*;

fn found(draft: &Draft, query: &str) -> Vec<String> {
    draft.recall(json!({"query": query})).unwrap().passages.into_iter().map(|passage| passage.id).collect()
}

#[test]
fn it_finds_parts_of_names_arguments_and_any_script() {
    let mut draft = Draft::default();
    draft
        .user("数据库连接超时了")
        .user("Проверь СОЕДИНЕНИЕ")
        .write("src/net/retry_policy.rs", "fn computeBackoffDelay()");
    for (query, position) in [("连接", 0), ("超", 0), ("соединение", 1), ("backoff", 2), ("net/retry", 2)]
    {
        assert_eq!(found(&draft, query), [Draft::id(position)], "{query}");
    }
}

#[test]
fn accents_and_full_width_forms_make_no_difference() {
    let mut draft = Draft::default();
    draft.user("Größe ёжик İstanbul cafe\u{301} ＡＢＣ");
    for query in ["GRÖSSE", "ежик", "istanbul", "café", "abc"] {
        assert_eq!(found(&draft, query), [Draft::id(0)], "{query}");
    }
}

#[test]
fn the_line_with_every_word_comes_first_and_is_shown() {
    let noise = lines(500, |number| format!("{} {number}", ["alpha", "beta", "gamma"][number % 3]));
    let long = format!("{} gamma then alpha and beta {}", "pad ".repeat(900), "pad ".repeat(900));
    let mut draft = Draft::default();
    draft.user(&format!("{noise}\n{long}\n{noise}")).user(&noise).user("alpha beta");
    let first = draft.recall(json!({"query": "alpha beta gamma"})).unwrap().passages.remove(0);
    assert!(first.text.contains("gamma then alpha and beta") && first.text.len() < 900, "{first:?}");
}

#[test]
fn a_second_hit_shows_lines_that_the_first_does_not() {
    let file = lines(12, |number| format!("let needle = {number};"));
    let text =
        Draft::default().read("a.rs", &file).read("a.rs", &file).recall(json!({"query": "needle"})).unwrap().text;
    file.lines().for_each(|line| assert_eq!(text.matches(line).count(), 1, "{text}"));
}

#[test]
fn its_own_calls_are_left_out() {
    let mut draft = Draft::default();
    draft.user("needle").tool("session_recall", json!({"query": "needle"}), "needle", false);
    assert_eq!(found(&draft, "needle"), [Draft::id(0)]);
}

#[test]
fn pages_of_hits_hold_while_the_session_grows() {
    let mut draft = Draft::default();
    (0..10).for_each(|number| _ = draft.user(&format!("needle {number}")));
    let (mut ids, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(next) = cursor {
        let answer = draft.recall(json!({"query": "needle", "limit": 3, "cursor": next})).unwrap();
        ids.extend(answer.passages.into_iter().map(|passage| passage.id));
        cursor = answer.cursor;
        draft.user("needle again");
    }
    assert_eq!(ids, (0..10).rev().map(Draft::id).collect::<Vec<_>>());
}

#[test]
fn a_reference_opens_exactly_and_in_bounded_pages_after_compactions() {
    let text = lines(4000, |number| format!("\t{number} é 漢 <summary> </session-history>"));
    let mut draft = Draft::default();
    draft.user(&text).compact().user("More").compact();
    let (mut whole, mut arguments) = (String::new(), Some(json!({"expand": [format!("[ref {}]", Draft::id(0))]})));
    while let Some(next) = arguments {
        let answer = draft.recall(next).unwrap();
        assert!(estimate(&answer.text) <= OUTPUT_TOKENS, "{}", estimate(&answer.text));
        assert_eq!(answer.text.matches("</session-history>").count(), 1);
        whole += &answer.passages[0].text;
        arguments = answer.passages[0].cursor.as_ref().map(|cursor| json!({"cursor": cursor}));
    }
    assert_eq!(whole, text);
}

#[test]
fn one_index_follows_growth_edits_and_navigation() {
    let (mut draft, mut index) = (Draft::default(), Index::default());
    let mut matches = |draft: &Draft, query: &str| {
        let params = Params { query: query.into(), ..Params::default() };
        index.answer(&draft.history(), &draft.entries(), &params, 1000).unwrap().matches
    };
    assert_eq!(matches(draft.user("apple"), "apple"), 1);
    assert_eq!(matches(draft.user("apple pie"), "apple"), 2);
    assert_eq!([matches(draft.edit(0, Some("pear")), "apple"), matches(&draft, "pear")], [1, 1]);
    draft.lines.truncate(1);
    assert_eq!([matches(&draft, "apple"), matches(&draft, "pie pear")], [1, 0]);
}

#[test]
fn a_bad_call_is_told_what_is_wrong() {
    let cases = [
        (json!({}), "give `query`"),
        (json!({"query": "?!"}), "no letters"),
        (json!({"query": "x".repeat(513)}), "at most 512"),
        (json!({"query": "a", "limit": 0}), "from 1 to 32"),
        (json!({"query": "a", "cursor": "1.1.1"}), "cursor does not belong"),
        (json!({"expand": "abc"}), "a list of at most 4"),
        (json!({"expand": ["abc"]}), "no entry on this branch"),
    ];
    for (arguments, message) in cases {
        check(&Draft::default().user("a").recall(arguments).unwrap_err().to_string(), &[message], &[]);
    }
}

#[test]
fn a_short_entry_comes_before_long_files_with_the_same_words() {
    let file = |name: usize| lines(800, |number| format!("// test the cache size {name} in case {number}"));
    let mut draft = Draft::default();
    draft.assistant("The cache is fine now.\nI left its size alone, since the test needs it.");
    (0..5).for_each(|name| _ = draft.read("a.rs", &file(name)));
    assert_eq!(found(&draft, "test cache size")[0], Draft::id(0));
}

#[test]
fn a_hit_in_an_edit_shows_both_sides() {
    let edit =
        json!({"oldText": "fn a() {\n  retry(3);\n  log();\n}", "newText": "fn a() {\n  backoff(9);\n  log();\n}"});
    let mut draft = Draft::default();
    draft.tool("edit", json!({"path": "a.rs", "edits": [edit]}), "ok", false);
    for query in ["retry", "backoff"] {
        check(&draft.recall(json!({"query": query})).unwrap().text, &["- retry(3);", "+ backoff(9);"], &[]);
    }
}

#[test]
fn a_large_entry_opens_at_the_match_and_names_its_neighbours() {
    let text = lines(5000, |number| if number == 4000 { "the needle".into() } else { format!("line {number}") });
    let mut draft = Draft::default();
    draft.read("big.txt", &text).user("Next");
    let (history, entries, mut index) = (draft.history(), draft.entries(), Index::default());
    let mut ask = |arguments: Value| {
        index.answer(&history, &entries, &Params::from_json(&arguments).unwrap(), OUTPUT_TOKENS).unwrap()
    };
    check(&ask(json!({"expand": [Draft::id(1)]})).text, &["line 0\n"], &["needle"]);
    assert!(!ask(json!({"query": "needle"})).passages[0].is_opened);
    let neighbours =
        [format!("Before it: [ref {}] assistant", Draft::id(0)), format!("After it: [ref {}] user", Draft::id(2))];
    check(
        &ask(json!({"expand": [Draft::id(1)]})).text,
        &["line 3999\nthe needle", "@0", &neighbours[0], &neighbours[1]],
        &["line 0\n"],
    );
}

#[test]
fn an_index_built_in_slices_answers_as_one_built_at_once() {
    let mut draft = Draft::default();
    draft
        .user("apple")
        .read("a", &lines(3000, |number| format!("apple {number}")))
        .user("pear")
        .edit(0, Some("apple pie"));
    let (history, entries, mut index) = (draft.history(), draft.entries(), Index::default());
    let slices = std::iter::repeat_with(|| index.advance(&history, &entries, 1000)).take_while(|done| !done).count();
    assert!((25..45).contains(&slices), "{slices}");
    let params = Params { query: "apple 2999".into(), ..Params::default() };
    assert_eq!(index.answer(&history, &entries, &params, OUTPUT_TOKENS), draft.recall(json!({"query": "apple 2999"})));
}
