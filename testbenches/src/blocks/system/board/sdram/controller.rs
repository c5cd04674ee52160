use heddle_hw::board::sdram::SdramController;

use heddle_sim::board::sdram::Violation;

use super::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "sdram-controller",
    summary: "Keeps to the datasheet at each clock, through resets, and streams a line in 16 cycles",
    run,
};

/// A line, and for a write its data.
type Job = (LineAccess, [Halfword; 16]);

struct Rig {
    bench: Bench<SdramController>,
    chip: Sdram,
    /// The data bus on its way back, which takes a cycle for each read delay over 1.
    wires: VecDeque<u16>,
    memory: Memory,
    random: Random,
}

impl Rig {
    fn tick(&mut self) -> Result<()> {
        self.wires
            .push_back(self.chip.step(&driven(&self.bench.pins))?);
        self.bench.pins.data_in.next = self.wires.pop_front().unwrap_or(0).to_bits();
        self.bench.tick()
    }

    fn initialise(&mut self) -> Result<()> {
        let mut round = Round::whole();
        while round.goes_on(!self.bench.initialised.val())? {
            self.tick()?;
        }
        Ok(())
    }

    fn job(&mut self, write: bool, address: u32, whole: bool) -> Job {
        let access = LineAccess {
            write,
            host: self.random.chance(50),
            number: self.random.bits(),
            address: address.to_bits(),
        };
        let halfword = |_| Halfword {
            data: self.random.bits(),
            byte_enable: if whole { bits(3) } else { self.random.bits() },
        };
        (access, std::array::from_fn(halfword))
    }

    /// Runs the jobs, and checks each beat. Returns how many cycles they took.
    fn run(&mut self, jobs: &[Job], mut round: Round, eager: bool) -> Result<u64> {
        let (mut taken, mut early, mut late) = (0, 0, 0);
        let mut write_data = VecDeque::from([Halfword::default(); 2]);
        let beat_of = |count: usize| {
            let (access, data) = jobs.get(count / 16).context("a beat too many")?;
            let beat = SdramBeat {
                valid: true,
                write: access.write,
                host: access.host,
                number: access.number,
                index: (count % 16).to_bits(),
            };
            anyhow::Ok((beat, beat_address(*access, beat), data[count % 16]))
        };
        let start = self.bench.cycle();
        while round.goes_on(late < 16 * jobs.len())? {
            let bench = &mut self.bench;
            let offer = jobs.get(taken).filter(|_| eager || self.random.chance(20));
            bench.request.valid.next = offer.is_some();
            bench.request.payload.next = offer.map(|job| job.0).unwrap_or_default();
            bench.write_data.next = write_data.pop_front().unwrap_or_default();
            bench.settle()?;
            taken += usize::from(offer.is_some() && bench.request.ready.val());
            write_data.push_back(Halfword::default());
            if bench.early_beat.val().valid {
                let (beat, _, data) = beat_of(early)?;
                expect_eq!(bench, bench.early_beat.val(), beat);
                write_data[1] = data;
                early += 1;
            }
            if bench.late_beat.val().valid {
                let (beat, address, data) = beat_of(late)?;
                expect_eq!(bench, bench.late_beat.val(), beat);
                if beat.write {
                    store(&mut self.memory, address, data);
                } else {
                    let stored = u16::from_le_bytes(self.memory.read(address));
                    expect_eq!(bench, bench.read_data.val().to_u16(), stored);
                }
                late += 1;
            }
            self.tick()?;
        }
        self.bench.request.valid.next = false;
        Ok(self.bench.cycle() - start)
    }
}

fn run(options: &Options) -> Result<()> {
    // Megahertz, CAS latency, row bits, column bits and read delay.
    for case in [
        [10, 2, 11, 8, 3],
        [50, 2, 13, 10, 2],
        [75, 2, 13, 9, 1],
        [133, 3, 13, 9, 1],
    ] {
        check(options, quick_board(), case).with_context(|| format!("at {} MHz", case[0]))?;
    }

    // The traffic must reach each limit, or else passing would mean little.
    for rule in ["tRCD", "tRP", "tRFC"] {
        let mut board = quick_board();
        match rule {
            "tRCD" => board.sdram.rcd_ns = 15,
            "tRP" => board.sdram.rp_ns = 7,
            _ => board.sdram.rfc_ns = 60,
        }
        let error = check(&Options::default(), board, [133, 3, 13, 9, 1]).err();
        let broken = error.and_then(|error| Some(error.downcast_ref::<Violation>()?.rule));
        ensure!(broken == Some(rule), "a short {rule} breaks {broken:?}");
    }
    Ok(())
}

