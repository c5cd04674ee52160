//! Shared and local memory, barriers, atomics, warp operations and floats. Each core is built
//! once, and runs all of them.

mod atomics;
mod barriers;
mod floats;
mod unknown;
mod warps;
mod windows;

use std::collections::HashSet;

use heddle_isa::{Launch, Opcode};
use heddle_sim::{Backend, Device, Error, Stats, WarningKind};

use crate::{config, kernel, model};

/// It leaves `%tid.x` in `r0`, the thread's number in the grid in `r1`, and the address of the
/// word of `data` with that number in `r2`. The body starts at PC 4.
const PROLOGUE: &str = ".param u32 data
    s2r r0, %tid.x
    s2r r1, %ctaid.x
    mad r1, r1, c[ntid.x], r0
    lea r2, r1, 2, c[data]";

pub struct Rig {
    device: Device,
    is_rtl: bool,
    used: HashSet<Opcode>,
}

impl Rig {
    fn new(device: Device, is_rtl: bool) -> Self {
        let used = HashSet::new();
        Self {
            device,
            is_rtl,
            used,
        }
    }

    /// Runs `body` on a buffer, and gives what is in it afterwards.
    fn attempt(
        &mut self,
        body: &str,
        launch: Launch,
        data: &[u32],
    ) -> Result<(Vec<u32>, Stats), Error> {
        let kernel = kernel(&format!("{PROLOGUE}\n{body}\nexit"));
        (self.used).extend((0..).map_while(|pc| Some(kernel.instruction(pc)?.opcode)));
        let buffer = self.device.upload(data)?;
        let pending = self.device.launch(&kernel, launch, &[(&buffer).into()])?;
        let stats = pending.max_cycles(200_000).wait()?;
        Ok((self.device.read(&buffer)?, stats))
    }

    /// The same, for a kernel that must be checked throughout, and end with no warning but of a race. Many of them
    /// race on purpose, to show the order that the hardware keeps.
    #[track_caller]
    fn measure(&mut self, body: &str, launch: Launch, data: &[u32]) -> (Vec<u32>, Stats) {
        let (data, stats) = match self.attempt(body, launch, data) {
            Ok(outcome) => outcome,
            Err(error) => panic!("{error}\nin\n{body}"),
        };
        let mut warnings = self.device.warnings().iter();
        assert_eq!(
            warnings.find(|it| it.kind != WarningKind::Race),
            None,
            "{body}"
        );
        assert_eq!(stats.checked, self.is_rtl, "{body}");
        (data, stats)
    }

    /// Asserts that `body` leaves `expected(thread)` in each thread's `r3`. One that exits leaves 0.
    #[track_caller]
    fn gives(&mut self, body: &str, launch: Launch, expected: impl Fn(u32) -> u32) -> Stats {
        let threads = launch.grid.x * launch.block.x;
        let body = format!("{body}\nst.b32 [r2], r3");
        let (data, stats) = self.measure(&body, launch, &vec![0; threads as usize]);
        assert_eq!(
            data,
            (0..threads).map(expected).collect::<Vec<_>>(),
            "{body}"
        );
        stats
    }
}

/// Gives the opcodes that were run.
pub fn check(device: Device, is_rtl: bool) -> HashSet<Opcode> {
    let mut rig = Rig::new(device, is_rtl);
    windows::check(&mut rig);
    barriers::check(&mut rig);
    atomics::check(&mut rig);
    warps::check(&mut rig);
    floats::check(&mut rig);
    unknown::check(&mut rig);
    rig.used
}

pub fn check_faults_without_lockstep(device: Device) {
    windows::bad_addresses_are_explained(&mut Rig::new(device, true));
}

fn check_rtl(settings: &[&str], stalls: Option<u64>) {
    let builder = Device::builder(&config(settings)).backend(Backend::Rtl);
    let builder = stalls
        .into_iter()
        .fold(builder, |builder, seed| builder.memory_stalls(seed));
    check(builder.scramble_collisions().build().unwrap(), true);
}

#[test]
fn on_the_model() {
    check(model(&[]), false);
}

#[test]
fn on_1_lane() {
    check_rtl(&["lanes=1", "warps=6", "scheduler=lrr"], None);
}

#[test]
fn on_8_lanes() {
    check_rtl(&[], Some(1));
}

#[test]
fn on_32_lanes() {
    check_rtl(&["lanes=32", "warps=8", "memory_latency=2"], None);
}
