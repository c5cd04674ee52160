//! The instructions that the sites of a region share.

use heddle_isa::{Compare, Opcode};

use super::editor::Editor;
use super::sites::Site;
use crate::ir::{BlockId, Class, Edge, Instruction, Operand, Terminator};

const NONE: Operand = Operand::ZERO;

impl Editor<'_> {
    /// Fills in the hub. Gives its last block, whether a thread is still at a site, and then whether it
    /// may go on and what the shuffle and the vote give it.
    pub fn meet(
        &mut self,
        hub: BlockId,
        sites: &[Site],
        brought: &[Operand],
    ) -> (BlockId, Operand, [Operand; 3]) {
        let [number, mask, value, source] = [0, 1, 2, 3].map(|index| brought[index]);
        let barriers = sites.iter().filter(|site| site.is_barrier()).count();
        let mut is_among = |first: usize| match first {
            0 => Operand::FALSE,
            _ => self.compare(hub, Compare::LessOrEqual, number, (first as u32).into()),
        };
        let (is_in, at_barrier) = (is_among(sites.len()), is_among(barriers));
        let with_warp = match barriers == sites.len() {
            true => Operand::FALSE,
            false => self.both(hub, is_in, !at_barrier),
        };
        let (end, mut may_go_on) = match sites.iter().all(|site| site.mask == Operand::ONES) {
            true => {
                let is_held = self.any(hub, at_barrier);
                (hub, self.both(hub, with_warp, !is_held))
            }
            false => self.match_masks(hub, is_in, with_warp, mask),
        };
        let holds = self.compare(end, Compare::NotEqual, value, NONE);
        if barriers > 0 {
            let is_held = self.any(end, with_warp);
            let guard = self.both(end, at_barrier, !is_held);
            let barrier = match sites.iter().any(|site| site.opcode == Opcode::BarrierCount) {
                true => {
                    Instruction::new(Opcode::BarrierCount, None, [holds, NONE, NONE], self.place)
                }
                false => Instruction::new(Opcode::Barrier, None, [NONE; 3], self.place),
            };
            self.function.blocks[end]
                .instructions
                .push(Instruction { guard, ..barrier });
            may_go_on = self.predicate(end, Opcode::PredicateOr, [may_go_on, NONE, guard]);
        }
        // As for `__syncwarp`, no access may move past this.
        let mut marker = Instruction::new(Opcode::Nop, None, [NONE; 3], self.place);
        marker.place.intent = heddle_isa::Role::SomeLanes.into();
        self.function.blocks[end].instructions.push(marker);
        let shuffled = self.word(end, Opcode::Shuffle, [value, source, NONE]);
        let votes = self.word(end, Opcode::Ballot, [holds, NONE, NONE]);
        (end, is_in, [may_go_on, shuffled, votes])
    }

    /// A loop with a turn for each mask that threads wait with. Gives the block after it, and whether
    /// all of a thread's members that are left wait with its mask.
    fn match_masks(
        &mut self,
        hub: BlockId,
        is_in: Operand,
        waits: Operand,
        mask: Operand,
    ) -> (BlockId, Operand) {
        let [present, waiting] =
            [is_in, waits].map(|it| self.word(hub, Opcode::Ballot, [it, NONE, NONE]));
        let (turn, parameters) = self.block(self.layout[hub], &[Class::Word, Class::Predicate]);
        let (end, _) = self.block(self.layout[hub], &[]);
        let to_turn = |arguments: [Operand; 2]| Edge {
            target: turn,
            arguments: arguments.into(),
        };
        self.end(hub, Terminator::Jump(to_turn([waiting, Operand::FALSE])));

        let [left, was_complete] = [0, 1].map(|index| Operand::Value(parameters[index]));
        let reversed = self.word(turn, Opcode::BitReverse, [left, NONE, NONE]);
        let first = self.word(turn, Opcode::LeadingZeros, [reversed, NONE, NONE]);
        let wanted = self.word(turn, Opcode::Shuffle, [mask, first, NONE]);
        let is_equal = self.compare(turn, Compare::Equal, mask, wanted);
        let is_alike = self.both(turn, waits, is_equal);
        let alike = self.word(turn, Opcode::Ballot, [is_alike, NONE, NONE]);
        let others = self.word(turn, Opcode::Xor, [present, alike, NONE]);
        let missing = self.word(turn, Opcode::And, [others, wanted, NONE]);
        let is_full = self.compare(turn, Compare::Equal, missing, NONE);
        let completes = self.both(turn, is_alike, is_full);
        let is_complete =
            self.predicate(turn, Opcode::PredicateOr, [was_complete, NONE, completes]);
        let left = self.word(turn, Opcode::Xor, [left, alike, NONE]);
        let has_more = self.compare(turn, Compare::NotEqual, left, NONE);
        self.end(
            turn,
            Terminator::Branch(has_more, [to_turn([left, is_complete]), Edge::to(end)]),
        );
        (end, is_complete)
    }
}
