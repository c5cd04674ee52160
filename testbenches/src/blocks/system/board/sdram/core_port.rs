use heddle_hw::board::sdram::{CorePort, CoreServer};

use super::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "sdram-core-port",
    summary: "With its server on another clock, turns lines into beats and back, in order, and loses none",
    run,
};

fn run(options: &Options) -> Result<()> {
    let mut pair = TwoClocks::new(
        Bench::clocked(CorePort::new(), options, |dut| &mut dut.clock)?,
        Bench::clocked(CoreServer::new(), options, |dut| &mut dut.clock)?,
        |port, server| Interface::join(&mut port.ring, &mut server.ring),
    );
    let mut random = Random::default();
    for (index, mut round) in rounds(5).enumerate() {
        pair.periods = PERIODS[index / 2 % PERIODS.len()];
        let flat_out = index == 9;
        let mut beats = Beats::new(&mut random, false, if flat_out { 0 } else { 30 });
        let (mut requests, mut owed) = (VecDeque::new(), VecDeque::new());
        let (mut memory, mut sink) = (Memory::default(), Sink::new(&mut random));
        for _ in 0..50 {
            let request = MemoryRequest {
                write: random.chance(50),
                address: (32 * random.below(6)).to_bits(),
                byte_enable: bits(random.set(32)),
                data: line_of(random.bytes()),
            };
            requests.push_back(request);
            owed.push_back(Some(memory.serve(request)).filter(|_| !request.write));
        }
        let start = pair.far.cycle();
        while round.goes_on(!owed.is_empty())? {
            let [is_near, is_far] = pair.edges();
            let (port, server) = (&mut *pair.near.dut, &mut *pair.far.dut);
            if is_near {
                port.request.valid.next = !requests.is_empty();
                port.request.payload.next = requests.front().copied().unwrap_or_default();
                sink.drive(&mut port.response);
                let long_stall = pair.near.cycle() % 300 < 100;
                let ready = &mut pair.near.response.ready.next;
                *ready = flat_out || *ready && !long_stall;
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
            if is_near && port.request.ready.val() {
                requests.pop_front();
            }
            if is_near
                && let Some(line) = sink.taken(&port.response)?
                && let Some(expected) = owed.pop_front().flatten()
            {
                expect_eq!(port, bytes_of(line), bytes_of(expected));
            }
            pair.tick()?;
        }
        if owed.is_empty() {
            expect_eq!(pair.near, beats.memory, memory);
        }
        let has_gaps = pair.far.cycle() - start > 16 * 52;
        require!(
            pair.far,
            !(flat_out && has_gaps),
            "lines do not follow with no gap"
        );
        pair.far.early_beat.next.valid = false;
        pair.far.late_beat.next.valid = false;
        (pair.near.reset.next, pair.far.reset.next) = (true, true);
        pair.run(10)?;
        (pair.near.reset.next, pair.far.reset.next) = (false, false);
    }
    Ok(())
}
