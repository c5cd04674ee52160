//! Random values of the core's structs.
//!
//! A struct that is not `valid` gets noise in its other fields, which a block must ignore.

use super::*;

/// The warp of an event, if it is valid.
pub fn warp_of(event: WarpEvent) -> Option<usize> {
    event.valid.then(|| event.warp.index())
}

/// The warp and the PC, if they are valid.
pub fn place_of(place: WarpPc) -> Option<(usize, u32)> {
    place.valid.then(|| (place.warp.index(), place.pc.to_u32()))
}

/// What a completion announces, if it is valid.
pub fn completed(completion: Completion) -> Option<Destination> {
    completion.valid.then_some(completion.destination)
}

pub fn coordinates([x, y, z]: [u32; 3]) -> Coordinates {
    Coordinates {
        x: x.to_bits(),
        y: y.to_bits(),
        z: z.to_bits(),
    }
}

/// Item `index` of a grid or block of this size, in which x counts fastest.
pub fn position(index: u32, [x, y, _]: [u32; 3]) -> [u32; 3] {
    [index % x, index / x % y, index / (x * y)]
}

/// The first thread of each beat that an operation has.
pub fn first_threads(operation: &Operation, config: &Config) -> Vec<u32> {
    let skips = config.skips_empty_beats() || operation.destination.spread.any();
    let is_busy =
        |first: &u32| operation.execute_mask.to_u64() >> first & ones(config.lanes()) != 0;
    let all = (0..32).step_by(config.lanes() as usize);
    all.filter(|first| !skips || is_busy(first)).collect()
}

/// The beats in which an operation passes through the lanes.
pub fn beats_of(operation: Operation, config: &Config) -> impl Iterator<Item = Beat> + use<> {
    let (lanes, firsts) = (config.lanes(), first_threads(&operation, config));
    let last = firsts.last().copied();
    firsts.into_iter().map(move |first| Beat {
        operation,
        first_thread: first.to_bits(),
        lanes: bits(operation.execute_mask.to_u64() >> first & ones(lanes)),
        last: Some(first) == last,
    })
}

impl Random {
    pub fn event(&mut self, warp: Option<usize>) -> WarpEvent {
        WarpEvent {
            valid: warp.is_some(),
            warp: warp.map_or(self.bits(), ToBits::to_bits),
        }
    }

    /// One instruction of the warp, if there is one, or two.
    pub fn warp_count(&mut self, warp: Option<usize>, is_pair: bool) -> WarpCount {
        let WarpEvent { valid, warp } = self.event(warp);
        let count = bits(u64::from(valid) << u8::from(is_pair));
        WarpCount { warp, count }
    }

    pub fn warp_pc(&mut self, place: Option<(usize, u32)>) -> WarpPc {
        let WarpEvent { valid, warp } = self.event(place.map(|(warp, _)| warp));
        let pc = place.map_or(self.bits(), |(_, pc)| pc.to_bits());
        WarpPc { valid, warp, pc }
    }

    pub fn completion(&mut self, destination: Option<Destination>) -> Completion {
        Completion {
            valid: destination.is_some(),
            destination: destination.unwrap_or(self.destination(4)),
        }
    }

    pub fn coordinates(&mut self) -> Coordinates {
        Coordinates {
            x: self.bits(),
            y: self.bits(),
            z: self.bits(),
        }
    }

    pub fn context(&mut self) -> WarpContext {
        WarpContext {
            block: self.coordinates(),
            warp_in_block: self.bits(),
            register_base: self.bits(),
            shared_base: self.bits(),
        }
    }

    pub fn launch(&mut self, warp: Option<usize>) -> WarpLaunch {
        let WarpEvent { valid, warp } = self.event(warp);
        WarpLaunch {
            valid,
            warp,
            context: self.context(),
            threads: self.some_of(u32::MAX).to_bits(),
        }
    }

    pub fn location(&mut self) -> Location {
        Location {
            bank: self.bits(),
            group: self.bits(),
        }
    }

    /// A register below `count`, or sometimes `rz`.
    pub fn register(&mut self, count: u32) -> RegisterId {
        bits(if self.chance(25) {
            RZ
        } else {
            self.below(count).into()
        })
    }

    pub fn destination(&mut self, warps: u32) -> Destination {
        Destination {
            warp: self.below(warps).to_bits(),
            register: self.register(RZ as u32),
            span: Span::default(),
            predicate: if self.chance(40) {
                bits(PT)
            } else {
                self.bits()
            },
            entry: self.bits(),
            spread: bits(0),
            location: self.location(),
        }
    }

    pub fn modifiers(&mut self) -> Modifiers {
        Modifiers {
            signed: self.chance(50),
            compare: self.bits(),
            combine_or: self.chance(50),
            shift: self.bits(),
            special: self.pick(&SPECIALS),
            rounding: self.pick(&ROUNDINGS),
            flush: self.chance(50),
            saturate: self.chance(50),
            negate_a: self.chance(50),
            negate_c: self.chance(50),
            unordered: self.chance(50),
            constant: self.chance(50),
            weak: self.chance(50),
            atomic: self.pick(&ATOMICS),
            ..Modifiers::default()
        }
    }

    pub fn operation(&mut self, actions: &[Action], config: &Config) -> Operation {
        Operation {
            action: self.pick(actions),
            pipe: Pipe::Integer,
            part: Part::default(),
            modifiers: self.modifiers(),
            destination: self.destination(config.warps()),
            affine: AffineSources::default(),
            execute_mask: self.some_of(u32::MAX).to_bits(),
            predicate: self.bits(),
            warp_in_block: self.below(config.warps().min(32)).to_bits(),
            pc: self.bits(),
        }
    }
}
