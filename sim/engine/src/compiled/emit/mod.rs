//! Writes the steps of one function as Cranelift's instructions.
//!
//! A single bit is an `i8`, a value of up to 32 bits an `i32`, and a wider one an `i64`. The bits
//! above its width are always zeros.

mod operations;
mod vectors;

use std::ops::Range;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I32X4, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Type, Value};
use cranelift_frontend::FunctionBuilder;
use heddle_synth::netlist::{Graph, NodeId, Op};
use rustc_hash::FxHashMap;

use super::layout::{Array, Buffer, Layout, Location, low_word, ones};
use super::plan::Plan;
use super::schedule::Step;
use super::tasks::Action;

/// How many steps a loaded value is kept for. Loading it again is cheaper than a spill.
const LOAD_LIFE: usize = 20;

/// A comparison that is true when a value is not zero. It is made anew for each user, so that the
/// result can stay in the processor's flags.
type Test = (IntCC, Value, Value);

fn type_for(width: usize) -> Type {
    match width {
        1 => I8,
        2..=32 => I32,
        33..=64 => I64,
        _ => I32X4,
    }
}

fn stored_type(bytes: usize) -> Type {
    match bytes {
        1 => I8,
        2 => I16,
        4 => I32,
        8 => I64,
        _ => I32X4,
    }
}

pub(super) struct Emitter<'a> {
    builder: FunctionBuilder<'a>,
    buffers: Vec<Value>,
    graph: &'a Graph,
    layout: &'a Layout,
    plan: &'a Plan<'a>,
    /// The number of the step that is being written.
    position: usize,
    /// The nodes that this function has computed.
    values: FxHashMap<NodeId, Value>,
    tests: FxHashMap<NodeId, Test>,
    /// The nodes that were loaded since the last branch ended, and at which step.
    loaded: FxHashMap<NodeId, (Value, usize)>,
    /// The index, the stride and the address of the last row of an array that was used.
    row: Option<(NodeId, usize, Value)>,
    /// Where each open branch ends.
    joins: Vec<Block>,
}

