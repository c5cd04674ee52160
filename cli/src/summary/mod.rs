//! What a finished launch is reported as: for people, and as JSON.

mod profile;

use std::fmt;
use std::time::Duration;

use heddle_isa::abi::WARP_SIZE;
use heddle_isa::{Config, Dim3, Kernel, Launch};
use heddle_report::Analysis;
use heddle_sim::Stats;
use heddle_sim::board::{Description, Transfers};
use indicatif::HumanBytes;
use serde_json::{Map, Value, json};

use crate::backend::BackendName;
use crate::console::plural;
use crate::messages::Messages;

pub struct Summary {
    pub kernel: String,
    pub registers: u32,
    pub local_bytes: u32,
    pub messages: Messages,
    pub launch: Launch,
    pub config: Config,
    pub backend: BackendName,
    pub board: Option<Description>,
    /// Known once the results have been read.
    pub transfers: Option<Transfers>,
    pub stats: Stats,
    pub analysis: Analysis,
    pub setup_time: Duration,
    pub run_time: Duration,
    /// What the results were found to match.
    pub verdicts: Vec<String>,
}

impl Summary {
    /// A launch that has just ended. It has no board, times or verdicts yet.
    pub fn new(
        kernel: &Kernel,
        launch: Launch,
        config: &Config,
        backend: BackendName,
        stats: Stats,
        mut messages: Messages,
    ) -> Self {
        let analysis = Analysis::new(kernel, config, launch, &stats);
        messages.advise(&analysis);
        Self {
            kernel: kernel.name().to_owned(),
            registers: kernel.registers(),
            local_bytes: kernel.local_bytes(),
            messages,
            launch,
            config: config.clone(),
            backend,
            board: None,
            transfers: None,
            stats,
            analysis,
            setup_time: Duration::ZERO,
            run_time: Duration::ZERO,
            verdicts: Vec::new(),
        }
    }

    pub fn json(&self) -> Value {
        let stats = &self.stats;
        let counters = stats.counters.iter();
        let counters: Map<_, _> = counters
            .map(|&(name, count)| (name.into(), count.into()))
            .collect();
        let traffic = stats.traffic.map(|traffic| {
            json!({
             "global_requests": traffic.global_requests,
             "global_sectors": traffic.global_sectors,
             "ideal_sectors": traffic.ideal_sectors,
             "shared_requests": traffic.shared_requests,
             "bank_conflicts": traffic.bank_conflicts,
            })
        });
        let mut json = json!({
            "kernel": self.kernel,
            "cycles": stats.cycles,
            "warp_instructions": stats.warp_instructions,
            "thread_instructions": stats.thread_instructions,
            "ipc": stats.ipc(),
            "checked": stats.checked,
            "setup_seconds": self.setup_time.as_secs_f64(),
            "run_seconds": self.run_time.as_secs_f64(),
            "registers": self.registers,
            "resident_blocks": stats.occupancy.blocks,
            "shared_bytes": stats.occupancy.shared_bytes,
            "local_bytes": self.local_bytes,
            "counters": counters,
            "traffic": traffic,
            "profile": self.analysis.json(stats),
        });
        if let (Some(board), Some(transfers)) = (&self.board, self.transfers) {
            json["board"] = json!({
                "name": board.name,
                "clock_hz": board.clock_hz,
                "bytes_sent": transfers.sent,
                "bytes_received": transfers.received,
                "retries": transfers.retries,
                "unchecked": stats.unchecked.as_ref().map(ToString::to_string),
            });
        }
        self.messages.add_to(&mut json);
        json
    }

