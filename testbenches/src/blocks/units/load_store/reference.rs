//! What each stage should make of an access.

use heddle_hw::units::load_store::{Access, ColumnWord, LaneAccess, Permits, Relations};
use heddle_isa::abi::{GUARD_PAGE_BYTES, LINE_BYTES, LOCAL_WINDOW, SHARED_GRANULE, SHARED_WINDOW};

use super::stimulus::{Instruction, LOCAL_ADDRESS, LOCAL_BYTES, SHARED_BYTES, Thread, shared_base};
use crate::blocks::support::*;

pub fn bytes_in(size: AccessSize) -> u32 {
    match size {
        AccessSize::Byte => 1,
        AccessSize::Half => 2,
        AccessSize::Word => 4,
    }
}

pub fn size_of(action: Action) -> AccessSize {
    use Action::*;
    match action {
        LoadU8 | LoadS8 | Store8 => AccessSize::Byte,
        LoadU16 | LoadS16 | Store16 | CompareAndSwap16 => AccessSize::Half,
        _ => AccessSize::Word,
    }
}

pub fn kind_of(action: Action) -> AccessKind {
    use Action::*;
    match action {
        Store8 | Store16 | Store32 | Stage => AccessKind::Store,
        Atomic | CompareAndSwap16 => AccessKind::Atomic,
        Fence => AccessKind::Fence,
        _ => AccessKind::Load,
    }
}

/// A narrow value, repeated to fill the word.
pub fn repeated(value: u32, size: AccessSize) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|byte| {
        value.to_le_bytes()[byte % bytes_in(size) as usize]
    }))
}

pub fn columns_of(config: &Config) -> u32 {
    config.access_threads().max(4)
}

/// An address that is in no space goes by the same two bits as those that are.
fn space_of(address: u32) -> Space {
    match address & (1 << 31 | 1 << 18) | 0x7ff8_0000 {
        SHARED_WINDOW => Space::Shared,
        LOCAL_WINDOW => Space::Local,
        _ => Space::Global,
    }
}

/// Device memory, and above it at [`SHARED_WINDOW`] all of shared memory, which starts as zeros.
pub fn fresh_memory() -> Memory {
    let mut memory = Memory::default();
    memory.write(SHARED_WINDOW, &[0; 4096]);
    memory
}

/// The bytes that one request can reach.
fn reach(space: Space, config: &Config) -> u32 {
    match space {
        Space::Shared => 4 * columns_of(config),
        _ => LINE_BYTES.min(4 * columns_of(config)),
    }
}

/// An [`Access`] and the row beside it: a whole beat, or one pass of a group.
#[derive(Clone, Debug)]
pub struct Lanes {
    pub access: Access,
    pub row: Vec<LaneAccess>,
    threads: Vec<Thread>,
}

impl Lanes {
    /// `None` for a beat that goes no further than the address stage.
    pub fn of(instruction: &Instruction, beat: &Beat, config: &Config) -> Option<Self> {
        let Operation {
            action,
            part,
            modifiers,
            destination,
            pc,
            execute_mask,
            ..
        } = instruction.operation;
        let (kind, size, span) = (kind_of(action), size_of(action), modifiers.span);
        let shuffle = matches!(action, Action::Stage | Action::Shuffle);
        let (first, lanes) = (beat.first_thread.index(), config.lanes() as usize);
        let threads = instruction.threads[first..first + lanes].to_vec();
        let bad = |test: &dyn Fn(u32) -> bool| {
            bits(set_of(
                members(beat.lanes).filter(|&it| test(threads[it].address)),
            ))
        };
        let has_local = kind != AccessKind::Atomic || span == 0;
        let ranges = [
            GUARD_PAGE_BYTES..config.memory_bytes(),
            LOCAL_WINDOW..LOCAL_WINDOW + LOCAL_BYTES * u32::from(has_local),
            SHARED_WINDOW..SHARED_WINDOW + SHARED_BYTES,
        ];
        let is_inside = |address| {
            ranges
                .iter()
                .any(|it| it.contains(&(address | (4 * span.to_u32()))))
        };
        let access = Access {
            destination,
            pc,
            kind,
            size,
            span,
            signed: matches!(action, Action::LoadS8 | Action::LoadS16),
            operation: if kind == AccessKind::Atomic {
                modifiers.atomic
            } else {
                AtomicOperation::Exchange
            },
            constant: modifiers.constant,
            weak: modifiers.weak,
            shuffle,
            shared_base: match shuffle {
                true => (config.shared_bytes() / SHARED_GRANULE).to_bits(),
                false => shared_base(destination.warp).to_bits(),
            },
            buffer: instruction.buffer.to_bits(),
            first_thread: beat.first_thread,
            lanes: beat.lanes,
            last: !part.more && members(execute_mask).last()? < first + lanes,
            misaligned: bad(&|address| {
                !address.is_multiple_of(bytes_in(size) * (span.to_u32() + 1))
            }),
            out_of_range: bad(&|address| kind != AccessKind::Fence && !is_inside(address)),
            ..Access::default()
        };
        let lane = |(thread, &Thread { address, .. }): (u32, &Thread)| {
            let space = space_of(address);
            let place = if space == Space::Local {
                4 * thread + address % 4
            } else {
                address
            };
            LaneAccess {
                address: address.to_bits(),
                space,
                offset: (place % reach(space, config)).to_bits(),
            }
        };
        let row = (first as u32..).zip(&threads).map(lane).collect();
        (beat.lanes != 0 && (access.last || kind != AccessKind::Fence)).then_some(Self {
            access,
            row,
            threads,
        })
    }

