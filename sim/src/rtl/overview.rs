//! The core's signals that a waveform shows first.

use heddle_engine::Group;

const BEAT: &[(&str, &str)] = &[
    ("valid", "valid"),
    ("warp", "payload.operation.destination.warp"),
    ("instruction", "payload.operation.pc"),
    ("first_thread", "payload.first_thread"),
];

/// Those of the first core's first partition.
pub(crate) const OVERVIEW: [Group; 10] = [
    (
        "warps",
        "cores[0].partitions[0].issue.",
        &[
            ("resident", "tracker.resident"),
            ("buffered", "buffer.state.occupied"),
            ("scoreboard_clear", "scoreboard.port.clear"),
            ("at_barrier", "selector.at_barrier"),
            ("ready", "selector.ready"),
            ("issue_slot", "selector.stalls.slot"),
        ],
    ),
    (
        "fetch",
        "cores[0].fetch.",
        &[
            ("valid", "ways[0].position.q.valid"),
            ("warp", "ways[0].position.q.warp"),
            ("instruction", "ways[0].position.q.pc"),
            ("miss", "counts.icache_misses"),
        ],
    ),
    (
        "issue",
        "cores[0].partitions[0].issue.trace.issue.",
        &[
            ("valid", "valid"),
            ("warp", "warp"),
            ("instruction", "pc"),
            ("active_mask", "active_mask"),
            ("execute_mask", "execute_mask"),
        ],
    ),
    (
        "simt_stack",
        "cores[0].partitions[0].issue.trace.stack.",
        &[
            ("valid", "valid"),
            ("warp", "warp"),
            ("level", "level"),
            ("next_pc", "next_pc"),
            ("mask", "mask"),
        ],
    ),
    (
        "banks",
        "cores[0].partitions[0].register_file.",
        &[
            ("read_0", "arbiter.bank_read[0].valid"),
            ("read_1", "arbiter.bank_read[1].valid"),
            ("read_2", "arbiter.bank_read[2].valid"),
            ("read_3", "arbiter.bank_read[3].valid"),
            ("conflict", "arbiter.conflict"),
        ],
    ),
    (
        "arithmetic",
        "cores[0].partitions[0].units.arithmetic.port.beat.",
        BEAT,
    ),
    ("load_store", "cores[0].load_store.arbiter.beat.", BEAT),
    (
        "access",
        "cores[0].load_store.trace.access.",
        &[("valid", "valid"), ("kind", "kind"), ("space", "space")],
    ),
    (
        "data_cache",
        "cores[0].l1.",
        &[
            ("hit", "counts.dcache_hits"),
            ("miss", "counts.dcache_misses"),
        ],
    ),
    (
        "memory",
        "memory_request.",
        &[
            ("valid", "valid"),
            ("write", "payload.write"),
            ("address", "payload.address"),
        ],
    ),
];
