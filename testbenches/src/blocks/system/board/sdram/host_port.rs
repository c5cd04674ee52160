use heddle_hw::board::sdram::{HostPort, HostServer};

use super::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "sdram-host-port",
    summary: "With its server on another clock, reads or writes one word of a line, or fills all of it",
    run,
};

fn run(options: &Options) -> Result<()> {
    let mut pair = TwoClocks::new(
        Bench::clocked(HostPort::default(), options, |dut| &mut dut.clock)?,
        Bench::clocked(HostServer::default(), options, |dut| &mut dut.clock)?,
        |port, server| Interface::join(&mut port.bridge, &mut server.bridge),
    );
    let mut random = Random::default();
    for (index, mut round) in rounds(PERIODS.len() as _).enumerate() {
        pair.periods = PERIODS[index / 2];
        let mut beats = Beats::new(&mut random, true, 30);
        let (mut source, mut memory) = (Source::new(&mut random), Memory::default());
        for _ in 0..80 {
            let (address, data) = (4 * random.below(24), random.word());
            let mut access = host_access(address, random.chance(50).then_some(data));
            access.whole_line = access.write && random.chance(20);
            let found = (!access.write).then(|| u32::from_le_bytes(memory.read(address)));
            if access.whole_line {
                memory.write(address & !31, &to_bytes(&[data; 8]));
            } else if access.write {
                memory.write(address, &data.to_le_bytes());
            }
            source.push(access, found);
        }
        while round.goes_on(!source.is_empty())? {
            let [is_near, is_far] = pair.edges();
            let server = &mut *pair.far.dut;
            if is_near {
                source.drive(&mut pair.near.request);
            }
            if is_far {
                (
                    server.early_beat.next,
                    server.late_beat.next,
                    server.read_data.next,
                ) = beats.drive(&mut server.access);
            }
            pair.settle()?;
            let (port, server) = (&pair.near, &pair.far);
            if is_far {
                beats.serve(&server.access, server.write_data.val())?;
            }
            if is_near && let Some((_, Some(found))) = source.taken(&port.request) {
                expect_eq!(port, port.word.val().to_u32(), found);
            }
            pair.tick()?;
        }
        if source.is_empty() {
            expect_eq!(pair.near, beats.memory, memory);
        }
        pair.near.request.valid.next = false;
        pair.far.late_beat.next.valid = false;
        pair.far.reset.next = true;
        pair.run(5)?;
        pair.far.reset.next = false;
    }
    Ok(())
}
