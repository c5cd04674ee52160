//! Each operation of the netlist, on four values at once.

use std::array;

use heddle_synth::netlist::{Graph, NodeId, Op, Vector};

use super::{LANE_BITS, LANES, VECTOR_BITS};
use crate::compiled::layout::ones;

/// Four values of one width. Single bits are a mask. Wider values are zero above their width, and take a second
/// vector for what is beyond a lane.
#[derive(Clone)]
pub(super) struct Values {
    pub width: usize,
    pub pieces: Vec<NodeId>,
}

/// The offset and width of each piece.
pub(super) fn cuts(width: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..width)
        .step_by(LANE_BITS)
        .map(move |low| (low, LANE_BITS.min(width - low)))
}

/// The bits of each piece.
pub(super) fn constants(width: usize, values: [u64; LANES]) -> impl Iterator<Item = u128> {
    let lane = move |value: u64, low: usize| if width == 1 { value.wrapping_neg() } else { value >> low } as u32;
    cuts(width).map(move |(low, _)| {
        values.iter().rev().fold(0, |above, &it| {
            above << LANE_BITS | u128::from(lane(it, low))
        })
    })
}

pub(super) struct Builder<'a>(pub &'a mut Graph);

impl Builder<'_> {
    pub fn vector(&mut self, op: Vector, operands: &[NodeId]) -> NodeId {
        self.0.add(Op::Vector(op), VECTOR_BITS, operands)
    }

    pub fn constant(&mut self, width: usize, values: [u64; LANES]) -> Values {
        let pieces = constants(width, values)
            .map(|it| self.0.constant(it, VECTOR_BITS))
            .collect();
        Values { width, pieces }
    }

    fn filled(&mut self, value: u64) -> NodeId {
        self.constant(LANE_BITS, [value; LANES]).pieces[0]
    }

    fn keep(&mut self, piece: NodeId, bits: u64) -> NodeId {
        let bits = self.filled(bits);
        self.0.binary(Op::And, piece, bits)
    }

    fn each(
        &mut self,
        width: usize,
        mut piece: impl FnMut(&mut Self, usize, usize) -> NodeId,
    ) -> Values {
        let pieces = cuts(width)
            .map(|(low, bits)| piece(self, low / LANE_BITS, bits))
            .collect();
        Values { width, pieces }
    }

    /// A piece of `width` bits, which are those of `values` from `low` up. Bits outside `values` are zeros.
    fn field(&mut self, values: &Values, low: isize, width: usize) -> NodeId {
        let mut result = self.filled(0);
        for ((start, bits), &piece) in cuts(values.width).zip(&values.pieces) {
            let place = start as isize - low;
            let end = place + bits as isize;
            let moved = match place {
                _ if end <= 0 || place >= width as isize => continue,
                _ if values.width == 1 => self.keep(piece, 1 << place),
                0 => piece,
                1.. => self.vector(Vector::ShiftLeft(place as u8), &[piece]),
                _ => self.vector(Vector::ShiftRight(-place as u8), &[piece]),
            };
            let moved = if end > width as isize {
                self.keep(moved, ones(width))
            } else {
                moved
            };
            result = self.0.binary(Op::Or, result, moved);
        }
        result
    }

    /// As a mask: a bit of each lane's own choosing. They must all be in one piece.
    pub fn bit(&mut self, values: &Values, positions: [usize; LANES]) -> NodeId {
        let piece = values.pieces[positions[0] / LANE_BITS];
        if values.width == 1 {
            return piece;
        }
        let bits = self
            .constant(LANE_BITS, positions.map(|it| 1 << (it % LANE_BITS)))
            .pieces[0];
        let kept = self.0.binary(Op::And, piece, bits);
        self.vector(Vector::Equal, &[kept, bits])
    }

    fn blend(&mut self, mask: NodeId, set: NodeId, clear: NodeId) -> NodeId {
        let zero = self.filled(0);
        match self.0[mask].operands[..] {
            _ if set == clear => set,
            _ if clear == zero => self.0.binary(Op::And, mask, set),
            _ if set == zero => {
                let inverse = self.0.not(mask);
                self.0.binary(Op::And, clear, inverse)
            }
            [inverse] if self.0[mask].op == Op::Not => self.blend(inverse, clear, set),
            _ => self.vector(Vector::Blend, &[mask, set, clear]),
        }
    }

    /// Compares pieces of so many `bits`. Most processors have only the signed comparison.
    fn less(&mut self, bits: usize, left: NodeId, right: NodeId) -> NodeId {
        let is_safe = (2..LANE_BITS).contains(&bits);
        self.vector(
            if is_safe {
                Vector::SignedLess
            } else {
                Vector::Less
            },
            &[left, right],
        )
    }

    /// An operation that `Packs` allows.
    pub fn apply(&mut self, op: &Op, width: usize, operands: &[Values]) -> Values {
        let at = |operand: usize, piece: usize| operands[operand].pieces[piece];
        let bit = |piece| Values {
            width: 1,
            pieces: vec![piece],
        };
        match *op {
            Op::Not if width == 1 => bit(self.0.not(at(0, 0))),
            Op::Not => self.each(width, |this, piece, bits| {
                let ones = this.filled(ones(bits));
                this.0.binary(Op::Xor, at(0, piece), ones)
            }),
            Op::And | Op::Or | Op::Xor => self.each(width, |this, piece, _| {
                this.0.binary(op.clone(), at(0, piece), at(1, piece))
            }),
            Op::Add | Op::Subtract if width == 1 => self.apply(&Op::Xor, width, operands),
            Op::Add | Op::Subtract => self.sum(op, &operands[0], &operands[1]),
            Op::Multiply => self.each(width, |this, _, _| {
                let product = this.vector(Vector::Multiply, &[at(0, 0), at(1, 0)]);
                this.keep(product, ones(width))
            }),
            Op::SignedMultiply => self.signed_product(width, array::from_fn(|it| at(it, 0))),
            Op::Equal => bit((0..operands[0].pieces.len()).fold(
                self.filled(ones(LANE_BITS)),
                |all, piece| {
                    let equal = self.vector(Vector::Equal, &[at(0, piece), at(1, piece)]);
                    self.0.binary(Op::And, all, equal)
                },
            )),
            Op::Less => {
                let below = self.less(operands[0].width, at(0, 0), at(1, 0));
                bit(cuts(operands[0].width).nth(1).map_or(below, |(_, bits)| {
                    let equal = self.vector(Vector::Equal, &[at(0, 1), at(1, 1)]);
                    let above = self.less(bits.max(2), at(0, 1), at(1, 1));
                    self.blend(equal, below, above)
                }))
            }
            Op::ShiftLeft | Op::ShiftRight => {
                (0..operands[1].width).fold(operands[0].clone(), |values, stage| {
                    let moves = self.bit(&operands[1], [stage; LANES]);
                    let distance = if *op == Op::ShiftLeft { -1 } else { 1 } << stage;
                    self.each(width, |this, piece, bits| {
                        let moved =
                            this.field(&values, (piece * LANE_BITS) as isize + distance, bits);
                        this.blend(moves, moved, values.pieces[piece])
                    })
                })
            }
            Op::Mux => self.each(width, |this, piece, _| {
                this.blend(at(0, 0), at(1, piece), at(2, piece))
            }),
            Op::Slice(low) if width == 1 => bit(self.bit(&operands[0], [low; LANES])),
            Op::Slice(low) => self.each(width, |this, piece, bits| {
                this.field(&operands[0], (low + piece * LANE_BITS) as isize, bits)
            }),
            Op::Concat => self.each(width, |this, piece, bits| {
                let (mut result, mut low) = (this.filled(0), (piece * LANE_BITS) as isize);
                for part in operands {
                    if part
                        .pieces
                        .iter()
                        .any(|&it| this.0.value(it).is_none_or(|it| it.bits() > 0))
                    {
                        let field = this.field(part, low, bits);
                        result = this.0.binary(Op::Or, result, field);
                    }
                    low -= part.width as isize;
                }
                result
            }),
            _ => unreachable!("{op:?} is never packed"),
        }
    }

    fn sum(&mut self, op: &Op, left: &Values, right: &Values) -> Values {
        let (same, opposite) = match op {
            Op::Add => (Vector::Add, Vector::Subtract),
            _ => (Vector::Subtract, Vector::Add),
        };
        let low = self.vector(same, &[left.pieces[0], right.pieces[0]]);
        self.each(left.width, |this, piece, bits| {
            if piece == 0 {
                return this.keep(low, ones(bits));
            }
            let wraps = match op {
                Op::Add => this.less(LANE_BITS, low, left.pieces[0]),
                _ => this.less(LANE_BITS, left.pieces[0], right.pieces[0]),
            };
            // The mask counts as -1.
            let high = this.vector(same, &[left.pieces[1], right.pieces[1]]);
            let high = this.vector(opposite, &[high, wraps]);
            this.keep(high, ones(bits))
        })
    }

    /// Of at most 40 bits. The high piece comes from two products that each fit a lane.
    fn signed_product(&mut self, width: usize, factors: [NodeId; 2]) -> Values {
        const SPLIT: u8 = 10;
        let spare = (LANE_BITS - width / 2) as u8;
        let [left, right] = factors.map(|it| {
            let at_top = self.vector(Vector::ShiftLeft(spare), &[it]);
            self.vector(Vector::SignedShiftRight(spare), &[at_top])
        });
        self.each(width, |this, piece, bits| {
            if piece == 0 {
                let product = this.vector(Vector::Multiply, &[left, right]);
                return this.keep(product, ones(bits));
            }
            let halves = [
                this.keep(left, ones(SPLIT.into())),
                this.vector(Vector::SignedShiftRight(SPLIT), &[left]),
            ];
            let [low, high] = halves.map(|it| this.vector(Vector::Multiply, &[it, right]));
            let carried = this.vector(Vector::SignedShiftRight(SPLIT), &[low]);
            let sum = this.vector(Vector::Add, &[high, carried]);
            let top = this.vector(Vector::SignedShiftRight(LANE_BITS as u8 - SPLIT), &[sum]);
            this.keep(top, ones(bits))
        })
    }
}
