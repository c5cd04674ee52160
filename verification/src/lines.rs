//! Verilator's line and toggle coverage of the exported Verilog, in lockstep with the model.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use anyhow::{Context, Result, ensure};
use heddle_hw::top::Top;
use heddle_isa::Config;
use heddle_sim::{Backend, Device};
use heddle_synth::Collisions;

use crate::gates::Analysis;
use crate::workload;

/// In the Verilog, an instance's name starts so.
const INSTANCE_PREFIX: &str = ".u_";

/// Points, and whether each was reached.
#[derive(Debug, Default)]
pub struct Points(pub BTreeMap<String, bool>);

impl Points {
    fn note(&mut self, name: String, is_reached: bool) {
        *self.0.entry(name).or_default() |= is_reached;
    }

    pub fn missed(&self) -> impl Iterator<Item = &str> {
        let missed = self.0.iter().filter(|(_, is_reached)| !**is_reached);
        missed.map(|(name, _)| name.as_str())
    }
}

#[derive(Debug, Default)]
pub struct Coverage {
    /// Blocks of statements, and the two sides of each `if`, in each module. From version 5.036 on,
    /// Verilator counts the sides of `?:` too.
    pub lines: Points,
    /// The bits of each instance's ports and registers that can change.
    pub toggles: Points,
    /// How many more bits are constant by construction, such as those of the warps that a core lacks.
    pub constant_bits: usize,
}

impl Coverage {
    /// Runs the workload, with `programs` random ones, on the Verilog of a core.
    pub fn measure(config: &Config, programs: u64) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("coverage.dat");
        let builder = Device::builder(config).backend(Backend::Verilator);
        let mut device = builder.verilator_coverage(&path).build()?;
        for job in workload::jobs(0, programs) {
            job.run(&mut device).with_context(|| format!("{job:?}"))?;
        }
        drop(device);
        let text = fs::read_to_string(&path).context("Verilator wrote no coverage")?;
        let design = heddle_synth::lower(&Top::with_trace(config))?;
        Self::read(&text, &design)
    }

    /// Reads Verilator's data file for `design`.
    pub fn read(text: &str, design: &heddle_synth::Design) -> Result<Self> {
        let (constants, top) = (constant_bits(design), design.top_module());
        let files: HashMap<_, _> = design
            .verilog()
            .into_iter()
            .map(|it| (it.name, it.text))
            .collect();
        let mut this = Self::default();
        for record in text.lines().filter_map(|line| line.strip_prefix("C '")) {
            let (fields, count) = record.rsplit_once("' ").context("a record has no count")?;
            let fields: HashMap<_, _> = fields
                .split('\x01')
                .filter_map(|it| it.split_once('\x02'))
                .collect();
            let field = |key| fields.get(key).copied().unwrap_or_default();
            if field("page").starts_with("v_toggle") {
                // Newer versions have a point for each direction.
                let bit = field("o").split(':').next().unwrap_or_default();
                let instance = field("h").split_once(&top).map_or("", |(_, path)| path);
                let instance = instance.replace(INSTANCE_PREFIX, ".");
                if constants.get(&format!("{instance}.{bit}")) == Some(&false) {
                    this.toggles
                        .note(format!("{instance}.{}", field("o")), count != "0");
                }
            } else {
                let (file, line) = (
                    field("f").trim_start_matches("./"),
                    field("l").parse::<usize>()?,
                );
                let source = files.get(file).and_then(|text| text.lines().nth(line - 1));
                let (column, kind, source) =
                    (field("n"), field("o"), source.unwrap_or_default().trim());
                this.lines.note(
                    format!("{file}:{line}:{column} {kind}: {source}"),
                    count != "0",
                );
            }
        }
        ensure!(
            !this.lines.0.is_empty() && !this.toggles.0.is_empty(),
            "the file has no points"
        );
        this.constant_bits = constants
            .values()
            .filter(|&&is_constant| is_constant)
            .count();
        Ok(this)
    }
}

/// Whether each bit is constant, by its name in the Verilog: `.cores_0.resident[3]`.
fn constant_bits(design: &heddle_synth::Design) -> HashMap<String, bool> {
    let netlist = design.flatten(Collisions::OldWord);
    let analysis = Analysis::new(&netlist);
    let (mut path, mut bits) = (Vec::new(), HashMap::new());
    for scope in &netlist.scopes {
        path.truncate(scope.depth);
        path.push(if scope.depth == 0 {
            ""
        } else {
            &scope.identifier
        });
        let instance = path.join(".");
        for signal in &scope.signals {
            let width = netlist.graph[signal.node].width;
            for bit in 0..width {
                let index = if width > 1 {
                    format!("[{bit}]")
                } else {
                    String::new()
                };
                let name = format!("{instance}.{}{index}", signal.identifier);
                bits.insert(name, analysis.is_constant(signal.node, bit));
            }
        }
    }
    bits
}
