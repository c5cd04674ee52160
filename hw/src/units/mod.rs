//! The execution units, and the table of them.
//!
//! The decoder, the issue queues, the register file's ports, the stall causes and the counters are
//! all built from [`Unit`]. So a new unit needs only a module of its own, and its lines in this file.

pub mod arithmetic;
pub mod double;
pub mod half;
pub mod ieee;
pub mod load_store;
pub mod regroup;
pub mod tensor;
pub mod texture;
mod write_back;

use arithmetic::ArithmeticUnit;
use double::DoubleUnit;
use half::HalfUnit;
use heddle_isa::Opcode;
use tensor::TensorUnit;
use texture::TextureUnit;
pub use write_back::WriteBack;

use crate::prelude::*;

/// The kinds of execution unit.
#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    LoadStore,
    Arithmetic,
    Double,
    Half,
    Tensor,
    Texture,
}

/// A row of the table of units.
pub struct UnitRow {
    pub unit: Unit,
    /// Its name in reports.
    pub name: &'static str,
    /// The counter of the beats that it takes. The arithmetic unit has one more for each further pipe.
    pub beats_counter: &'static str,
    pub is_built: fn(&Config) -> bool,
    pub executes: fn(Opcode, &Config) -> bool,
}

/// The arithmetic unit's writes go first, and then those of the higher row. When two units execute one opcode, the
/// lower row gets it, so a new unit can take an instruction over. There may be up to eight rows.
const TABLE: &[UnitRow] = &[
    // This row stays first: the partitions share the unit.
    UnitRow {
        unit: Unit::LoadStore,
        name: "load/store",
        beats_counter: "memory_beats",
        is_built: |_| true,
        executes: load_store::executes,
    },
    UnitRow {
        unit: Unit::Arithmetic,
        name: "arithmetic",
        beats_counter: "integer_beats",
        is_built: |_| true,
        executes: |opcode, _| arithmetic::executes(opcode),
    },
    UnitRow {
        unit: Unit::Double,
        name: "FP64",
        beats_counter: "fp64_beats",
        is_built: |config| config.has_unit(heddle_isa::Unit::Double),
        executes: |opcode, _| opcode.unit() == heddle_isa::Unit::Double,
    },
    UnitRow {
        unit: Unit::Half,
        name: "half",
        beats_counter: "half_beats",
        is_built: |config| config.has_unit(heddle_isa::Unit::Half),
        executes: |opcode, _| opcode.unit() == heddle_isa::Unit::Half,
    },
    UnitRow {
        unit: Unit::Tensor,
        name: "tensor",
        beats_counter: "tensor_beats",
        is_built: |config| config.has_unit(heddle_isa::Unit::Tensor),
        executes: |opcode, _| opcode.unit() == heddle_isa::Unit::Tensor,
    },
    UnitRow {
        unit: Unit::Texture,
        name: "texture",
        beats_counter: "texture_beats",
        is_built: |config| config.has_unit(heddle_isa::Unit::Texture),
        executes: |opcode, _| opcode.unit() == heddle_isa::Unit::Texture,
    },
];

impl Unit {
    /// The units that a core has. Whatever comes once for each unit is in this order.
    pub fn built(config: &Config) -> impl Iterator<Item = &'static UnitRow> {
        TABLE.iter().filter(|row| (row.is_built)(config))
    }

    /// How many units a core has beyond the first two.
    pub fn added(config: &Config) -> u32 {
        Self::count(config) - 2
    }

    /// The instructions that can wait in the issue queue of the unit with this number.
    pub fn queue_depth(unit: u32, config: &Config) -> u32 {
        match unit {
            0 => config.load_store_queue(),
            _ => config.issue_queue(),
        }
    }

    /// The bit of the unit that executes `opcode`. A control instruction has none.
    pub fn executing(opcode: Opcode, config: &Config) -> UnitSet {
        let claims = Self::built(config)
            .enumerate()
            .filter(|(_, row)| (row.executes)(opcode, config));
        bits(claims.last().map_or(0, |(index, _)| 1 << index))
    }
}

impl Dimension for Unit {
    fn count(config: &Config) -> u32 {
        Self::built(config).count() as u32
    }
}

