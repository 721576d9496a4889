//! Small sessions, and what the schedule does with each.

use schedule::*;

use crate::world::*;

fn sizes(world: &Simulation) -> Vec<u64> {
    world.log.compactions.iter().map(|&(_, size)| size.0 / 1_000).collect()
}

#[test]
fn notes_are_ready_when_the_window_fills_whatever_the_size_of_a_step() {
    // Tokens and milliseconds a step, with notes that take ten seconds.
    for (tokens, step_ms) in [(500, 5_000.0), (2_000, 1_500.0), (10_000, 2_000.0), (20_000, 5_000.0)] {
        let mut world = world(200_000, CompactAt::Threshold);
        world.step_ms = step_ms;
        world.say(100).steps(800_000 / tokens as usize, tokens);
        assert!(
            world.log.compactions.len() >= 4 && world.log.waited_ms == 0.0,
            "{tokens}: {:?}",
            world.log.compactions
        );
    }
}

#[test]
fn small_steps_leave_pis_usual_tail() {
    let mut world = world(200_000, CompactAt::Threshold);
    world.say(100).steps(362, 500);
    let step = world.log.compactions[0].0;
    assert!((24_000..27_000).contains(&world.log.requests[step].0), "{:?}", world.log.requests[step]);
}

#[test]
fn a_fixed_size_is_kept_to() {
    let mut world = world(1_000_000, CompactAt::Size(Reported(70_000)));
    world.say(100).steps(200, 1_000);
    assert_eq!(sizes(&world), [70; 4]);
}

#[test]
fn notes_that_were_bought_for_a_smaller_window_are_written_again() {
    let mut world = world(200_000, CompactAt::Threshold);
    world.say(100).steps(175, 1_000).situation.window = Some(Reported(1_000_000));
    world.steps(800, 1_000);
    assert!(
        world.log.bought.len() == 2
            && world.log.waited_ms == 0.0
            && world.log.requests.last() < Some(&Reported(80_000)),
        "{:?}",
        world.log.bought
    );
}

#[test]
fn auto_compacts_later_where_rereading_is_cheap_or_growth_is_fast() {
    let cheap_reads = Rates { cache_read: 0.1, ..CLAUDE };
    let cases = [(CLAUDE, 700, 30..40), (CLAUDE, 2_000, 60..70), (cheap_reads, 700, 60..75), (CLAUDE, 5_000, 150..170)];
    for (rates, tokens, expected) in cases {
        let mut world = auto(rates);
        world.say(100).steps(150, tokens);
        assert!(expected.contains(&sizes(&world)[0]), "{rates:?}, {tokens}: {:?}", sizes(&world));
    }
}

#[test]
fn a_higher_rate_above_a_size_brings_the_compaction_forward() {
    let base = Rates { cache_read: 0.02, ..CLAUDE };
    let first = |tiers| {
        let mut world = auto(base);
        world.situation.economy = Economy { conversation: Prices { base, tiers }, notes_from: NotesFrom::Code };
        sizes(world.say(100).steps(200, 2_000))[0]
    };
    assert!(first(vec![(Reported(100_000), Rates { cache_read: 0.2, ..base })]) + 50 < first(Vec::new()));
}

#[test]
fn the_forecast_is_where_it_then_compacts() {
    let mut world = auto(CLAUDE);
    let (_, expected) = world.say(100).steps(10, 700).measure().outlook().unwrap().due_in.unwrap();
    assert!(sizes(world.steps(90, 700))[0].abs_diff(expected.0 / 1_000) <= 2);
}

#[test]
fn a_slow_start_does_not_put_the_forecast_to_sleep() {
    let mut world = auto(CLAUDE);
    world.say(100).steps(3, 10).say(10).steps(60, 2_000);
    assert!(sizes(&world)[0] < 70, "{:?}", sizes(&world));
}

#[test]
fn without_a_price_auto_is_pis_threshold() {
    let mut world = auto(Rates::default());
    world.situation.window = Some(Reported(200_000));
    assert_eq!(sizes(world.say(100).steps(200, 1_000)), [184]);
    assert!(world.measure().outlook().is_none());
}

