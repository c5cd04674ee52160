use heddle_hw::memory::cache::CacheRequest;
use heddle_hw::memory::l1::CachePolicy;
use heddle_isa::WritePolicy;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "cache-policy",
    summary: "Sends on to the L2 whatever other cores must see, and acquires where a thread may learn of them",
    run: |options| each_config(options, &["cores=1", "cores=2 dcache_write=back"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    use AccessKind::*;
    let mut bench = Bench::combinational(CachePolicy::new(config), options)?;
    let mut random = Random::default();
    for _ in 0..300 {
        let (kind, space) = (
            random.pick(&[Load, Load, Store, Atomic, Fence]),
            random.pick(&[Space::Global, Space::Local]),
        );
        let [constant, weak, last, has_result] = [(); 4].map(|()| random.chance(40));
        let (line, stream, has_result) =
            (random.bits(), random.bits(), has_result && kind != Store);
        bench.request.next = L1Request {
            kind,
            space,
            line,
            constant,
            weak,
            ..L1Request::default()
        };
        bench.reply.next.last = last;
        bench.reply.next.destination.register = bits(if has_result { 5 } else { RZ });
        bench.stream.next = stream;
        bench.settle()?;

        let is_visible = config.cores() > 1 && space == Space::Global;
        let passes = match kind {
            Load => is_visible && !weak && !constant,
            Store => is_visible || config.dcache_write() == WritePolicy::Through,
            Atomic => is_visible,
            Fence => false,
        };
        let expected = CacheRequest {
            kind,
            line,
            stream,
            constant: constant && (kind, space) == (Load, Space::Global),
            passes,
            acquires: kind == Fence || (passes && has_result),
            leads: !last,
        };
        expect_eq!(bench, bench.cache_request.val(), expected);
    }
    Ok(())
}