/// A partition's own units: all but the load/store unit.
#[derive(LogicBlock, Default)]
pub struct ExecutionUnits {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub numbering: Signal<In, ThreadNumbering>,
    pub layout: Signal<In, ThreadLayout>,
    pub stream: Signal<In, StreamId>,
    /// The texture unit's way to memory, if there is one.
    pub textures: Vec<ToData>,
    /// By unit, from the second row of the table on.
    pub ports: Vec<UnitPort>,
    /// Only the arithmetic unit has these four, so it must keep the instructions that set a predicate,
    /// and `warp.sync`.
    pub predicate_write: Signal<Out, PredicateWrite>,
    pub member_mask: Signal<Out, MemberMask>,
    pub wakeup: Signal<Out, Completion>,
    pub offsets: Bundle<by::Bank, Signal<Out, Word>>,
    pub counts: Signal<Out, Counts>,

    arithmetic: Box<ArithmeticUnit>,
    double: Vec<DoubleUnit>,
    half: Vec<HalfUnit>,
    tensor: Vec<TensorUnit>,
    texture: Vec<TextureUnit>,
    kinds: Vec<Param<Unit>>,
    tag: Tag<Self>,
}

impl ExecutionUnits {
    pub fn new(config: &Config) -> Self {
        let own = || Unit::built(config).skip(1);
        let has = |unit| own().any(|row| row.unit == unit);
        Self {
            textures: only_if(has(Unit::Texture), ToData::default),
            double: only_if(has(Unit::Double), || DoubleUnit::new(config)),
            half: only_if(has(Unit::Half), || HalfUnit::new(config)),
            tensor: only_if(has(Unit::Tensor), || TensorUnit::new(config)),
            texture: only_if(has(Unit::Texture), || TextureUnit::new(config)),
            ports: own().map(|_| UnitPort::new(config)).collect(),
            offsets: Interface::new(config),
            kinds: own().map(|row| Param::new(row.unit)).collect(),
            arithmetic: Box::new(ArithmeticUnit::new(config)),
            ..Self::default()
        }
    }
}

impl Logic for ExecutionUnits {
    #[hdl_gen]
    fn update(&mut self) {
        for index in 0..self.ports.len() {
            match self.kinds[index].val() {
                Unit::LoadStore => {}
                Unit::Arithmetic => {
                    self.arithmetic.clock.next = self.clock.val();
                    self.arithmetic.reset.next = self.reset.val();
                    self.arithmetic.numbering.next = self.numbering.val();
                    self.arithmetic.layout.next = self.layout.val();
                    UnitPort::link(&mut self.ports[index], &mut self.arithmetic.port);
                }
                Unit::Double => {
                    for built in 0..self.double.len() {
                        self.double[built].clock.next = self.clock.val();
                        self.double[built].reset.next = self.reset.val();
                        UnitPort::link(&mut self.ports[index], &mut self.double[built].port);
                    }
                }
                Unit::Half => {
                    for built in 0..self.half.len() {
                        self.half[built].clock.next = self.clock.val();
                        self.half[built].reset.next = self.reset.val();
                        UnitPort::link(&mut self.ports[index], &mut self.half[built].port);
                    }
                }
                Unit::Tensor => {
                    for built in 0..self.tensor.len() {
                        self.tensor[built].clock.next = self.clock.val();
                        self.tensor[built].reset.next = self.reset.val();
                        UnitPort::link(&mut self.ports[index], &mut self.tensor[built].port);
                    }
                }
                Unit::Texture => {
                    for built in 0..self.texture.len() {
                        self.texture[built].clock.next = self.clock.val();
                        self.texture[built].reset.next = self.reset.val();
                        UnitPort::link(&mut self.ports[index], &mut self.texture[built].port);
                    }
                }
            }
        }
        self.predicate_write.next = self.arithmetic.predicate_write.val();
        self.member_mask.next = self.arithmetic.member_mask.val();
        self.wakeup.next = self.arithmetic.wakeup.val();
        for bank in 0..self.offsets.len() {
            self.offsets[bank].next = self.arithmetic.offsets[bank].val();
        }
        self.counts.next = self.arithmetic.counts.val();
        for built in 0..self.texture.len() {
            self.texture[built].stream.next = self.stream.val();
            ToData::link(&mut self.textures[built], &mut self.texture[built].memory);
            self.counts.next = self.counts.val() | self.texture[built].counts.val();
        }
    }
}