    fn write_setting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (launch, config, occupancy) = (self.launch, &self.config, self.stats.occupancy);
        let (grid, block) = (extent(launch.grid, "block"), extent(launch.block, "thread"));
        let registers = plural(self.registers, "register");
        row(
            f,
            "launch",
            format_args!("{grid} of {block}, {registers} a thread"),
        )?;
        let (shared, local) = (occupancy.shared_bytes, self.local_bytes);
        if shared + local > 0 {
            row(
                f,
                "storage",
                format_args!("{shared} shared bytes a block, {local} local bytes a thread"),
            )?;
        }
        let blocks = plural(occupancy.blocks, "block");
        let on_each = if config.cores() > 1 {
            " on each core"
        } else {
            ""
        };
        row(
            f,
            "occupancy",
            format_args!(
                "room for {blocks} at once{on_each}, limited by {}",
                occupancy.limit
            ),
        )?;
        let simulator = match self.backend {
            BackendName::Model => return row(f, "core", "the golden model, which has no cycles"),
            BackendName::Rtl => "the built-in engine",
            BackendName::Verilator => "Verilator",
            BackendName::RustHdl => "rust-hdl's simulator",
            BackendName::Board => "an FPGA",
        };
        let machine = machine(config);
        let Some(board) = &self.board else {
            return row(
                f,
                "core",
                format_args!("RTL with {machine}, in {simulator}"),
            );
        };
        let board = name_and_clock(board);
        row(f, "core", format_args!("{machine}, on the board {board}"))?;
        let transfers = self.transfers.unwrap_or_default();
        let [sent, received] = [transfers.sent, transfers.received].map(HumanBytes);
        let retries = plural(transfers.retries, "request");
        row(
            f,
            "link",
            format_args!("{sent} sent, {received} received, {retries} sent again"),
        )
    }

    fn write_traffic(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let traffic = self.stats.traffic.unwrap_or_default();
        let (requests, sectors) = (traffic.global_requests, traffic.global_sectors);
        if requests > 0 {
            let (each, requests) = (
                sectors as f64 / requests as f64,
                plural(requests, "warp request"),
            );
            row(
                f,
                "coalescing",
                format_args!("{each:.1} sectors of 32 bytes a request, over {requests}"),
            )?;
        }
        if traffic.shared_requests > 0 {
            let conflicts = plural(traffic.bank_conflicts, "conflict");
            let requests = plural(traffic.shared_requests, "warp request");
            row(
                f,
                "CUDA's banks",
                format_args!("{conflicts} in {requests} to shared memory"),
            )?;
        }
        Ok(())
    }

    fn write_counts(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stats = &self.stats;
        let (warps, threads) = (stats.warp_instructions, stats.thread_instructions);
        let active = percent(threads, warps * u64::from(WARP_SIZE));
        let instructions =
            format!("{warps} by warps, {threads} by threads ({active:.0}% of lanes active)");
        let (Some(cycles), Some(ipc)) = (stats.cycles, stats.ipc()) else {
            row(f, "instructions", instructions)?;
            return self.write_traffic(f);
        };
        let counter = |name: &str| stats.counter(name).unwrap_or(0);
        match &self.board {
            Some(board) => {
                let time = Duration::from_secs_f64(cycles as f64 / f64::from(board.clock_hz));
                row(
                    f,
                    "cycles",
                    format_args!("{cycles}, or {time:.2?} at its clock"),
                )?
            }
            None => row(f, "cycles", cycles)?,
        }
        let by_threads = threads as f64 / cycles as f64;
        row(
            f,
            "IPC",
            format_args!("{ipc:.3} by warps, {by_threads:.2} by threads"),
        )?;
        row(f, "instructions", instructions)?;
        let traffic = |noun, threads, requests| {
            let requests = plural(counter(requests), "request");
            format!("{} in {requests}", plural(counter(threads), noun))
        };
        let loads = traffic("load", "thread_loads", "load_requests");
        let stores = traffic("store", "thread_stores", "store_requests");
        row(f, "memory", format_args!("{loads}, {stores}"))?;
        for (name, hits, misses) in [
            ("data cache", "dcache_hits", "dcache_misses"),
            ("const cache", "ccache_hits", "ccache_misses"),
            ("tex cache", "texture_hits", "texture_misses"),
            ("L2", "l2_hits", "l2_misses"),
        ] {
            let (hits, misses) = (counter(hits), counter(misses));
            if hits + misses > 0 {
                let rate = percent(hits, hits + misses);
                let (hits, misses) = (plural(hits, "hit"), plural(misses, "miss"));
                row(
                    f,
                    name,
                    format_args!("{hits} and {misses}, a hit rate of {rate:.0}%"),
                )?;
            }
        }
        let counts = |names: &[(&str, &str)]| {
            let used = names.iter().filter(|(name, _)| counter(name) > 0);
            let parts: Vec<_> = used
                .map(|(name, noun)| plural(counter(name), noun))
                .collect();
            Some(parts.join(", ")).filter(|text| !text.is_empty())
        };
        let shared = [
            ("shared_loads", "load"),
            ("shared_stores", "store"),
            ("shared_replays", "replay"),
        ];
        counts(&shared).map_or(Ok(()), |text| row(f, "shared", text))?;
        counts(&[("thread_atomics", "update")]).map_or(Ok(()), |text| row(f, "atomics", text))?;
        self.write_traffic(f)?;
        let branches = plural(counter("divergent_branches"), "divergent branch");
        let conflicts = plural(counter("bank_conflict_cycles"), "register bank conflict");
        let misses = plural(counter("icache_misses"), "icache miss");
        row(
            f,
            "slowed by",
            format_args!("{branches}, {conflicts}, {misses}"),
        )
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_setting(f)?;
        writeln!(f)?;
        self.write_counts(f)?;
        self.write_cycles(f)?;
        self.write_resources(f)?;
        writeln!(f)?;
        for verdict in &self.verdicts {
            writeln!(f, "  ✓ {verdict}")?;
        }
        if self.board.is_some() {
            f.write_str(match self.stats.unchecked {
                _ if self.stats.checked => "  ✓ final memory matches the model's\n",
                Some(_) => "  not checked: it differs from the model, as this kernel may\n",
                None => "  not compared with the model\n",
            })?;
        } else if self.stats.checked {
            writeln!(f, "  ✓ the RTL agrees with the model on every instruction")?;
        } else if let Some(site) = &self.stats.checked_until {
            writeln!(f, "  lockstep ended early, at PC {}", site.pc)?;
        } else if self.stats.cycles.is_some() {
            writeln!(f, "  lockstep was off")?;
        }
        if self.messages.warnings.iter().any(|it| it.kind.is_bug()) {
            writeln!(
                f,
                "  ✗ the kernel has a bug, which a warning above describes"
            )?;
        } else if self.verdicts.is_empty() && self.stats.checked {
            writeln!(
                f,
                "  that does not show that the kernel is right; --expect checks its results"
            )?;
        }
        let (setup, run) = (self.setup_time.as_secs_f64(), self.run_time.as_secs_f64());
        writeln!(f, "  {setup:.2} s to set up, {run:.2} s to run")?;
        self.write_findings(f)
    }
}