impl<'a> Emitter<'a> {
    pub fn function<'b: 'a>(
        mut builder: FunctionBuilder<'a>,
        layout: &'b Layout,
        plan: &'b Plan,
        steps: Range<usize>,
    ) -> FunctionBuilder<'a> {
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        let mut this = Self {
            buffers: builder.block_params(entry).to_vec(),
            builder,
            graph: &plan.words.graph,
            layout,
            plan,
            position: 0,
            values: FxHashMap::default(),
            tests: FxHashMap::default(),
            loaded: FxHashMap::default(),
            row: None,
            joins: Vec::new(),
        };
        for position in steps {
            this.position = position;
            this.step(plan.steps[position]);
        }
        this.builder.ins().return_(&[]);
        this.builder.seal_all_blocks();
        this.builder
    }

    fn step(&mut self, step: Step) {
        match step {
            Step::Do(Action::Compute(id)) => {
                let value = self.compute(id);
                self.values.insert(id, value);
                if let Some(&slot) = self.plan.slots.get(&id) {
                    self.store(value, self.base(slot), slot);
                }
            }
            Step::Do(Action::Store(id, location)) => {
                let value = self.value(id);
                self.store(value, self.base(location), location);
            }
            Step::Do(Action::Copy { from, to }) => {
                let (flags, ty) = (MemFlagsData::new().with_notrap(), stored_type(from.bytes));
                let base = self.base(from);
                let value = self.builder.ins().load(ty, flags, base, from.offset as i32);
                self.store(value, self.base(to), to);
            }
            Step::Do(Action::Write(index)) => {
                let (memory, array) = (
                    &self.plan.words.memories[index],
                    self.layout.memories[&index],
                );
                let row = self.row(array, memory.write_address);
                let value = self.value(memory.write_data);
                if let Some(flag) = self.layout.written {
                    let old = self.load(row, array.first, memory.width);
                    self.note_change(old, value, flag);
                }
                self.store(value, row, array.first);
            }
            Step::If(literal) => {
                let condition = self.condition(literal.node);
                let [body, join] = [(); 2].map(|()| self.builder.create_block());
                let (set, clear) = if literal.value {
                    (body, join)
                } else {
                    (join, body)
                };
                self.builder.ins().brif(condition, set, &[], clear, &[]);
                self.builder.switch_to_block(body);
                self.joins.push(join);
            }
            Step::End => {
                let join = self.joins.pop().expect("a branch is open");
                self.builder.ins().jump(join, &[]);
                self.builder.switch_to_block(join);
                self.row = None;
                self.loaded.clear();
            }
        }
    }

    /// Sets the `flag` if two values differ.
    fn note_change(&mut self, old: Value, new: Value, flag: Location) {
        let mut differs = self.builder.ins().icmp(IntCC::NotEqual, old, new);
        if self.type_of(differs).is_vector() {
            differs = self.builder.ins().vany_true(differs);
        }
        let before = self.load(self.base(flag), flag, 1);
        let after = self.builder.ins().bor(before, differs);
        self.store(after, self.base(flag), flag);
    }

    fn type_of(&self, value: Value) -> Type {
        self.builder.func.dfg.value_type(value)
    }

    fn convert(&mut self, value: Value, ty: Type) -> Value {
        match self.type_of(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.builder.ins().uextend(ty, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.builder.ins().ireduce(ty, value),
        }
    }

    fn constant(&mut self, ty: Type, value: u64) -> Value {
        self.builder.ins().iconst(ty, value as i64)
    }

    fn ones(&mut self, width: usize) -> Value {
        self.constant(type_for(width), ones(width))
    }

    /// The low `width` bits of `value`.
    fn wrap(&mut self, value: Value, width: usize) -> Value {
        let value = self.convert(value, type_for(width));
        if width == type_for(width).bits() as usize {
            return value;
        }
        let mask = self.ones(width);
        self.builder.ins().band(value, mask)
    }

    fn shift_left(&mut self, value: Value, amount: usize) -> Value {
        if amount == 0 {
            return value;
        }
        let amount = self.constant(I32, amount as u64);
        self.builder.ins().ishl(value, amount)
    }

    fn base(&self, location: Location) -> Value {
        self.buffers[location.buffer as usize]
    }

    /// Stores at the location's offset from `base`.
    fn store(&mut self, value: Value, base: Value, location: Location) {
        let value = self.convert(value, stored_type(location.bytes));
        let (flags, offset) = (MemFlagsData::new().with_notrap(), location.offset as i32);
        self.builder.ins().store(flags, value, base, offset);
    }

    fn load(&mut self, base: Value, location: Location, width: usize) -> Value {
        let (flags, offset) = (MemFlagsData::new().with_notrap(), location.offset as i32);
        if location.bytes == 1 && width > 1 {
            return self
                .builder
                .ins()
                .uload8(type_for(width), flags, base, offset);
        }
        let value = (self.builder.ins()).load(stored_type(location.bytes), flags, base, offset);
        self.convert(value, type_for(width))
    }

    /// The base from which the array's first location is its element `index`.
    fn row(&mut self, array: Array, index: NodeId) -> Value {
        if let Some((.., row)) = self
            .row
            .filter(|last| (last.0, last.1) == (index, array.stride))
        {
            return row;
        }
        let value = self.value(index);
        let value = self.convert(value, I64);
        let displacement = if array.stride.is_power_of_two() {
            self.shift_left(value, array.stride.ilog2() as usize)
        } else {
            let stride = self.constant(I64, array.stride as u64);
            self.builder.ins().imul(value, stride)
        };
        let base = self.buffers[Buffer::Data as usize];
        let row = self.builder.ins().iadd(base, displacement);
        self.row = Some((index, array.stride, row));
        row
    }

    fn element(&mut self, array: Array, index: NodeId, width: usize) -> Value {
        let row = self.row(array, index);
        self.load(row, array.first, width)
    }

    fn is_held(&self, id: NodeId) -> bool {
        self.position <= self.plan.held_until[id.index()]
    }

    fn test(&self, id: NodeId) -> Option<Test> {
        self.tests.get(&id).copied().filter(|_| self.is_held(id))
    }

    /// Makes the comparison, which gives the one-bit node `id` its value.
    fn compare(&mut self, id: NodeId, test @ (relation, left, right): Test) -> Value {
        self.tests.insert(id, test);
        let result = self.builder.ins().icmp(relation, left, right);
        self.convert(result, type_for(1))
    }

    /// A value that is zero if the node is.
    fn condition(&mut self, id: NodeId) -> Value {
        match self.test(id) {
            Some((relation, left, right)) => self.builder.ins().icmp(relation, left, right),
            None => self.value(id),
        }
    }

    /// Where a node's value is, unless it is a constant or is held in a register of the processor.
    fn location(&self, id: NodeId) -> Option<Location> {
        let node = &self.graph[id];
        match &node.op {
            Op::Constant(..) => None,
            Op::Input(word) => Some(Location::port(*word)),
            Op::Register(register) => Some(self.layout.registers[register]),
            _ if self.is_held(id) => None,
            _ => Some(self.plan.slots[&id]),
        }
    }

    fn value(&mut self, id: NodeId) -> Value {
        let node = &self.graph[id];
        let location = match (self.location(id), &node.op) {
            (Some(location), _) => location,
            (_, Op::Constant(value, _)) if node.width > 64 => return self.vector_constant(value),
            (_, Op::Constant(value, _)) => {
                return self.constant(type_for(node.width), low_word(value));
            }
            _ => return self.values[&id],
        };
        let (value, _) = match self.loaded.get(&id) {
            Some(&last @ (_, used)) if self.position - used < LOAD_LIFE => last,
            _ => (self.load(self.base(location), location, node.width), 0),
        };
        self.loaded.insert(id, (value, self.position));
        value
    }
}