    /// Checks what a block shows on its outputs.
    pub fn check(&self, access: Access, row: &[Signal<Out, LaneAccess>]) -> Result<()> {
        let (seen, expected) = (
            (access, Vec::from_iter(row.iter().map(|it| it.val()))),
            (self.access, self.row.clone()),
        );
        ensure!(
            seen == expected,
            "the access is {} but should be {}",
            show(&seen),
            show(&expected)
        );
        Ok(())
    }

    pub fn drive(&self, inputs: &mut [Signal<In, LaneAccess>]) {
        for (input, &lane) in inputs.iter_mut().zip(&self.row) {
            input.next = lane;
        }
    }

    pub fn active(&self) -> impl Iterator<Item = usize> + use<> {
        members(self.access.lanes)
    }

    pub fn leader_address(&self) -> Word {
        self.row[self.access.leader.index()].address
    }

    pub fn is_shared(&self) -> bool {
        self.access.space == Space::Shared
    }

    fn writes(&self) -> bool {
        matches!(self.access.kind, AccessKind::Store | AccessKind::Atomic)
    }

    pub fn is_permitted(&self, permits: Permits) -> bool {
        let is_plain =
            self.access.kind == AccessKind::Store && self.access.size == AccessSize::Word;
        match (self.is_shared(), self.writes()) {
            _ if self.access.expects => true,
            (true, true) if !is_plain => permits.shared_modification,
            (true, _) => permits.shared,
            (false, true) => permits.write,
            (false, false) => permits.read,
        }
    }

    /// Where one of a lane's words is in [`fresh_memory`].
    pub fn place(&self, lane: usize, part: u32, config: &Config) -> u32 {
        let (address, access) = (self.row[lane].address.to_u32() + 4 * part, self.access);
        match self.row[lane].space {
            Space::Global => address,
            Space::Shared => address + access.shared_base.to_u32() * SHARED_GRANULE,
            Space::Local => {
                let run = (address - LOCAL_WINDOW) / 4 * config.warps().next_power_of_two();
                let thread = access.first_thread.to_u32() + lane as u32;
                LOCAL_ADDRESS
                    + ((run + access.destination.warp.to_u32()) * 32 + thread) * 4
                    + address % 4
            }
        }
    }

    /// Lanes in different sections have too many words between them for the columns.
    fn section(&self, lane: usize, config: &Config) -> u32 {
        lane as u32 * (self.access.span.to_u32() + 1) / columns_of(config)
    }

