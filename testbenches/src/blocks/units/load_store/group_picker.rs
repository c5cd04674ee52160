use heddle_hw::units::load_store::{GroupPicker, Relations};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "group-picker",
    summary: "Gives each bank to its lowest waiting lane, and to all that want the same word",
    run: |options| each_size(options, &[8], check),
};

fn check(lanes: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(GroupPicker::new(lanes), options)?;
    let mut random = Random::default();
    for _ in 0..300 {
        let banks = random.pick(&[1, 2, 4]);
        let words: Vec<u32> = (0..lanes).map(|_| random.below(8)).collect();
        let (waiting, is_atomic) = (random.set(lanes), random.chance(30));
        for (lane, relations) in bench.relations.iter_mut().enumerate() {
            let below = |modulus| {
                bits(set_of(
                    (0..lane).filter(|&it| words[it] % modulus == words[lane] % modulus),
                ))
            };
            relations.next = Relations {
                rivals: below(banks),
                partners: below(8),
                twins: if is_atomic { below(8) } else { bits(0) },
            };
        }
        for space in &mut bench.spaces {
            space.next = random.pick(&[Space::Global, Space::Local, Space::Shared]);
        }
        let spaces: Vec<Space> = bench.spaces.iter().map(|space| space.next).collect();
        bench.waiting.next = bits(waiting);
        bench.settle()?;

        let wins = |&lane: &usize| {
            let winner = members(waiting).find(|&it| words[it] % banks == words[lane] % banks);
            winner.is_some_and(|it| it == lane || (words[it] == words[lane] && !is_atomic))
        };
        let group = set_of(members(waiting).filter(wins));
        expect_eq!(bench, bench.group.val().to_u64(), group);
        expect_eq!(bench, bench.rest.val().to_u64(), waiting ^ group);
        if let Some(leader) = members(group).next() {
            expect_eq!(bench, bench.leader.val().index(), leader);
            expect_eq!(bench, bench.space.val(), spaces[leader]);
        }
    }
    Ok(())
}
