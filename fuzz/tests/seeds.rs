//! Every target accepts its seeds, and holds for some damage to each. So none can rot unseen.

use tau_fuzz::ALL;

fn damaged(seed: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut place = || random.usize(..seed.len());
    let (start, from) = (place(), place());
    let (end, to) = (start + random.usize(..3), from + random.usize(..12));
    let part = |start, end: usize| &seed[seed.len().min(start)..seed.len().min(end)];
    [&seed[..start], part(from, to), part(end, seed.len())].concat()
}

#[test]
fn seeds_are_accepted_and_damage_does_no_harm() {
    let mut random = fastrand::Rng::with_seed(1);
    for target in ALL {
        let seeds = (target.seeds)();
        assert!(!seeds.is_empty(), "{}", target.name);
        for (number, seed) in seeds.iter().enumerate() {
            println!("{}, seed {number}", target.name);
            assert!(target.run(seed));
            (0..60).for_each(|_| _ = target.run(&damaged(seed, &mut random)));
        }
    }
}