#[test]
fn an_early_compaction_neither_waits_for_notes_nor_does_without() {
    let mut slow = auto(CLAUDE);
    slow.notes_ms = 100_000.0;
    slow.say(100).steps(200, 700);
    assert!(!slow.log.compactions.is_empty() && slow.log.waited_ms == 0.0);

    let mut failing = auto(CLAUDE);
    failing.notes_fail = Some(0.0);
    failing.say(100).steps(500, 700);
    assert!(failing.log.compactions.is_empty());
    let tries: Vec<_> = failing.log.bought.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
    assert!(tries.len() >= 3 && tries.windows(2).all(|pair| pair[1] > pair[0] * 3 / 2), "{tries:?}");
}

#[test]
fn a_cold_cache_brings_a_compaction_only_if_the_context_is_large() {
    for (steps, goes_cold, compactions) in [(20, true, 1), (20, false, 0), (8, true, 0)] {
        let mut world = auto(CLAUDE);
        world.say(100).steps(steps, 3_000).pause(7_200_000.0, goes_cold);
        world.say(100).steps(1, 10);
        assert_eq!((world.log.compactions.len(), world.log.bought.len()), (compactions, compactions));
    }
}

#[test]
fn a_short_run_that_ends_in_an_exit_buys_no_notes() {
    for (steps, bought) in [(3, 0), (20, 1)] {
        let mut world = world(200_000, CompactAt::Threshold);
        world.situation.exits_after_run = true;
        world.say(170_000).steps(steps, 100).pause(0.0, false);
        assert_eq!(world.log.bought.len(), bought);
    }
}

#[test]
fn an_undo_holds_compaction_off() {
    for compact_at in [CompactAt::Auto, CompactAt::Size(Reported(50_000))] {
        let mut world = world(1_000_000, compact_at);
        world.branch.head.held_until = Reported(100_000);
        assert!((100..104).contains(&sizes(world.say(100).steps(120, 1_000))[0]));
    }
}

#[test]
fn a_veto_holds_compaction_off_as_an_undo_does_and_a_second_for_longer() {
    for (vetoes, expected) in [(1, 98), (2, 160)] {
        let mut world = world(1_000_000, CompactAt::Size(Reported(50_000)));
        (0..vetoes).for_each(|_| world.schedule.note(Event::Declined(Reported(80_000))));
        assert_eq!(sizes(world.say(100).steps(170, 1_000))[0], expected);
    }
}

#[test]
fn a_provider_with_one_slot_gets_notes_only_between_runs() {
    let mut world = auto(CLAUDE);
    world.situation.notes_timing = Some(NotesTiming { beside_a_run: false, ..NotesTiming::default() });
    assert!(world.say(100).steps(80, 1_000).log.bought.is_empty());
    world.pause(60_000.0, false);
    assert_eq!(world.say(100).log.compactions.len(), 1);
}

#[test]
fn only_what_no_compaction_could_make_room_for_is_clipped() {
    for (paste, clips) in [(28_000, 0), (75_000, 1)] {
        let mut world = world(64_000, CompactAt::Threshold);
        world.say(100).steps(8, 5_000).step(&[]);
        world.say(paste).steps(1, 10);
        assert_eq!(world.log.clips, clips);
        assert!(world.log.requests.last().unwrap().0 < 54_000);
    }
}

#[test]
fn each_refusal_lowers_the_limit_until_there_have_been_too_many() {
    let mut world = world(200_000, CompactAt::Threshold);
    world.schedule.note(Event::Refused(Reported(50_000)));
    assert!(world.measure().limit == Reported(40_000) && world.schedule.should_shrink_and_go_on());
    (0..6).for_each(|_| world.schedule.note(Event::Refused(Reported(50_000))));
    assert!(!world.schedule.should_shrink_and_go_on());
    world.schedule.note(Event::RunEnded);
    assert!(world.measure().limit > Reported(180_000));
}

#[test]
fn between_runs_a_failure_is_not_repeated_until_something_has_moved() {
    let (mut runs, at) = (BetweenRuns::default(), Reported(100));
    assert!(!runs.begin(&"a", Reported(100), at) && runs.begin(&"a", Reported(200), at));
    assert!(!runs.begin(&"a", Reported(300), at), "one is running");
    runs.end("a", Reported(200), false);
    assert!(!runs.begin(&"a", Reported(210), at) && runs.begin(&"b", Reported(210), at));
}
