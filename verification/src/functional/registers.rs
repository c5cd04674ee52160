//! The points of the collectors, the banks and their arbiter.

use heddle_hw::ports::by::BANKS;
use heddle_isa::{BankPorts, Config};

use super::plan::Plan;

pub fn add_points(plan: &mut Plan, config: &Config) {
    plan.section(
        "bank arbiter",
        "cores[0].partitions[0].register_file.arbiter",
    );
    for bank in 0..BANKS {
        let wanting = plan.wire(&format!("waiting[{bank}]"));
        for count in 1..=3 {
            let name = format!("bank {bank} has {count} waiting to read");
            plan.point(name, move |it| it[wanting].count_ones() == count);
        }
        let (writing, reads) = (
            plan.wire("writing"),
            plan.wire(&format!("bank_read[{bank}].valid")),
        );
        let (name, is_read) = match config.bank_ports() {
            BankPorts::Single => (format!("bank {bank}'s write holds up a read"), false),
            _ => (format!("bank {bank} reads and writes"), true),
        };
        plan.point(name, move |it| {
            it[writing] >> bank & 1 != 0 && it.is_set(wanting) && it.is_set(reads) == is_read
        });
    }
    if config.collectors() * config.collector_ports() >= 3 {
        plan.when(
            "three reads are granted",
            "read_granted[0] read_granted[1] read_granted[2]",
        );
        let [first, second] =
            [0, 1].map(|index| plan.wire(&format!("reads[{index}].location.bank")));
        let [wants, granted] = ["reads[0].valid", "read_granted[1]"].map(|name| plan.wire(name));
        plan.point("an older read goes before a lower reader's", move |it| {
            it.is_set(wants) && it.is_set(granted) && it[first] == it[second]
        });
    }
    plan.section(
        "bank arbiter",
        "cores[0].partitions[0].register_file.write_arbiter",
    );
    let both = "ports[0].valid ports[1].valid";
    plan.when(
        "two units write to two banks",
        &format!("{both} ports[0].ready"),
    );
    plan.when(
        "two units write to one bank",
        &format!("{both} !ports[0].ready"),
    );

    plan.section("collectors", "cores[0].partitions[0].register_file");
    for reads in 0..8 {
        let terms =
            format!("collectors[0].accepted collectors[0].accept.payload.sources.reads={reads}");
        plan.when(format!("operands {reads:03b} are read"), &terms);
    }
    plan.when("every slot is full", "!collectors[0].order.has_room");
    plan.when(
        "a reader waits for room",
        "collectors[0].readers[0].request.q.valid !collectors[0].reads[0].valid",
    );
    plan.when(
        "a beat starts as the last leaves",
        "collectors[0].start collectors[0].taken",
    );
    plan.when(
        "no collector is free",
        "port.issued[1].valid !port.issued[1].ready",
    );
    plan.when(
        "the units contend for one collector",
        "allocator.is_contended",
    );
    plan.when(
        "both units take a beat",
        "units[0].beat.valid units[0].beat.ready units[1].beat.valid units[1].beat.ready",
    );
    for (unit, name) in ["load/store", "arithmetic"].into_iter().enumerate() {
        let beat = format!("units[{unit}].beat");
        plan.when(
            format!("the {name} unit refuses a beat"),
            &format!("{beat}.valid !{beat}.ready"),
        );
        plan.when(
            format!("a {name} beat has no lane"),
            &format!("{beat}.valid !{beat}.payload.lanes"),
        );
    }
}
