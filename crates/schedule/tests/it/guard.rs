//! `auto` beside stock Pi, whatever the user's habits and the summariser's faults.

use fastrand::Rng;
use schedule::*;

use crate::world::*;

/// The same session in stock Pi and under `auto`.
fn both(window: u64, play: impl Fn(&mut Simulation)) -> [Simulation; 2] {
    [true, false].map(|is_stock| {
        let mut world = world(window, CompactAt::Auto);
        (world.is_stock, world.situation.economy.notes_from) = (is_stock, NotesFrom::CachedPrompt);
        play(&mut world);
        world
    })
}

/// Plays a session of random length and habits, and gives the price of its dearest compaction.
fn habits(world: &mut Simulation, seed: u64) -> f64 {
    let mut rng = Rng::with_seed(seed);
    let mut how_often = || rng.choice([0.0, 0.0, 0.1, 0.5, 1.0]).unwrap();
    let [retries, switches, pauses, failures] = [(); 4].map(|()| how_often());
    let (turns, longest_turn, largest_step) = (rng.usize(1..60), rng.usize(2..30), rng.u64(300..6_000));
    let (failure_price, mut dearest) = (rng.choice([0.0, 1.0, 4.0]).unwrap(), 0.0f64);
    world.notes_ms = rng.choice([5_000.0, 30_000.0, 600_000.0]).unwrap();
    for _ in 0..turns {
        world.notes_fail = (rng.f64() < failures).then_some(failure_price);
        let (start, steps) = (world.branch.clone(), rng.usize(1..longest_turn));
        for retry in 0..if rng.f64() < retries { rng.usize(2..8) } else { 1 } {
            if retry > 0 {
                world.go_back(start.clone());
            }
            world.say(200).steps(steps, rng.u64(100..largest_step));
            let goes_cold = rng.f64() < pauses;
            world.pause(if goes_cold { 7_200_000.0 } else { 20_000.0 }, goes_cold);
            let measured = world.measure();
            let notes = measured.notes_price_at(measured.entries().end()) * failure_price.max(1.0);
            dearest = dearest.max(notes + measured.outlook().map_or(0.0, |outlook| outlook.price));
        }
        if rng.f64() < switches {
            world.lose_cache();
        }
    }
    dearest
}

#[test]
fn no_habit_costs_more_than_a_twentieth_and_one_compaction() {
    let (mut stock_total, mut total) = (0.0, 0.0);
    for seed in 0..400 {
        let (window, dearest) = ([200_000, 1_000_000][seed as usize % 2], std::cell::Cell::new(0.0));
        let [stock, ours] = both(window, |world| dearest.set(habits(world, seed))).map(|world| world.log.dollars);
        // A summariser that fails dearly does so at Pi's threshold too, and that is not the price of `auto`.
        let mut at_the_threshold = world(window, CompactAt::Threshold);
        at_the_threshold.situation.economy.notes_from = NotesFrom::CachedPrompt;
        habits(&mut at_the_threshold, seed);
        let base =
            if at_the_threshold.notes_fail > Some(1.0) { stock.max(at_the_threshold.log.dollars) } else { stock };
        assert!(ours <= base * 1.05 + dearest.get(), "seed {seed}: ${ours} against ${stock}, with {dearest:?}");
        (stock_total, total) = (stock_total + stock, total + ours);
    }
    assert!(total < stock_total * 0.7, "${total} against ${stock_total}");
}

#[test]
fn twenty_retries_just_before_it_is_due_buy_few_notes() {
    let [stock, ours] = both(200_000, |world| {
        let start = world.say(100).steps(38, 1_000).branch.clone();
        for _ in 0..20 {
            world.go_back(start.clone());
            world.say(100).steps(4, 1_000);
        }
    });
    assert!(ours.measure().outlook().unwrap().is_holding_back && ours.log.bought.len() < 5, "{:?}", ours.log.bought);
    assert!(ours.log.dollars < stock.log.dollars * 1.05 + 0.3);
}

#[test]
fn after_two_failures_it_still_saves() {
    let [stock, ours] = both(200_000, |world| {
        world.notes_fail = Some(1.0);
        world.say(100).steps(85, 800).notes_fail = None;
        world.steps(500, 800);
    });
    assert!(ours.log.dollars < stock.log.dollars * 0.65, "{} against {}", ours.log.dollars, stock.log.dollars);
}

#[test]
fn the_account_knows_what_stock_pi_would_have_cost() {
    let [stock, ours] = both(200_000, |world| _ = world.say(100).steps(600, 900));
    let (saved, estimate) = (stock.log.dollars - ours.log.dollars, ours.situation.account.saved());
    assert!((estimate / saved - 1.0).abs() < 0.05, "{estimate} for {saved}");
}

#[test]
fn a_small_window_takes_no_more_compactions_and_no_more_money_than_in_stock_pi() {
    let windows = [(16_000, 4_000, 5_000), (32_000, 8_000, 10_000), (40_000, 12_000, 12_000), (64_000, 16_384, 20_000)];
    for (window, reserve, keep) in windows {
        for step in [300, 800, 1_500, window / 12] {
            let [stock, ours] = both(window, |world| {
                world.situation.pi =
                    PiSettings { enabled: true, reserve: Reported(reserve), keep_recent: Reported(keep) };
                (0..window * 5 / step / 4).for_each(|_| world.say(300).steps(4, step).pause(1_000.0, false));
            });
            let [stock, ours] = [stock, ours].map(|world| (world.log.compactions.len(), world.log.dollars));
            assert!(ours.0 <= stock.0 && ours.1 <= stock.1, "{window}, steps of {step}: {ours:?} against {stock:?}");
        }
    }
}