fn check(
    options: &Options,
    mut board: board::Options,
    [megahertz, cas_latency, row_bits, column_bits, delay]: [u32; 5],
) -> Result<()> {
    board.clock_hz = megahertz * 1_000_000;
    board.sdram.cas_latency = cas_latency;
    board.sdram.row_bits = row_bits;
    board.sdram.column_bits = column_bits;
    // The pause is long at a fast clock, so there the chip has had it beforehand.
    let early_cycles = if megahertz == 10 { 0 } else { 101 * megahertz };
    if early_cycles > 0 {
        board.sdram.power_up_ns = 100;
    }
    let mut rig = Rig {
        bench: Bench::clocked(SdramController::new(&board), options, |dut| &mut dut.clock)?,
        chip: Sdram::with_size(board.clock_hz, row_bits, column_bits),
        wires: vec![0; delay as usize - 1].into(),
        memory: Memory::default(),
        random: Random::default(),
    };
    for _ in 0..early_cycles {
        rig.chip.step(&driven(&rig.bench.pins))?;
    }
    rig.bench.read_delay.next = delay.to_bits();
    rig.initialise()?;
    let (start, refreshes) = (rig.bench.cycle(), rig.chip.refreshes());

    // A line for each bit of the address, so that two would share cells if one were lost.
    let bits = 5..board.sdram.bytes().ilog2();
    let lines: Vec<u32> = bits.map(|bit| 1 << bit).chain([0, 0x60]).collect();
    let fill = |rig: &mut Rig| {
        let jobs: Vec<Job> = lines
            .iter()
            .map(|&line| rig.job(true, line, true))
            .collect();
        rig.run(&jobs, Round::whole(), true)
    };
    let mix = |rig: &mut Rig, round, eager| {
        let job = |_| {
            let line = rig
                .random
                .maybe(50, [0x20, 0x40, 0x60])
                .unwrap_or(rig.random.pick(&lines));
            let write = rig.random.chance(40);
            rig.job(write, line, false)
        };
        let jobs: Vec<Job> = (0..40).map(job).collect();
        rig.run(&jobs, round, eager)
    };
    fill(&mut rig)?;
    mix(&mut rig, Round::whole(), true)?;
    mix(&mut rig, Round::whole(), false)?;

    for write in [true, false] {
        let jobs: Vec<Job> = (0..32)
            .map(|line| rig.job(write, 32 * line, true))
            .collect();
        let refreshes = rig.chip.refreshes();
        let cycles = rig.run(&jobs, Round::whole(), true)?;
        let allowed = 16 * 32 + 20 * (rig.chip.refreshes() - refreshes + 1);
        require!(
            rig.bench,
            cycles <= allowed,
            "a stream takes {cycles} cycles"
        );
    }
    // 8,192 in 64 ms, though the bus was never left alone.
    let due = (rig.bench.cycle() - start) * 128 / (1000 * u64::from(megahertz));
    require!(
        rig.bench,
        rig.chip.refreshes() - refreshes + 1 >= due,
        "refreshes fall behind"
    );

    // Neither a restart nor a reset in mid-line may break a rule.
    for cut in 0..2 {
        mix(&mut rig, Round::cut_at(35 + 9 * cut), true)?;
        let refreshes = rig.chip.refreshes();
        rig.bench.reset.next = cut == 1;
        (0..64).try_for_each(|_| rig.tick())?;
        rig.bench.reset.next = false;
        rig.bench.restart.next = cut == 0;
        rig.tick()?;
        rig.bench.restart.next = false;
        rig.initialise()?;
        require!(
            rig.bench,
            rig.chip.refreshes() >= refreshes + 8,
            "it was not initialised again"
        );
        fill(&mut rig)?;
    }
    mix(&mut rig, Round::whole(), true).map(drop)
}
