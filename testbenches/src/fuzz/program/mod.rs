//! Random programs over the whole instruction set, for lockstep to judge.
//!
//! A few registers and predicates are shared by every instruction, so hazards and bank conflicts
//! are dense. Threads race on a small buffer and on their block's shared memory. Every program
//! ends, and still does when any of its parts are removed: a jump back is in one part with the
//! decrement of the counter that guards it.

mod access;
mod flow;
mod operation;
mod plan;
mod texture;
mod writer;

use anyhow::Result;
use fastrand::Rng;
use heddle_isa::{Config, Dim3, Kernel, Launch, assemble};
use heddle_sim::{Backend, Cause, Device, Error, Stats};

use self::plan::Plan;
use self::writer::Writer;
use super::{Listing, Replay, Trial, Verdict};
use super::{judge, launch_options, value};
use crate::little_endian;

const FILE: &str = "program.s";
/// The scalar parameters, which are `k0` and so on.
const SCALARS: usize = 4;
/// Far more than any program takes. Lockstep notices a core that hangs long before.
const MAX_CYCLES: u64 = 200_000_000;

/// A random assembly program, with its inputs and its launch.
#[derive(Clone, Debug)]
pub struct Program {
    listing: Listing,
    launch: Launch,
    /// The buffer that the threads race on.
    data: Vec<u32>,
    /// A buffer that is only read, which `.const` loads need.
    table: Vec<u32>,
    scalars: [u32; SCALARS],
    memory_stalls: Option<u64>,
    /// The faults that it may end in.
    faults: Vec<Cause>,
}

impl Program {
    pub fn kernel(&self) -> Result<Kernel> {
        Ok(assemble(FILE, &self.listing.to_string())?)
    }

    /// The inner result is the launch's.
    fn launch(&self, device: &mut Device) -> Result<Result<Stats, Error>> {
        let kernel = self.kernel()?;
        let (data, table) = (device.upload(&self.data)?, device.upload(&self.table)?);
        let mut arguments = vec![(&data).into(), (&table).into()];
        arguments.extend(self.scalars.map(heddle_sim::Argument::from));
        device.set_memory_stalls(self.memory_stalls);
        let pending = device.launch(&kernel, self.launch, &arguments)?;
        let outcome = pending.max_cycles(MAX_CYCLES).wait();
        device.free(data)?;
        device.free(table)?;
        device.unload(kernel.module());
        Ok(outcome)
    }
}

impl Trial for Program {
    const OPTIONS: &[&str] = &[];

    fn check_core(config: &Config) -> Result<()> {
        Plan::room(config).map(drop)
    }

    fn generate(seed: u64, config: &Config) -> Result<Self> {
        let rng = &mut Rng::with_seed(seed);
        let plan = Plan::new(rng, config)?;
        let mut words = |bytes: u32| Vec::from_iter((0..bytes / 4).map(|_| value(rng)));
        let (data, table) = (words(plan.data_bytes), words(plan.table_bytes));
        let (listing, mut faults) = Writer::write(rng.fork(), &plan);
        faults.push(match config.has_independent_threads() {
            true => Cause::Deadlock,
            false => Cause::StackOverflow,
        });
        Ok(Self {
            listing,
            launch: plan.launch,
            data,
            table,
            scalars: [(); SCALARS].map(|()| value(rng)),
            memory_stalls: rng.bool().then(|| rng.u32(..).into()),
            faults,
        })
    }

    fn run(&self, device: &mut Device) -> Result<Verdict> {
        judge(self.launch(device)?, device, &self.faults, true)
    }

    fn listing(&mut self) -> &mut Listing {
        &mut self.listing
    }

    fn simpler(&self) -> Vec<Self> {
        let Launch { grid, block, .. } = self.launch;
        let line = |count: u64| Dim3::new(count as u32, 1, 1);
        let shapes = [
            (line(1), block),
            (line(grid.count() / 2), block),
            (grid, line(32)),
            (grid, line((block.count() / 2).next_multiple_of(32))),
        ];
        let size = |(grid, block): (Dim3, Dim3)| grid.count() * block.count();
        let smaller = shapes
            .into_iter()
            .filter(|&shape| (1..size((grid, block))).contains(&size(shape)))
            .map(|(grid, block)| Self {
                launch: Launch::new(grid, block).with_shared(self.launch.shared_bytes),
                ..self.clone()
            });
        let steady = self.memory_stalls.map(|_| Self {
            memory_stalls: None,
            ..self.clone()
        });
        smaller.chain(steady).collect()
    }

    fn is_sound(&self, config: &Config) -> bool {
        Device::new(config, Backend::Model).is_ok_and(|mut model| {
            let ends = match self.launch(&mut model) {
                Ok(Err(Error::Fault(fault))) => self.faults.contains(&fault.cause),
                outcome => matches!(outcome, Ok(Ok(_))),
            };
            ends && model.warnings().is_empty()
        })
    }

    fn replay(&self) -> Result<Replay> {
        let mut arguments = vec![FILE.to_owned()];
        arguments.extend(launch_options(self.launch));
        let buffers = ["in:data.bin", "in:table.bin"].map(str::to_owned);
        let scalars = self.scalars.map(|it| format!("{it:#x}"));
        for argument in buffers.into_iter().chain(scalars) {
            arguments.extend(["--arg".to_owned(), argument]);
        }
        if let Some(seed) = self.memory_stalls {
            arguments.extend(["--memory-stalls".to_owned(), seed.to_string()]);
        }
        arguments.extend(["--max-cycles".to_owned(), MAX_CYCLES.to_string()]);
        Ok(Replay {
            files: vec![
                (FILE, self.kernel()?.to_string().into()),
                ("data.bin", little_endian(&self.data)),
                ("table.bin", little_endian(&self.table)),
            ],
            arguments,
        })
    }
}
