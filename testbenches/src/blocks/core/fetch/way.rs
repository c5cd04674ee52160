use heddle_hw::core::fetch::FetchWay;
use heddle_isa::Register;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "fetch-way",
    summary: "Passes on one partition's request at a time, and decodes each hit for all of them",
    run: |options| each_config(options, &["schedulers=2 divergence=its"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(FetchWay::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    let mut sources = [(); 2].map(|()| Source::new(&mut random));
    for index in 0..200 {
        let (warp, pc) = (random.bits(), random.bits());
        sources[index % 2].push(FetchRequest { warp, pc }, ());
    }
    let mut round = Round::whole();
    while round.goes_on(!sources.iter().all(Source::is_empty))? {
        for (index, source) in sources.iter_mut().enumerate() {
            source.drive(&mut bench.ports[index].lookup.request);
        }
        let hit = random
            .chance(70)
            .then(|| (random.index(64), random.below(1 << 20)));
        let opcode = common_opcode(&mut random);
        let (word, half) = (
            random_word(&mut random, opcode, Register::COUNT)?,
            random.index(2),
        );
        bench.cache.request.ready.next = random.chance(70);
        bench.cache.hit.next = random.warp_pc(hit);
        bench.words.next = (u128::from(word) << (64 * half)).to_bits();
        bench.settle()?;

        let ports = sources.iter_mut().zip(&bench.ports);
        let taken = ports.filter_map(|(source, port)| Some(source.taken(&port.lookup.request)?.0));
        let request = &bench.cache.request;
        let passed = (request.valid.val() && request.ready.val()).then(|| request.payload.val());
        let taken = Vec::from_iter(taken);
        expect_eq!(bench, taken, Vec::from_iter(passed));
        bench.tick()?;
        let shown = &bench.ports[random.index(2)].instructions;
        expect_eq!(bench, place_of(shown.fetched.val()), hit);
        expect_eq!(
            bench,
            meaningful(shown.pair[half].val(), word),
            decode(word)?
        );
    }
    Ok(())
}
