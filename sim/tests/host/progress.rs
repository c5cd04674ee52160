//! Watching a launch, and stopping it.

use std::ops::ControlFlow;

use heddle_isa::{Dim3, Launch};
use heddle_sim::{Backend, Cause, Device, Progress};

use crate::{config, fault, kernel};

/// Block 0 ends at once. In the others, warp 0 waits at a barrier for warp 1, whose odd lanes spin.
/// The watcher stops it before it is found to be a deadlock.
const STUCK: &str = "
    s2r r0, %ctaid.x
    setp.eq.u32 p0, r0, 0
    @p0 exit
    s2r r0, %tid.x
    and r0, r0, 33
    setp.eq.u32 p0, r0, 33
spin:
    @p0 bra spin
    bar
    exit";

#[test]
fn a_watcher_sees_progress_and_stops_the_launch_with_every_warp_listed() {
    let config = config(&["warps=4", "lanes=4", "registers=1024", "icache_bytes=128"]);
    let (stuck, short) = (kernel(STUCK), kernel("exit"));
    for (backend, check) in [
        (Backend::Model, true),
        (Backend::Rtl, true),
        (Backend::Rtl, false),
    ] {
        let builder = Device::builder(&config).backend(backend).check(check);
        let mut device = builder.build().unwrap();
        let mut seen: Vec<Progress> = Vec::new();
        let pending = device.launch(&stuck, Launch::new(5, 64), &[]).unwrap();
        let pending = pending.watch(|progress| {
            seen.push(progress);
            match seen.len() {
                8 => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            }
        });
        let fault = fault(pending.wait(), Cause::Interrupted);

        assert_eq!(seen.len(), 8);
        for (calls, progress) in (1..).zip(&seen) {
            match backend {
                Backend::Model => assert_eq!(progress.warp_instructions, 16_384 * calls),
                _ => assert_eq!(progress.cycles, Some(64 * calls)),
            }
        }
        assert_eq!((seen[7].finished_warps, seen[7].warps), (2, 10));
        assert_eq!(fault.cycle, seen[7].cycles);
        let places = (fault.warps.iter()).map(|site| (site.block, site.warp, site.pc, site.lanes));
        let expected = [1, 2].map(|x| Dim3::new(x, 0, 0)).into_iter();
        let expected = expected.flat_map(|it| [(it, 0, 7, u32::MAX), (it, 1, 6, 0xaaaa_aaaa)]);
        assert_eq!(places.collect::<Vec<_>>(), expected.collect::<Vec<_>>());

        let again = device.launch(&short, Launch::new(3, 32), &[]).unwrap();
        assert_eq!(again.wait().unwrap().warp_instructions, 3);
    }
}
