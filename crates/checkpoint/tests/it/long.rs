//! Many compactions in a row, with a good summariser and with a bad one.

use checkpoint::Budget;
use checkpoint::stored::Details;
use fastrand::Rng;
use pi_session::Entry;
use pi_session::tokens::estimate;

use super::*;

/// A session that is indexed as it grows.
struct Run {
    draft: Draft,
    entries: Vec<Entry>,
    history: History,
    budget: Budget,
}

impl Run {
    fn new(window: usize) -> Self {
        let budget = Budget::for_window(window);
        Self { draft: Draft::default(), entries: Vec::new(), history: History::new(CWD), budget }
    }

    /// Compacts with whatever comes of the answers; `None` is a request that fails.
    fn compact(&mut self, limits: Limits, mut answer: impl FnMut(&str) -> Option<String>) -> (Checkpoint, bool) {
        for entry in (Draft { lines: self.draft.lines[self.entries.len()..].to_vec() }).entries() {
            self.history.push(&entry);
            self.entries.push(entry);
        }
        let options = Options { budget: self.budget, ..Options::new(self.entries.len()) };
        let mut writer = Writer::new(&self.history, &self.entries, &options, limits).unwrap();
        let notes = loop {
            match answer(&writer.request().user).map(|text| writer.answer(&text)) {
                Some(Ok(None)) => {}
                Some(Ok(notes)) => break notes,
                _ => break writer.so_far(),
            }
        };
        let checkpoint =
            checkpoint::render(&self.history, &self.entries, &Options { notes: notes.as_ref(), ..options });
        self.draft.store(checkpoint.clone());
        (checkpoint, writer.is_complete())
    }
}

/// Lines of `percent` of the length that the request asks for, under the headings that it names.
fn chapter(request: &str, name: &str, percent: usize) -> String {
    let (_, rest) = request.rsplit_once("Use about ").or(request.rsplit_once("at most ")).unwrap();
    let tokens = rest.split(' ').next().unwrap().parse::<usize>().unwrap() * 2 * percent / 100;
    if request.contains("Condense them") {
        let points: Vec<_> = request.lines().filter(|line| line.starts_with("- Changed")).collect();
        let kept = (tokens / 14).min(points.len());
        return format!("## Work\n{}", lines(kept, |at| points[at * points.len() / kept].to_owned()));
    }
    let points = lines(tokens / 18, |point| format!("- Changed the parser for {name} in place {point}."));
    format!("## 1. Work\n{points}\n## 6. State\n- At the end of {name}.\n")
}

#[test]
fn three_thousand_steps_keep_the_checkpoint_bounded_the_file_linear_and_the_first_rule_in_view() {
    for (window, percent) in [(200_000, 100), (200_000, 150), (32_000, 100)] {
        let (mut run, mut sizes, mut merges, mut most) = (Run::new(window), Vec::new(), 0, 0);
        run.draft.user("Port the parser. Never touch the vendor folder.");
        for round in 0..100 {
            for step in 0..30 {
                if step % 6 == 0 {
                    run.draft.user(&format!("Now case {round}.{step}: {}", "handle it like the others. ".repeat(8)));
                }
                run.draft.bash(&format!("./convert {round} {step}"), &"converted one more row\n".repeat(90), 0);
            }
            let mut list = format!("## 4. Lessons\n- Trap {round} hides in the lexer: escape backslashes twice.\n");
            list.extend((round == 0).then_some("## 5. Wishes\n- \"Never touch the vendor folder\""));
            let (checkpoint, _) = run.compact(LIMITS, |request| {
                let is_merge = request.contains("Condense them");
                merges += usize::from(is_merge);
                Some(chapter(request, &format!("round {round}"), percent) + if is_merge { "" } else { &list })
            });
            let Checkpoint { summary, details: Details { notes, .. }, .. } = &checkpoint;
            assert!(estimate(summary) <= run.budget.total(), "round {round}");
            let newest = &notes.as_ref().unwrap().chapters[0].text;
            check(summary, &["- [1] \"Never touch the vendor folder.\"", "User: Port the parser.", newest], &[]);
            assert!(round > 30 || summary.contains("Trap 0 "), "round {round}");
            most = notes.iter().flat_map(|it| &it.chapters).map(|it| it.merges).fold(most, usize::max);
            sizes.push(checkpoint.details.to_json().to_string().len());
        }
        let (early, late): (usize, usize) = (sizes[10..30].iter().sum(), sizes[80..].iter().sum());
        println!("{window}, {percent}%: {merges} merges, a text in {most} at most; details {early}, then {late} bytes");
        assert!(late < early * 5 / 4 && most <= 6 && merges <= 150);
    }
}

#[test]
fn no_run_of_bad_answers_removes_a_wish_or_skips_a_span() {
    for seed in 0..40 {
        let (rng, mut run) = (&mut Rng::with_seed(seed), Run::new(32_000));
        let limits = Limits { window: [9000, 200_000][rng.usize(..2)], ..LIMITS };
        let (mut wishes, mut uncovered, mut last) = (Vec::<String>::new(), Vec::new(), String::new());
        for round in 0..12 {
            let (wish, mark) = (format!("Always keep column {round} sorted."), format!("Landmark {round}."));
            run.draft.user(&wish).assistant(&format!("{mark} {}", "Some more thought. ".repeat(rng.usize(100..500))));
            uncovered.push(mark);
            let (checkpoint, is_complete) = run.compact(limits, |request| {
                let good =
                    chapter(request, &format!("case {}", rng.u32(..)), 100) + &format!("## 5. Wishes\n- \"{wish}\"");
                let strikes = lines(20, |number| format!("- {number}: \"no longer needed\""));
                // Only these answers are chapters, so only they may end the offer of a span.
                let (answer, may_cover) = match rng.usize(..11) {
                    0 => return None,
                    1 => ("I have finished.\n## Next steps\n- Shall I go on?".into(), false),
                    2 => (last.clone(), !request.contains(last.lines().nth(1).unwrap_or_default())),
                    3 => ("## Work\nNone.\n## Wishes\nNone.\n## State\nNone.".into(), false),
                    4 => (format!("## Wishes\n## State\n- Fine, all of it\n## Struck\n{strikes}"), false),
                    5 => (good[..rng.usize(..good.len())].into(), true),
                    6 => (format!("{good}\nUnchanged from the earlier notes.\n## Struck\n{strikes}"), true),
                    _ => (good.clone(), true),
                };
                let record = request.split_once("<record>").map_or("", |(_, record)| record);
                uncovered.retain(|mark| !(may_cover && record.contains(mark)));
                if answer == good && !record.is_empty() {
                    last = good;
                }
                Some(answer)
            });
            let summary = &checkpoint.summary;
            check(summary, &wishes.iter().map(|it| &**it).collect::<Vec<_>>(), &["Struck, since"]);
            wishes = section(summary, "The user's standing").lines().skip(1).map(Into::into).collect();
            assert!(!is_complete || uncovered.is_empty(), "seed {seed}: {uncovered:?} were never covered");
            assert_eq!(is_complete, summary.contains("## Notes (written"), "seed {seed}:\n{summary}");
            assert!(estimate(summary) <= run.budget.total(), "seed {seed}");
        }
    }
}