    /// How an active lane stands to the active lanes below it.
    pub fn relations(&self, lane: usize, config: &Config) -> Relations {
        let (space, word) = (self.row[lane].space, |lane| self.place(lane, 0, config) / 4);
        let unit = if space == Space::Shared {
            1
        } else {
            reach(space, config) / 4
        };
        let is_apart = |other| {
            SERIAL_ATOMICS.contains(&self.access.operation)
                || (space != Space::Local
                    && self.section(other, config) != self.section(lane, config))
        };
        let shares_space = |other: usize| self.row[other].space == space;
        let has_own_bank = |other| {
            space == Space::Shared
                && shares_space(other)
                && word(other).abs_diff(word(lane)) % columns_of(config) != 0
        };
        let below = |test: &dyn Fn(usize) -> bool| {
            bits(set_of(self.active().filter(|&it| it < lane && test(it))))
        };
        Relations {
            rivals: below(&|it| is_apart(it) || !has_own_bank(it)),
            partners: below(&|it| {
                !is_apart(it) && shares_space(it) && word(it) / unit == word(lane) / unit
            }),
            twins: below(&|it| self.access.kind == AccessKind::Atomic && word(it) == word(lane)),
        }
    }

    /// Every pass of each of a beat's groups.
    pub fn groups(&self, config: &Config) -> Vec<Self> {
        let (mut passes, mut left) = (Vec::<Self>::new(), self.access.lanes.to_u64());
        while let Some(leader) = members(left).next() {
            let meets = |lanes: LaneMask, others: u64| lanes.to_u64() & others != 0;
            let winners =
                set_of(members(left).filter(|&it| !meets(self.relations(it, config).rivals, left)));
            let joins = |&lane: &usize| {
                let Relations {
                    partners, twins, ..
                } = self.relations(lane, config);
                meets(partners, winners) && !meets(twins, left)
            };
            let mut group = self.clone();
            group.access.lanes = bits(winners | set_of(members(left).filter(joins)));
            left ^= group.access.lanes.to_u64();
            (group.access.space, group.access.leader) = (self.row[leader].space, leader.to_bits());
            let earlier = passes
                .last()
                .map(|it| self.section(it.access.leader.index(), config));
            group.access.replay = earlier == Some(self.section(leader, config));
            group.access.last = false;
            let is_swap = self.access.operation == AtomicOperation::CompareAndSwap;
            let last = self.access.span.to_u32() * u32::from(group.access.space == Space::Local);
            for (expects, part) in is_swap
                .then_some((true, 0))
                .into_iter()
                .chain((0..=last).map(|it| (false, it)))
            {
                (group.access.expects, group.access.part) = (expects, part.to_bits());
                passes.push(group.clone());
            }
        }
        if let Some(pass) = passes.last_mut() {
            (pass.access.ends_beat, pass.access.last) = (true, self.access.last);
        }
        passes
    }

    /// By column: the words of a pass.
    pub fn columns(&self, config: &Config) -> BTreeMap<usize, ColumnWord> {
        let (access, columns, mut found) = (self.access, columns_of(config), BTreeMap::new());
        let is_local = access.space == Space::Local;
        let parts = if is_local {
            access.part.to_u32()..=access.part.to_u32()
        } else {
            0..=access.span.to_u32()
        };
        for (lane, part) in self
            .active()
            .flat_map(|lane| parts.clone().map(move |part| (lane, part)))
        {
            let is_turned = !is_local || access.kind == AccessKind::Store;
            let turn = 4 * part / (access.span.to_u32() + 1) * u32::from(is_turned);
            let word = ColumnWord {
                valid: true,
                lane: lane.to_bits(),
                part: part.to_bits(),
                turn: turn.to_bits(),
                offset: (self.place(lane, part, config) % reach(access.space, config)).to_bits(),
            };
            found.insert(
                ((lane as u32 + turn * columns / 4) % columns) as usize,
                word,
            );
        }
        found
    }

    /// Without the rows and the operands that go beside it. Shared memory has no line.
    pub fn request(&self, config: &Config) -> L1Request {
        let Access {
            kind,
            space,
            constant,
            weak,
            operation,
            span,
            leader,
            part,
            ..
        } = self.access;
        let place =
            self.place(leader.index(), part.to_u32(), config) * u32::from(!self.is_shared());
        L1Request {
            valid: !self.access.expects,
            kind,
            space,
            line: (place / LINE_BYTES).to_bits(),
            upper_half: place % LINE_BYTES >= 16,
            constant,
            weak,
            operation,
            span: if space == Space::Local {
                Span::default()
            } else {
                span
            },
        }
    }

