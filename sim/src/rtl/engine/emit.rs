//! Writes the steps of one function as Cranelift's instructions.
//!
//! A value of up to 32 bits is an `i32` and a wider one an `i64`. The bits above its width are
//! always zeros.

use std::ops::Range;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Type, Value};
use cranelift_frontend::FunctionBuilder;
use heddle_synth::netlist::{Graph, NodeId, Op};
use rustc_hash::FxHashMap;

use super::layout::{Array, Buffer, Layout, Location, low_word};
use super::plan::Plan;
use super::schedule::Step;
use super::tasks::{Action, Table};
use super::words::Words;

fn type_for(width: usize) -> Type {
    if width <= 32 { I32 } else { I64 }
}

fn stored_type(bytes: usize) -> Type {
    match bytes {
        1 => I8,
        4 => I32,
        _ => I64,
    }
}

pub(super) struct Emitter<'a> {
    builder: FunctionBuilder<'a>,
    buffers: Vec<Value>,
    words: &'a Words,
    graph: &'a Graph,
    layout: &'a Layout,
    plan: &'a Plan<'a>,
    /// The number of the step that is being written.
    position: usize,
    /// The nodes that this function has computed.
    values: FxHashMap<NodeId, Value>,
    /// The index, the stride and the address of the last row of an array that was used.
    row: Option<(NodeId, usize, Value)>,
    /// Where each open branch ends.
    joins: Vec<Block>,
}

impl<'a> Emitter<'a> {
    pub fn function<'b: 'a>(
        mut builder: FunctionBuilder<'a>,
        words: &'b Words,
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
            words,
            graph: &words.graph,
            layout,
            plan,
            position: 0,
            values: FxHashMap::default(),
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
            Step::Do(Action::Write(index)) => {
                let (memory, array) = (&self.words.memories[index], self.layout.memories[&index]);
                let row = self.row(array, memory.write_address);
                let value = self.value(memory.write_data);
                self.store(value, row, array.first);
            }
            Step::If(literal) => {
                let condition = self.value(literal.node);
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
            }
        }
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
        self.constant(type_for(width), u64::MAX >> (64 - width))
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

    /// Loading a register again at each use is cheaper than keeping it.
    fn value(&mut self, id: NodeId) -> Value {
        let node = &self.graph[id];
        let location = match &node.op {
            Op::Constant(value, _) => return self.constant(type_for(node.width), low_word(value)),
            Op::Input(word) => Location::port(*word),
            Op::Register(register) => self.layout.registers[register],
            _ if self.position <= self.plan.held_until[id.index()] => return self.values[&id],
            _ => self.plan.slots[&id],
        };
        self.load(self.base(location), location, node.width)
    }

    fn compute(&mut self, id: NodeId) -> Value {
        let graph = self.graph;
        let (node, width) = (&graph[id], graph[id].width);
        match (&node.op, &node.operands[..]) {
            (Op::Read(memory), &[address]) => {
                self.element(self.layout.memories[memory], address, width)
            }
            (Op::Select, &[index, ref choices @ ..]) => match self.plan.tables[choices] {
                Table::Values(array) => self.element(array, index, width),
                Table::Offsets(array, location) => {
                    let (base, offset) = (self.base(location), self.element(array, index, 64));
                    let base = self.builder.ins().iadd(base, offset);
                    self.load(base, location, width)
                }
            },
            (Op::Concat, parts) => self.concat(parts, width),
            (Op::Mux, &[condition, set, clear]) => {
                let [set, clear, condition] = [set, clear, condition].map(|id| self.value(id));
                self.builder.ins().select(condition, set, clear)
            }
            (op, &[left, right]) => self.binary(op, left, right, width),
            (op, operands) => self.unary(op, operands[0], width),
        }
    }

    fn unary(&mut self, op: &Op, operand: NodeId, width: usize) -> Value {
        let mut value = self.value(operand);
        match *op {
            Op::Not => {
                let ones = self.ones(width);
                self.builder.ins().bxor(value, ones)
            }
            Op::Parity => {
                let count = self.builder.ins().popcnt(value);
                self.wrap(count, 1)
            }
            Op::Slice(low) => {
                if low > 0 {
                    let amount = self.constant(I32, low as u64);
                    value = self.builder.ins().ushr(value, amount);
                }
                if low + width == self.graph[operand].width {
                    self.convert(value, type_for(width))
                } else {
                    self.wrap(value, width)
                }
            }
            _ => unreachable!("{op:?} does not have one operand"),
        }
    }

    fn binary(&mut self, op: &Op, left_node: NodeId, right_node: NodeId, width: usize) -> Value {
        let (left, right) = (self.value(left_node), self.value(right_node));
        let ins = self.builder.ins();
        let unwrapped = match op {
            Op::And => return ins.band(left, right),
            Op::Or => return ins.bor(left, right),
            Op::Xor => return ins.bxor(left, right),
            Op::Equal | Op::Less => {
                let test = if *op == Op::Equal {
                    IntCC::Equal
                } else {
                    IntCC::UnsignedLessThan
                };
                let result = ins.icmp(test, left, right);
                return self.convert(result, I32);
            }
            Op::ShiftRight => {
                let shifted = ins.ushr(left, right);
                return self.zero_if_too_far(shifted, right, right_node);
            }
            Op::ShiftLeft => {
                let shifted = ins.ishl(left, right);
                self.zero_if_too_far(shifted, right, right_node)
            }
            Op::Add => ins.iadd(left, right),
            Op::Subtract => ins.isub(left, right),
            Op::Multiply => ins.imul(left, right),
            Op::SignedMultiply => {
                let [left, right] = [left, right].map(|factor| self.sign_extend(factor, width / 2));
                self.builder.ins().imul(left, right)
            }
            _ => unreachable!("{op:?} does not have two operands"),
        };
        self.wrap(unwrapped, width)
    }

    fn sign_extend(&mut self, value: Value, width: usize) -> Value {
        let value = self.convert(value, I64);
        let at_top = self.shift_left(value, 64 - width);
        let amount = self.constant(I32, 64 - width as u64);
        self.builder.ins().sshr(at_top, amount)
    }

    /// The processor takes a shift amount modulo the width of its register.
    fn zero_if_too_far(&mut self, shifted: Value, amount: Value, amount_node: NodeId) -> Value {
        let ty = self.type_of(shifted);
        if self.graph[amount_node].width <= ty.bits().ilog2() as usize {
            return shifted;
        }
        let limit = self.constant(self.type_of(amount), ty.bits().into());
        let in_range = self
            .builder
            .ins()
            .icmp(IntCC::UnsignedLessThan, amount, limit);
        let zero = self.constant(ty, 0);
        self.builder.ins().select(in_range, shifted, zero)
    }

    fn concat(&mut self, parts: &[NodeId], width: usize) -> Value {
        let ty = type_for(width);
        let mut result = None;
        let mut low = 0;
        for &part in parts {
            if self.graph.value(part).is_none_or(|value| value.bits() > 0) {
                let value = self.value(part);
                let value = self.convert(value, ty);
                let value = self.shift_left(value, low);
                result = Some(result.map_or(value, |below| self.builder.ins().bor(below, value)));
            }
            low += self.graph[part].width;
        }
        result.unwrap_or_else(|| self.constant(ty, 0))
    }
}
