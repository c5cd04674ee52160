//! One launch as every backend sees it, and the wording of its faults.

mod addresses;
#[cfg(test)]
pub(crate) mod testing;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use heddle_isa::abi::WARP_SIZE;
use heddle_isa::{Config, Dim3, Instruction, Kernel, Launch, Occupancy, Opcode, Role};

use crate::memory::Allocator;
use crate::sanitizer::Blanks;
use crate::{Cause, Fault, Site};

/// Which warp of the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WarpId {
    pub block: Dim3,
    pub warp: u32,
}

impl fmt::Display for WarpId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "warp {} of block {}", self.warp, self.block)
    }
}

/// Everything about a launch that stays the same while it runs.
pub struct Job<'a> {
    pub config: &'a Config,
    pub allocator: &'a Allocator,
    pub kernel: &'a Kernel,
    /// The kernel's words, decoded. `None` is an illegal one, or one that the core lacks.
    pub code: Arc<[Option<Instruction>]>,
    pub code_address: u32,
    /// The device memory behind every warp's local memory.
    pub local_area: Range<u32>,
    /// Where `printf` and `assert` write. It is empty if the kernel has neither.
    pub log: Range<u32>,
    pub launch: Launch,
    pub occupancy: Occupancy,
    pub constants: Vec<u32>,
    /// Only for the sanitizer.
    pub blanks: Option<&'a Mutex<Blanks>>,
}

impl Job<'_> {
    #[inline]
    pub fn instruction(&self, pc: u32) -> Option<&Instruction> {
        self.code.get(pc as usize)?.as_ref()
    }

    /// How many warp slots all of the device's cores have. Each core's follow the last one's.
    pub fn slots(&self) -> usize {
        (self.config.cores() * self.config.warps()) as usize
    }

    /// The slots of the core that has `slot`.
    #[inline]
    pub fn slots_beside(&self, slot: usize) -> Range<usize> {
        let warps = self.config.warps() as usize;
        let first = if slot < warps { 0 } else { slot - slot % warps };
        first..first + warps
    }

    /// The first slot of the block that has `slot`.
    pub fn place(&self, slot: usize) -> usize {
        slot - slot % self.config.warps() as usize % self.occupancy.warps_per_block as usize
    }

    /// How many blocks can be resident at once.
    pub fn resident_blocks(&self) -> u32 {
        self.occupancy.blocks * self.config.cores()
    }

    /// Whether threads arrive at a barrier when those of `execute` run the instruction at `pc`.
    pub fn arrives(&self, pc: u32, execute: u32) -> bool {
        let opcode = self.instruction(pc).map(|it| it.opcode);
        execute != 0 && matches!(opcode, Some(Opcode::Barrier | Opcode::BarrierCount))
    }

    /// The size of the access at `pc`. Broken hardware may report one where there is none.
    pub fn access_bytes(&self, pc: u32) -> u32 {
        let instruction = self.instruction(pc);
        (instruction.and_then(|it| it.opcode.access_bytes())).unwrap_or(1)
    }

    /// The warp that starts `index`th, if the grid has that many.
    pub fn warp(&self, index: u64) -> Option<WarpId> {
        let per_block = u64::from(self.occupancy.warps_per_block);
        (index / per_block < self.launch.grid.count()).then(|| WarpId {
            block: position(index / per_block, self.launch.grid),
            warp: (index % per_block) as u32,
        })
    }

    /// The threads that a warp starts with. The last warp of a block may be partial.
    pub fn threads(&self, id: WarpId) -> u32 {
        let left = self.launch.block.count() as u32 - id.warp * WARP_SIZE;
        u32::MAX >> WARP_SIZE.saturating_sub(left)
    }

    pub fn site(&self, id: WarpId, pc: u32, lanes: u32) -> Site {
        let outside = || "(past the end of the kernel)".to_owned();
        Site {
            block: id.block,
            warp: id.warp,
            lanes,
            pc,
            instruction: self.kernel.disassemble(pc).unwrap_or_else(outside),
            location: self.kernel.location(pc),
            source: (self.kernel.source_lines(pc).next()).map(|(file, line)| (file.into(), line)),
        }
    }

    /// A fault that needs no more than its cause to explain it.
    pub fn fault(&self, cause: Cause, site: Site) -> Box<Fault> {
        let role = self.kernel.intent(site.pc).role;
        let detail = match cause {
            Cause::IllegalInstruction => match self.kernel.instruction(site.pc) {
                Some(Instruction { opcode, .. }) => {
                    let setting = self.config.setting_needed_for(opcode).unwrap_or_default();
                    format!("`{}` needs `{setting}`", opcode.mnemonic())
                }
                None => "the word encodes no instruction".to_owned(),
            },
            Cause::Deadlock => "every thread of a warp waits for others of the same warp\n\
                 Each thread in the mask of a `__syncwarp`, a shuffle or a vote must come to one with \
                 the same mask, or exit."
                .to_owned(),
            Cause::Trap if role == Role::AddressCheck => "the pointer leads far outside device memory; an \
                 unsigned index may have wrapped below zero, or the pointer may be the host's"
                .to_owned(),
            Cause::Trap if role == Role::MaskCheck => {
                "these threads run a shuffle, a vote or a `__syncwarp` whose mask leaves them out".to_owned()
            }
            Cause::Trap => "the kernel stopped itself".to_owned(),
            Cause::StackOverflow => format!(
                "the branch needs more entries than the stack's {}; raise `stack_depth`",
                self.config.stack_depth()
            ),
            _ => "the access was refused".to_owned(),
        };
        Fault::new(cause, detail, Some(site))
    }
}

/// The `index`th position within `size`, counting x fastest.
pub fn position(index: u64, size: Dim3) -> Dim3 {
    let (x, y) = (u64::from(size.x), u64::from(size.y));
    let (row, plane) = (index / x, index / x / y);
    Dim3::new((index % x) as u32, (row % y) as u32, plane as u32)
}