/// `8 lanes and 16 warps`, after the options that are on.
fn machine(config: &Config) -> String {
    let several = |count, noun| (count > 1).then(|| plural(count, noun));
    let options = [
        several(config.cores(), "core"),
        several(config.schedulers(), "scheduler"),
        (config.issue_width() > 1).then(|| "dual issue".to_owned()),
        (config.has_independent_threads()).then(|| "independent threads".to_owned()),
        Some(plural(config.lanes(), "lane")),
    ];
    let options = Vec::from_iter(options.into_iter().flatten()).join(", ");
    format!("{options} and {}", plural(config.warps(), "warp"))
}

fn row(f: &mut fmt::Formatter<'_>, label: &str, text: impl fmt::Display) -> fmt::Result {
    writeln!(f, "  {label:<14}{text}")
}

fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// `128 threads`, or `16x8 threads`.
pub fn extent(size: Dim3, noun: &str) -> String {
    match size {
        Dim3 { x, y: 1, z: 1 } => plural(x, noun),
        Dim3 { x, y, z: 1 } => format!("{x}x{y} {noun}s"),
        Dim3 { x, y, z } => format!("{x}x{y}x{z} {noun}s"),
    }
}

/// `ulx3s-85f at 75 MHz`.
pub fn name_and_clock(description: &Description) -> String {
    let megahertz = (f64::from(description.clock_hz) / 1e4).round() / 100.0;
    format!("{} at {megahertz} MHz", description.name.escape_debug())
}
