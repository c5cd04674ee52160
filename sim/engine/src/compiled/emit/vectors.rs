//! The instructions for the nodes that work on vectors.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I32X4};
use cranelift_codegen::ir::{ConstantData, InstBuilder, Value};
use heddle_synth::netlist::{BigUint, NodeId, Vector};

use super::{Emitter, type_for};
use crate::compiled::layout::{Location, low_vector};

impl Emitter<'_> {
    pub(super) fn vector_constant(&mut self, value: &BigUint) -> Value {
        let bytes = ConstantData::from(&low_vector(value).to_le_bytes()[..]);
        let constant = self.builder.func.dfg.constants.insert(bytes);
        self.builder.ins().vconst(I32X4, constant)
    }

    pub(super) fn blend(&mut self, mask: NodeId, set: NodeId, clear: NodeId) -> Value {
        let count = |id| self.graph.value(id).map(BigUint::count_ones);
        let (sides, mask) = ((count(set), count(clear)), self.value(mask));
        let [set, clear] = [set, clear].map(|id| self.value(id));
        let ins = self.builder.ins();
        match sides {
            (_, Some(0)) => ins.band(set, mask),
            (Some(0), _) => ins.band_not(clear, mask),
            (Some(128), _) => ins.bor(clear, mask),
            _ => ins.bitselect(mask, set, clear),
        }
    }

    pub(super) fn vector(&mut self, op: Vector, operands: &[NodeId], width: usize) -> Value {
        match (op, operands) {
            (Vector::Gather, _) => return self.gather(operands),
            (Vector::Extract(lane), &[whole]) => return self.extract(whole, lane, width),
            (Vector::Blend, &[mask, set, clear]) => return self.blend(mask, set, clear),
            _ => {}
        }
        let left = self.value(operands[0]);
        let right = match op {
            Vector::ShiftLeft(by) | Vector::ShiftRight(by) | Vector::SignedShiftRight(by) => {
                self.constant(I32, by.into())
            }
            _ => self.value(operands[operands.len() - 1]),
        };
        let ins = self.builder.ins();
        match op {
            Vector::Signs => ins.vhigh_bits(I32, left),
            Vector::Add => ins.iadd(left, right),
            Vector::Subtract => ins.isub(left, right),
            Vector::Multiply => ins.imul(left, right),
            Vector::Equal => ins.icmp(IntCC::Equal, left, right),
            Vector::Less => ins.icmp(IntCC::UnsignedLessThan, left, right),
            Vector::SignedLess => ins.icmp(IntCC::SignedLessThan, left, right),
            Vector::ShiftLeft(_) => ins.ishl(left, right),
            Vector::ShiftRight(_) => ins.ushr(left, right),
            Vector::SignedShiftRight(_) => ins.sshr(left, right),
            Vector::Gather | Vector::Extract(_) | Vector::Blend => {
                unreachable!("{op:?} has other operands")
            }
        }
    }

    fn gather(&mut self, parts: &[NodeId]) -> Value {
        let mut vector = None;
        for (lane, &part) in (0..).zip(parts) {
            let value = self.value(part);
            let mut value = self.convert(value, I32);
            if self.graph[part].width == 1 {
                value = self.builder.ins().ineg(value);
            }
            vector = Some(match vector {
                None => self.builder.ins().splat(I32X4, value),
                Some(vector) => self.builder.ins().insertlane(vector, value, lane),
            });
        }
        vector.expect("it has a part")
    }

    /// One lane is loaded alone, if the vector is in memory.
    fn extract(&mut self, whole: NodeId, lane: u8, width: usize) -> Value {
        let value = match self.location(whole) {
            Some(place) => self.load(
                self.base(place),
                Location {
                    bytes: 4,
                    ..place.plus(4 * usize::from(lane))
                },
                width,
            ),
            None => {
                let whole = self.value(whole);
                self.builder.ins().extractlane(whole, lane)
            }
        };
        match width {
            1 => self.wrap(value, width),
            _ => self.convert(value, type_for(width)),
        }
    }
}
