//! Checks that the bytes which reach the DRAM are the ones that the model stored.
//!
//! A store reaches the DRAM some time after it is served, so the two memories differ for a while.
//! Every word that either side changes is listed until they agree on it. What is still listed and
//! different at the end is a mismatch, and the list says which store to blame.
//!
//! The two memories share every page on which they agree, so the model's takes little room.

use std::ops::Range;

use heddle_isa::abi::LINE_BYTES;
use rustc_hash::FxHashMap;

use super::place::Place;
use crate::Error;
use crate::error::mismatch;
use heddle_model::job::{Job, WarpId};
use heddle_model::lanes;
use heddle_model::memory::Memory;
use heddle_model::{Access, Cells, GlobalMemory, Kind, LineCopy, Warp};

/// How many lines reach the DRAM between two searches for pages to share.
const SHARING_PERIOD: u64 = 4096;

#[derive(Clone, Copy)]
struct Store {
    /// Where its launch's code is, which tells that launch from others.
    launch: u32,
    id: WarpId,
    pc: u32,
    lane: usize,
}

#[derive(Clone, Copy, Default)]
struct Unsettled {
    /// When either side last changed the word.
    cycle: u64,
    store: Option<Store>,
}

pub(crate) struct MemoryCheck<'a> {
    model: GlobalMemory<'a>,
    /// By the address of the word.
    unsettled: FxHashMap<u32, Unsettled>,
    port_writes: u64,
}

impl<'a> MemoryCheck<'a> {
    pub fn new(memory: &'a mut Memory) -> Self {
        Self {
            model: GlobalMemory::new(memory),
            unsettled: FxHashMap::default(),
            port_writes: 0,
        }
    }

    /// Lets the model carry out [`Access::serve`].
    #[inline]
    pub(super) fn serve(
        &mut self,
        (job, cycle): (&Job, u64),
        warp: &mut Warp,
        access: &Access,
        mask: u32,
    ) -> Cells {
        if access.kind != Kind::Load {
            for lane in lanes::each(mask & access.spaces.global) {
                let store = Some(Store {
                    launch: job.code_address,
                    id: warp.id,
                    pc: access.pc,
                    lane,
                });
                for part in 0..access.opcode.span() {
                    let word = access.address(part, lane) & !3;
                    (self.unsettled).insert(word, Unsettled { cycle, store });
                }
            }
        }
        access.serve(mask, warp, &mut self.model)
    }

    pub(super) fn model(&self) -> &GlobalMemory<'a> {
        &self.model
    }

    pub(super) fn copy_line(&self, line: u32) -> LineCopy {
        self.model.copy_line(line * LINE_BYTES)
    }

    /// Makes a write or a copy of the host's in the model's memory, as `make` does in the DRAM.
    pub fn host_write(&mut self, range: Range<u32>, make: impl FnOnce(&mut Memory)) {
        make(self.model.bytes);
        self.model.make_known(range);
    }

    /// The memory port has written the bytes `enabled` of this line of `dram`, which is not behind local
    /// memory. The model keeps that by itself, and checks it when it is loaded.
    pub fn port_write(&mut self, cycle: u64, line: u32, enabled: u32, dram: &Memory) {
        for offset in (0..LINE_BYTES).step_by(4) {
            let address = line + offset;
            if enabled >> offset & 0xf == 0 {
                continue;
            } else if self.agree(address, dram) {
                self.unsettled.remove(&address);
            } else {
                self.unsettled.entry(address).or_default().cycle = cycle;
            }
        }
        self.port_writes += 1;
        if self.port_writes.is_multiple_of(SHARING_PERIOD) {
            self.model.bytes.share_equal_pages(dram);
        }
    }

    /// Checks the words that a launch has stored. If it is the last to end, it answers for any others too.
    pub fn finish(&self, job: &Job, is_last: bool, dram: &Memory) -> Result<(), Error> {
        let wrong = (self.unsettled.iter())
            .filter(|(_, word)| {
                word.store
                    .map_or(is_last, |it| it.launch == job.code_address)
            })
            .filter(|&(&address, _)| !self.agree(address, dram))
            .min_by_key(|&(&address, word)| (word.cycle, address));
        let Some((&address, &Unsettled { cycle, store })) = wrong else {
            return Ok(());
        };
        let (rtl, model) = (dram.word(address), self.model.bytes.word(address));
        let what = format!("the word of memory at {address:#x}");
        Err(match store {
            Some(Store { id, pc, lane, .. }) => {
                Place::new(job, id, pc, cycle).differ_in_words(what, 1 << lane, rtl, model)
            }
            None => mismatch(
                cycle,
                what,
                format!("{rtl:#010x}"),
                format!("{model:#010x}"),
            ),
        })
    }

    fn agree(&self, address: u32, dram: &Memory) -> bool {
        let different = dram.word(address) ^ self.model.bytes.word(address);
        different == 0 || different & !self.model.unknown_bits(address) == 0
    }
}