    /// The offsets of the columns that it does not use are zero.
    pub fn reply(&self, config: &Config) -> Reply {
        let Access {
            mut destination,
            size,
            signed,
            first_thread,
            lanes,
            ends_beat,
            last,
            part,
            ..
        } = self.access;
        destination.location.bank = destination.location.bank + part;
        destination.register = match self.access.kind {
            AccessKind::Store => bits(RZ),
            _ => bits(RZ.min(destination.register.to_u64() + part.to_u64())),
        };
        let (words, span, mut offsets) = (
            self.columns(config),
            self.request(config).span,
            Bits::default(),
        );
        words
            .iter()
            .for_each(|(column, it)| offsets.set_bits::<7>(7 * column, it.offset));
        let section = self.section(self.access.leader.index(), config) * u32::from(span != 0);
        let quarter = (4 * section / (span.to_u32() + 1)).to_bits();
        let columns = bits(set_of(words.into_keys()));
        Reply {
            destination,
            size,
            signed,
            span,
            first_thread,
            lanes,
            columns,
            quarter,
            offsets,
            ends_beat,
            last,
        }
    }

    /// The row that a pass finds, with the words that it does not want left as zeros.
    pub fn found(&self, memory: &Memory, config: &Config) -> Vec<u32> {
        let mut row = vec![0; columns_of(config) as usize];
        for word in self.columns(config).into_values() {
            let place = self.place(word.lane.index(), word.part.to_u32(), config);
            row[word.offset.index() / 4] = memory.words(place & !3, 1)[0];
        }
        row
    }

    /// Carries out a beat or a pass, a lane at a time. Gives each lane's results, by lane and word.
    pub fn apply(&self, memory: &mut Memory, config: &Config) -> BTreeMap<(usize, u32), u32> {
        let (access, mut results) = (self.access, BTreeMap::new());
        let (bytes, unused) = (bytes_in(access.size), 32 - 8 * bytes_in(access.size));
        for lane in self.active() {
            let parts = match access.space {
                Space::Local => access.part.to_u32()..=access.part.to_u32(),
                _ => 0..=access.span.to_u32(),
            };
            let (thread, place) = (self.threads[lane], |part| self.place(lane, part, config));
            let number = |word: &dyn Fn(u32) -> u32| {
                number_of(parts.clone().map(|it| word(it) << unused >> unused))
            };
            let old = number(&|part| memory.words(place(part), 1)[0]);
            let words = [
                old,
                number(&|it| thread.data[it as usize]),
                number(&|it| thread.expected[it as usize]),
            ];
            let bits = 8 * bytes * parts.clone().count() as u32;
            let new = atomic_result(
                access.operation,
                words,
                bits,
                self.row[lane].space != Space::Shared,
            );
            for (index, part) in parts.clone().enumerate() {
                let value = (old >> (32 * index)) as u32;
                let extended = ((value << unused) as i32 >> unused) as u32;
                results.insert((lane, part), if access.signed { extended } else { value });
                if self.writes() {
                    memory.write(
                        place(part),
                        &new.to_le_bytes()[4 * index..][..bytes as usize],
                    );
                }
            }
        }
        results
    }

    pub fn trace(&self) -> AccessTrace {
        let Access {
            destination,
            pc,
            kind,
            space,
            replay,
            first_thread,
            lanes,
            ..
        } = self.access;
        let valid = !(self.access.shuffle || self.access.expects || kind == AccessKind::Fence);
        AccessTrace {
            valid,
            spread: bits(0),
            warp: destination.warp,
            pc,
            kind,
            space,
            replay,
            first_thread,
            lanes,
        }
    }

    pub fn fault(&self) -> Option<Fault> {
        let Access {
            misaligned,
            out_of_range,
            destination,
            first_thread,
            pc,
            ..
        } = self.access;
        let (cause, lanes) = match misaligned.any() {
            true => (FaultCause::Misaligned, misaligned),
            false => (FaultCause::OutOfRange, out_of_range),
        };
        Some(Fault {
            cause,
            warp: destination.warp,
            pc,
            threads: lanes << first_thread,
            address: self.row[members(lanes).next()?].address,
        })
    }
}
