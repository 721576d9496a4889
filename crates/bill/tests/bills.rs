//! Sessions whose bills can be worked out by hand.

use bill::{Alternative, Recording};
use pi_session::{Amounts, Body, Entry, Purpose, Usage};
use schedule::{NotesFrom, Reported};

const HOUR_MS: u64 = 3_600_000;

/// A request at $5 for a million tokens in, $0.50 from the cache, $6.25 into it and $25 out, times `factor`.
fn request(cache_read: u32, cache_write: u32, time: u64, factor: f64) -> Entry {
    let tokens = Amounts { input: 0, output: 100, cache_read, cache_write };
    let price = |tokens: u32, rate: f64| f64::from(tokens) * rate * factor / 1e6;
    let (output, cache_read, cache_write) = (price(100, 25.0), price(cache_read, 0.5), price(cache_write, 6.25));
    let cost = Amounts { input: 0.0, output, cache_read, cache_write };
    let usage =
        Usage { tokens, cost, total_cost: output + cache_read + cache_write, time: Some(time), ..Usage::default() };
    Entry { usage: Some(Box::new(usage)), ..Entry::default() }
}

fn recording(entries: impl IntoIterator<Item = Entry>) -> Recording {
    let mut recording = Recording::default();
    entries.into_iter().for_each(|entry| recording.push(&entry));
    recording
}

fn steady(steps: u32, growth: u32) -> impl Iterator<Item = Entry> {
    (0..steps).map(move |step| request(step * growth, growth, step.into(), 1.0))
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= expected * 0.005, "{actual} is not {expected}");
}

#[test]
fn a_lost_cache_is_a_miss_and_the_rewrite_after_a_compaction_is_not() {
    let usage = Usage { purpose: Purpose::Compaction, total_cost: 0.3, ..Usage::default() };
    let compaction =
        Entry { body: Body::Compaction(Default::default()), usage: Some(usage.into()), ..Entry::default() };
    let requests = [request(0, 80_000, 0, 1.0), request(80_000, 20_000, 1, 1.0), request(0, 120_000, 2, 1.0)];
    let spent = recording(requests.into_iter().chain([compaction, request(0, 40_000, 3, 1.0)])).spent();
    assert_near(spent.cache_reads, 0.04);
    assert_near(spent.cache_misses, 0.625);
    assert_near(spent.cache_writes, 1.0);
    assert_near(spent.total(), 0.04 + 0.625 + 1.0 + 0.01 + 0.3);
}

#[test]
fn a_session_that_is_never_compacted_replays_at_its_own_price_with_misses_and_tiers() {
    let dear = |step: u32| request(step * 1_000, 1_000, step.into(), 2.0);
    let entries = steady(100, 1_000).chain([request(0, 101_000, 100, 1.0)]).chain((101..150).map(dear));
    let recording = recording(entries);
    let replay = recording.replay(&Alternative::Stock, None);
    assert_eq!((replay.compactions, &replay.sizes), (0, &recording.sizes()));
    assert_near(replay.dollars, recording.spent().total());
}

#[test]
fn auto_halves_a_long_session_and_leaves_a_short_one_alone() {
    let auto = Alternative::Auto(NotesFrom::CachedPrompt);
    let long = recording(steady(500, 800));
    let replay = long.replay(&auto, None);
    assert!(replay.dollars < long.spent().total() / 2.0 && (5..=16).contains(&replay.compactions), "{replay:?}");
    assert_eq!(long.replay(&Alternative::Stock, Some(Reported(200_000))).compactions, 2);

    let short = recording(steady(25, 800));
    assert_near(short.replay(&auto, None).dollars, short.spent().total());
}

#[test]
fn a_return_after_a_long_pause_is_cheaper_with_a_compaction() {
    let recording = recording(steady(25, 6_000).chain([request(0, 156_000, 2 * HOUR_MS, 1.0)]));
    let replay = recording.replay(&Alternative::Auto(NotesFrom::Code), None);
    assert!(replay.compactions == 1 && replay.dollars < recording.spent().total() - 0.5, "{replay:?}");
}

#[test]
fn what_a_fork_copied_was_paid_for_elsewhere() {
    let mut recording = recording(steady(10, 1_000));
    recording.began_ms = Some(9);
    assert_near(recording.spent().total(), 0.0045 + 0.00625 + 0.0025);
    assert_near(recording.replay(&Alternative::Stock, None).dollars, recording.spent().total());
    recording.truncate(9);
    assert_eq!(recording.spent().total(), 0.0);
}

#[test]
fn a_short_session_that_starts_from_a_checkpoint_has_nothing_to_save() {
    let checkpoint = Entry { body: Body::Compaction(Default::default()), ..Entry::default() };
    let recording = recording([checkpoint, request(0, 14_000, 0, 1.0), request(14_000, 500, 1, 1.0)]);
    assert_near(recording.replay(&Alternative::Auto(NotesFrom::CachedPrompt), None).dollars, recording.spent().total());
}

#[test]
fn a_context_that_its_host_cut_down_goes_on_growing() {
    let recording = recording(steady(20, 8_000).chain(steady(9, 1_000).skip(5)));
    let sizes = recording.replay(&Alternative::Stock, None).sizes;
    assert!(sizes.windows(2).all(|pair| pair[1] > pair[0]), "{sizes:?}");
}
