//! What must hold in any session.

use fastrand::Rng;
use schedule::*;

use crate::world::*;

fn play(seed: u64) -> Simulation {
    let mut rng = Rng::with_seed(seed);
    let window = rng.choice([16_000, 32_000, 64_000, 200_000, 1_000_000]).unwrap();
    let fixed = CompactAt::Size(Reported(rng.u64(8_000..120_000)));
    let mut world = world(window, rng.choice([CompactAt::Threshold, fixed, CompactAt::Auto]).unwrap());
    world.scale = 0.8 + rng.f64();
    world.notes_ms = rng.f64() * 60_000.0;
    world.situation.notes_timing =
        (rng.u8(..4) > 0).then(|| NotesTiming { ahead: rng.u8(..4) > 0, ..NotesTiming::default() });
    world.say(50).step(&[]);
    for _ in 0..300 {
        let size = |rng: &mut Rng| if rng.u8(..40) == 0 { rng.u64(..window * 2) } else { rng.u64(1..2_500) };
        match rng.u8(..20) {
            0 => {
                world.pause(rng.f64() * 1e6, rng.bool());
                world.say(size(&mut rng)).step(&[]);
            }
            1 => world.notes_fail = (rng.u8(..4) == 0).then_some(0.0),
            _ => _ = world.step(&(0..rng.u8(1..4)).map(|_| size(&mut rng)).collect::<Vec<_>>()),
        }
    }
    world
}

#[test]
fn every_request_fits() {
    for seed in 0..200 {
        let world = play(seed);
        let (largest, window) = (world.log.requests.iter().max().unwrap(), world.situation.window.unwrap());
        assert!(*largest < window, "seed {seed}: {largest:?} in {window:?}");
    }
}

#[test]
fn without_growth_compactions_stop() {
    for seed in 0..200 {
        let mut world = play(seed);
        let before = world.log.compactions.len();
        world.steps(100, 1);
        assert!(world.log.compactions.len() <= before + 2, "seed {seed}: {:?}", &world.log.compactions[before..]);
    }
}

#[test]
fn notes_that_were_written_are_not_bought_again() {
    for seed in 0..200 {
        let mut world = play(seed);
        world.notes_fail = None;
        world.steps(30, 1).log.bought.clear();
        world.steps(200, 1_500);
        assert!(world.log.bought.windows(2).all(|pair| pair[0].1 < pair[1].1), "seed {seed}: {:?}", world.log.bought);
    }
}
