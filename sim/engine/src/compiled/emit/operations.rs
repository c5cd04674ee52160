//! The instructions for each kind of node.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use heddle_synth::netlist::{NodeId, Op};

use super::{Emitter, type_for};
use crate::compiled::layout::ones;
use crate::compiled::tasks::Table;

impl Emitter<'_> {
    pub(super) fn compute(&mut self, id: NodeId) -> Value {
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
            (&Op::Vector(op), operands) => self.vector(op, operands, width),
            (Op::Mux, &[_, set, clear]) if let Some(mask) = self.plan.words.mask_for(id) => {
                self.blend(mask, set, clear)
            }
            (Op::Concat, parts) => self.concat(id, parts, width),
            (Op::Not | Op::Equal, &[operand, ref zero @ ..])
                if width == 1
                    && zero
                        .iter()
                        .all(|zero| self.plan.possible[zero.index()] == 0)
                    && let Some((relation, left, right)) = self.test(operand) =>
            {
                self.compare(id, (relation.complement(), left, right))
            }
            (Op::Equal | Op::Less, &[left, right]) => {
                let relation = match node.op {
                    Op::Equal => IntCC::Equal,
                    _ => IntCC::UnsignedLessThan,
                };
                let test = (relation, self.value(left), self.value(right));
                self.compare(id, test)
            }
            (&Op::Slice(low), &[whole]) => self.slice(id, whole, low, width),
            (Op::Mux, &[condition, set, clear]) => {
                let [set, clear] = [set, clear].map(|id| self.value(id));
                let condition = self.condition(condition);
                self.builder.ins().select(condition, set, clear)
            }
            (op, &[left, right]) => self.binary(op, left, right, width),
            (op, operands) => self.unary(op, operands[0], width),
        }
    }

    fn slice(&mut self, id: NodeId, whole: NodeId, low: usize, width: usize) -> Value {
        let mut value = self.value(whole);
        // Cranelift drops whichever of the test and the value is not used.
        let ty = self.type_of(value);
        let [mask, zero] = [ones(width) << low, 0].map(|bits| self.constant(ty, bits));
        let masked = self.builder.ins().band(value, mask);
        self.tests.insert(id, (IntCC::NotEqual, masked, zero));
        if low > 0 {
            let amount = self.constant(I32, low as u64);
            value = self.builder.ins().ushr(value, amount);
        }
        if self.plan.possible[whole.index()] >> low <= ones(width) {
            self.convert(value, type_for(width))
        } else {
            self.wrap(value, width)
        }
    }

    fn unary(&mut self, op: &Op, operand: NodeId, width: usize) -> Value {
        let value = self.value(operand);
        match *op {
            Op::Not if width > 64 => self.builder.ins().bnot(value),
            Op::Not => {
                let ones = self.ones(width);
                self.builder.ins().bxor(value, ones)
            }
            Op::Parity => {
                let count = self.builder.ins().popcnt(value);
                self.wrap(count, 1)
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
            Op::ShiftRight => {
                let shifted = ins.ushr(left, right);
                return self.zero_if_too_far(shifted, right, right_node);
            }
            Op::ShiftLeft => {
                let shifted = ins.ishl(left, right);
                self.zero_if_too_far(shifted, right, right_node)
            }
            Op::Add => {
                let [most, more] = [left_node, right_node].map(|id| self.plan.possible[id.index()]);
                let sum = ins.iadd(left, right);
                if most.saturating_add(more) <= ones(width) {
                    return sum;
                }
                sum
            }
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

    fn concat(&mut self, id: NodeId, parts: &[NodeId], width: usize) -> Value {
        let ty = type_for(width);
        let mut result = None;
        let mut low = 0;
        let possible = &self.plan.possible;
        let mut variable = parts.iter().filter(|part| possible[part.index()] != 0);
        if let (Some(&only), None) = (variable.next(), variable.next()) {
            self.tests.extend(self.test(only).map(|test| (id, test)));
        }
        for &part in parts {
            if possible[part.index()] != 0 {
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
