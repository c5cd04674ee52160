//! `--trace` and `--memory-trace`.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use heddle_isa::abi::{LOCAL_WINDOW, SHARED_WINDOW, WARP_SIZE};
use heddle_isa::{Dim3, Kernel};
use heddle_sim::Event;

/// The first line of a trace of accesses.
pub const ACCESS_COLUMNS: &str = "cycle,block_x,block_y,block_z,thread,pc,kind,space,address,bytes";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Traced {
    /// A line for each warp instruction.
    Instructions,
    /// A row of CSV for each thread's load, store or atomic.
    Accesses,
}

/// Give it every event of a launch, from [`Pending::observe`](heddle_sim::Pending::observe).
pub struct TextTrace<W: Write> {
    traced: Traced,
    output: BufWriter<W>,
    /// Each instruction as assembly, and the bytes that it accesses.
    code: Vec<(String, u32)>,
    /// The block, and the number within it, of the warp in each slot.
    warps: HashMap<usize, (Dim3, u32)>,
    /// The first error stops the writing.
    status: io::Result<()>,
}

impl<W: Write> TextTrace<W> {
    pub fn new(traced: Traced, kernel: &Kernel, output: W) -> Self {
        let bytes = |pc| kernel.instruction(pc)?.opcode.access_bytes();
        Self {
            traced,
            output: BufWriter::new(output),
            code: (0..)
                .map_while(|pc| Some((kernel.disassemble(pc)?, bytes(pc).unwrap_or(0))))
                .collect(),
            warps: HashMap::new(),
            status: Ok(()),
        }
    }

    pub fn event(&mut self, cycle: u64, event: &Event) {
        if let Event::Launch {
            slot, block, warp, ..
        } = *event
        {
            self.warps.insert(slot, (block, warp));
        } else if self.status.is_ok() {
            self.status = self.write(cycle, event);
        }
    }

    fn write(&mut self, cycle: u64, event: &Event) -> io::Result<()> {
        let Some(&(Dim3 { x, y, z }, warp)) = self.warps.get(&event.slot()) else {
            return Ok(());
        };
        let code = |pc: u32| {
            self.code
                .get(pc as usize)
                .map_or(("?", 0), |it| (&it.0, it.1))
        };
        match (self.traced, *event) {
            (
                Traced::Instructions,
                Event::Issue {
                    pc,
                    active,
                    execute,
                    ..
                },
            ) => writeln!(
                self.output,
                "cycle={cycle:<6} block={x},{y},{z} warp={warp:<2} pc={pc:<4} \
                 active={active:08x} execute={execute:08x}  {}",
                code(pc).0
            ),
            // An atomic shows twice, and a wide access once for each word.
            (
                Traced::Accesses,
                Event::Access {
                    pc,
                    store,
                    atomic,
                    part: 0,
                    mask,
                    addresses,
                    ..
                },
            ) if !(atomic && store) => {
                let kind = if atomic {
                    "atomic"
                } else if store {
                    "store"
                } else {
                    "load"
                };
                for (lane, address) in (0..)
                    .zip(addresses)
                    .filter(|(lane, _)| mask >> lane & 1 == 1)
                {
                    let (space, address) = match address {
                        SHARED_WINDOW.. => ("shared", address - SHARED_WINDOW),
                        LOCAL_WINDOW.. => ("local", address - LOCAL_WINDOW),
                        _ => ("global", address),
                    };
                    let (thread, bytes) = (warp * WARP_SIZE + lane, code(pc).1);
                    writeln!(
                        self.output,
                        "{cycle},{x},{y},{z},{thread},{pc},{kind},{space},{address},{bytes}"
                    )?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Flushes the output, and says whether every line was written.
    pub fn finish(mut self) -> io::Result<()> {
        self.status.and(self.output.flush())
    }
}
