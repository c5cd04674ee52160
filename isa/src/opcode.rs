//! The instruction table. The encoder, both decoders, the assembler and the manual's page are all
//! driven by it.

use crate::encoding::{FLOAT_B_SHIFT, NARROW_B};

/// The part of the core that executes an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// Finished by the issue stage and the SIMT stack.
    Control,
    Integer,
    /// The load/store unit, which also has shared memory, atomics and shuffles.
    Memory,
    Float,
    /// The special-function unit.
    Special,
    /// These four are optional: see [`Config::has`](crate::Config::has).
    Double,
    Half,
    Tensor,
    Texture,
}

impl Unit {
    pub const OPTIONAL: [Self; 4] = [Self::Double, Self::Half, Self::Tensor, Self::Texture];

    pub fn is_optional(self) -> bool {
        Self::OPTIONAL.contains(&self)
    }
}

/// One operand or modifier of an instruction: a field of [`Instruction`](crate::Instruction), its
/// place in the word and its form in assembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Slot {
    Dest,
    A,
    /// `b`, with room for a 32-bit immediate.
    WideB,
    /// `b`, with room for a signed 20-bit immediate.
    NarrowB,
    C,
    /// `[a + b]`, where `b` is narrow.
    Address,
    PredicateDest,
    PredicateA,
    PredicateB,
    Shift,
    Special,
    /// The branch target and the reconvergence PC.
    Target,
    /// A suffix of the mnemonic.
    Compare,
    /// A suffix of the mnemonic: `.u32` or `.s32`.
    Signed,
    /// A suffix of the mnemonic.
    Combine,
    /// `b`, with room for the top 20 bits of a float.
    FloatB,
    /// `[a]`: an address with no offset.
    Base,
    /// A minus sign before `a`.
    NegateA,
    /// A minus sign before `c`.
    NegateC,
    /// A suffix of the mnemonic, which may be left out for `.rn`.
    Rounding,
    /// An optional suffix of the mnemonic: `.ftz`.
    Flush,
    /// An optional suffix of the mnemonic: `.sat`.
    Saturate,
    /// An optional suffix of the mnemonic: `.nan`.
    Unordered,
    /// A suffix of the mnemonic.
    Atomic,
    /// An optional suffix of the mnemonic: `.const`.
    Constant,
    /// An optional suffix of the mnemonic: `.weak`.
    Weak,
    /// A suffix of the mnemonic, which may be left out for `.idx`.
    ShuffleMode,
    /// The number of a convergence barrier.
    Barrier,
    /// `b`, which can only be a register.
    RegisterB,
    /// An optional suffix of the mnemonic: `.bf16`.
    Brain,
    /// A suffix of the mnemonic: the types in a matrix product.
    Factors,
    /// A suffix of the mnemonic: a texture's number of dimensions.
    Shape,
    /// An optional suffix of the mnemonic: `.int`.
    Integral,
    /// A suffix of the mnemonic, which is left out for a plain branch.
    Link,
}

/// How many registers in a row each operand of an opcode stands for: 1, 2 or 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spans {
    pub dest: u8,
    /// Those of `a`, `b` and `c`.
    pub sources: [u8; 3],
}

impl Spans {
    pub fn widest(self) -> u8 {
        self.sources.into_iter().fold(self.dest, u8::max)
    }
}

macro_rules! opcodes {
    ($d:tt $($code:literal $name:ident $mnemonic:literal $unit:ident [$($slot:ident)*] $meaning:literal;)+) => {
        /// An operation. Each variant's text defines its result to the bit.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode {
            $(#[doc = $meaning] $name = $code),+
        }

        /// Calls a macro with the name of every [`Opcode`], so that another crate can have a
        /// type of its own with the same variants.
        #[macro_export]
        macro_rules! with_opcode_names {
            ($d callback:ident) => {
                $d callback! { $($name)+ }
            };
        }

        impl Opcode {
            /// Every opcode, in the order of its encoding.
            pub const ALL: &'static [Self] = &[$(Self::$name),+];

            /// The opcode with this number, if one is assigned.
            pub fn from_code(code: u64) -> Option<Self> {
                match code {
                    $($code => Some(Self::$name),)+
                    _ => None,
                }
            }

            /// The name in assembly, before any suffix.
            pub fn mnemonic(self) -> &'static str {
                match self {
                    $(Self::$name => $mnemonic),+
                }
            }

            #[inline]
            pub fn unit(self) -> Unit {
                match self {
                    $(Self::$name => Unit::$unit),+
                }
            }

            /// The suffixes and then the operands, in the order in which assembly writes them.
            pub fn slots(self) -> &'static [Slot] {
                match self {
                    $(Self::$name => &[$(Slot::$slot),*]),+
                }
            }

            pub(crate) fn meaning(self) -> &'static str {
                match self {
                    $(Self::$name => $meaning),+
                }
            }
        }
    };
}

// The `$` lets the macro define another.
opcodes! { $
    0x01 Nop "nop" Control [] "Does nothing.";
    0x02 Branch "bra" Control [Link Target]
        "Threads whose guard holds go to the target. LINK only guides the search for reconvergence PCs.";
    0x03 Exit "exit" Control [] "Threads whose guard holds end.";
    0x04 Trap "trap" Control [] "Stops the launch with a fault if any thread's guard holds.";
    0x05 Barrier "bar" Control []
        "If any thread's guard holds, the warp waits until every warp of its block has arrived or ended.";
    0x06 BarrierCount "bar.count" Control [PredicateA]
        "A barrier that also counts the threads that execute it and for which `pa` holds.";
    0x07 Fence "fence" Control []
        "The warp waits until its earlier instructions have completed, and other cores can see its core's stores.";
    0x08 Join "cb.add" Control [Barrier] "The threads become members of the convergence barrier.";
    0x09 Wait "cb.wait" Control [Barrier]
        "The threads leave the barrier's members, and wait until none of the rest is ready to run.";
    0x0a Yield "yield" Control [] "The threads stand back until no other thread of the warp is ready.";
    0x0b Regroup "regroup" Control []
        "Threads that have yielded are ready again, and the warp goes on with its lowest PC.";

    0x10 Move "mov" Integer [Dest WideB] "`d = b`";
    0x11 ReadSpecial "s2r" Integer [Dest Special] "`d` is the special register.";
    0x12 Select "sel" Integer [Dest A NarrowB PredicateB] "`d = pb ? a : b`";
    0x13 Add "add" Integer [Dest A WideB] "`d = a + b`";
    0x14 Subtract "sub" Integer [Dest A WideB] "`d = a - b`";
    0x15 ReverseSubtract "rsub" Integer [Dest A WideB] "`d = b - a`";
    0x16 AddCarry "addc" Integer [Dest PredicateDest A NarrowB PredicateB]
        "`d = a + b + pb`, and `pd` is the carry.";
    0x17 SubtractBorrow "subc" Integer [Dest PredicateDest A NarrowB PredicateB]
        "`d = a - b - pb`, and `pd` is the borrow.";
    0x18 ShiftAdd "lea" Integer [Dest A Shift WideB] "`d = (a << shift) + b`";
    0x19 Multiply "mul" Integer [Dest A WideB] "`d` is the low word of `a * b`.";
    0x1a MultiplyHigh "mul.hi" Integer [Signed Dest A WideB] "`d` is the high word of `a * b`.";
    0x1b MultiplyAdd "mad" Integer [Dest A NarrowB C] "`d = a * b + c`";
    0x1c MultiplyHighAdd "mad.hi" Integer [Signed Dest A NarrowB C]
        "`d` is the high word of `a * b`, plus `c`.";
    0x1d Minimum "min" Integer [Signed Dest A WideB] "`d` is the lesser of `a` and `b`.";
    0x1e Maximum "max" Integer [Signed Dest A WideB] "`d` is the greater of `a` and `b`.";
    0x1f And "and" Integer [Dest A WideB] "Bitwise and.";
    0x20 Or "or" Integer [Dest A WideB] "Bitwise or.";
    0x21 Xor "xor" Integer [Dest A WideB] "Bitwise exclusive or.";
    0x22 ShiftLeft "shl" Integer [Dest A WideB] "`d = a << min(b, 32)`, with `b` unsigned.";
    0x23 ShiftRight "shr" Integer [Signed Dest A WideB]
        "`d = a >> min(b, 32)`, with `b` unsigned. `.s32` shifts in the sign.";
    0x24 FunnelLeft "shf.l" Integer [Dest A C NarrowB]
        "`d` is the high word of `c:a << min(b, 32)`, where `a` is the low word.";
    0x25 FunnelRight "shf.r" Integer [Dest A C NarrowB]
        "`d` is the low word of `c:a >> min(b, 32)`, where `a` is the low word.";
    0x26 PopulationCount "popc" Integer [Dest A] "`d` counts the ones in `a`.";
    0x27 LeadingZeros "clz" Integer [Dest A] "`d` counts the leading zeros of `a`: 32 for 0.";
    0x28 BitReverse "brev" Integer [Dest A] "`d` is `a` with its bits in reverse order.";
    0x29 SetPredicate "setp" Integer [Compare Signed Combine PredicateDest A NarrowB PredicateB]
        "`pd` is the comparison of `a` with `b`, combined with `pb`.";
    0x2a PredicateAnd "and.pred" Integer [PredicateDest PredicateA PredicateB] "`pd = pa and pb`";
    0x2b PredicateOr "or.pred" Integer [PredicateDest PredicateA PredicateB] "`pd = pa or pb`";
    0x2c PredicateXor "xor.pred" Integer [PredicateDest PredicateA PredicateB] "`pd = pa xor pb`";
    0x2d ClockLow "clock.lo" Integer [Dest] "`d` is the low word of the cycles since the launch began.";
    0x2e ClockHigh "clock.hi" Integer [Dest] "`d` is the high word of that count.";
    0x30 Core "core" Integer [Dest] "`d` is the number of the core that runs the warp, from 0.";
    0x31 Cores "cores" Integer [Dest] "`d` is the number of cores in the GPU.";

    0x34 Atomic64 "atom.b64" Memory [Atomic Dest Address C]
        "Like `atom`, on two words. OP cannot be `fadd`, `inc` or `dec`.";
    0x35 CompareAndSwap16 "atom.cas.b16" Memory [Dest Base NarrowB C]
        "Like `atom.cas`, on two bytes. It extends them with zeros.";
    0x36 CompareAndSwap64 "atom.cas.b64" Memory [Dest Base NarrowB C] "Like `atom.cas`, on two words.";
    0x37 CompareAndSwap128 "atom.cas.b128" Memory [Dest Base NarrowB C] "Like `atom.cas`, on four words.";

    0x38 Shuffle "shfl" Memory [ShuffleMode Dest A WideB]
        "`d` is `a` of the thread that MODE and `b mod 32` name, whether or not that thread is active.";
    0x39 Ballot "vote.ballot" Integer [Dest PredicateA]
        "`d` has a bit for each thread that executes this and for which `pa` holds.";
    0x3a VoteAny "vote.any" Integer [PredicateDest PredicateA]
        "`pd` says whether `pa` holds for any thread that executes this.";
    0x3b VoteAll "vote.all" Integer [PredicateDest PredicateA]
        "`pd` says whether `pa` holds for every thread that executes this.";
    0x3c Tally "tally" Integer [Dest]
        "`d` is the count of the last barrier that the warp passed. A plain `bar` counts no thread.";
    0x3d Synchronize "warp.sync" Integer [WideB]
        "The threads wait until each one in the mask `b` has exited or is at a `warp.sync` with that mask.";
    0x3e Peek "vote.peek" Integer [Dest PredicateA]
        "`d` has a bit for each thread that has not exited and for which `pa` holds, active or not.";

    0x40 LoadU8 "ld.u8" Memory [Constant Weak Dest Address] "Loads a byte and extends it with zeros.";
    0x41 LoadS8 "ld.s8" Memory [Constant Weak Dest Address] "Loads a byte and extends its sign.";
    0x42 LoadU16 "ld.u16" Memory [Constant Weak Dest Address] "Loads two bytes and extends them with zeros.";
    0x43 LoadS16 "ld.s16" Memory [Constant Weak Dest Address] "Loads two bytes and extends their sign.";
    0x44 Load32 "ld.b32" Memory [Constant Weak Dest Address] "Loads a word.";
    0x45 Load64 "ld.b64" Memory [Constant Weak Dest Address] "Loads two words into `d` and the next register.";
    0x46 Load128 "ld.b128" Memory [Constant Weak Dest Address] "Loads four words into `d` and the next three.";
    0x48 Store8 "st.b8" Memory [Address C] "Stores the low byte of `c`.";
    0x49 Store16 "st.b16" Memory [Address C] "Stores the low two bytes of `c`.";
    0x4a Store32 "st.b32" Memory [Address C] "Stores `c`.";
    0x4b Store64 "st.b64" Memory [Address C] "Stores `c` and the next register.";
    0x4c Store128 "st.b128" Memory [Address C] "Stores `c` and the next three.";
    0x4d Atomic "atom" Memory [Atomic Dest Address C]
        "Loads a word into `d`, and stores the result of OP on it and `c`.";
    0x4e CompareAndSwap "atom.cas" Memory [Dest Base NarrowB C]
        "Loads a word into `d`, and stores `c` if the word equals `b`.";

    0x50 FloatAdd "fadd" Float [Rounding Flush Saturate Dest NegateA A WideB] "`d = a + b`";
    0x51 FloatSubtract "fsub" Float [Rounding Flush Saturate Dest NegateA A WideB] "`d = a - b`";
    0x52 FloatMultiply "fmul" Float [Rounding Flush Saturate Dest NegateA A WideB] "`d = a * b`";
    0x53 FloatMultiplyAdd "ffma" Float [Rounding Flush Saturate Dest NegateA A FloatB NegateC C]
        "`d = a * b + c`, rounded once.";
    0x54 FloatMinimum "fmin" Float [Flush Dest A WideB]
        "`d` is the lesser of `a` and `b`. -0 is less than +0, and a NaN loses to a number.";
    0x55 FloatMaximum "fmax" Float [Flush Dest A WideB] "`d` is the greater, by the same rules.";
    0x56 FloatSetPredicate "fsetp" Float [Compare Unordered Flush Combine PredicateDest A FloatB PredicateB]
        "Like `setp`. -0 equals +0. If `a` or `b` is NaN, the comparison passes only with `.nan`.";
    0x57 UnsignedToFloat "i2f.u32" Float [Rounding Dest A] "`d` is the unsigned integer `a` as a float.";
    0x58 SignedToFloat "i2f.s32" Float [Rounding Dest A] "`d` is the signed integer `a` as a float.";
    0x59 FloatToUnsigned "f2i.u32" Float [Rounding Flush Dest A]
        "`d` is `a` rounded to an unsigned integer. It saturates, and NaN gives 0.";
    0x5a FloatToSigned "f2i.s32" Float [Rounding Flush Dest A] "The same, to a signed integer.";
    0x5b FloatRound "frnd" Float [Rounding Flush Dest A]
        "`d` is `a` rounded to a whole number, as a float with the sign of `a`.";

    0x60 Reciprocal "rcp" Special [Dest A] "`d` is about `1 / a`.";
    0x61 ReciprocalSquareRoot "rsqrt" Special [Dest A] "`d` is about `1 / sqrt(a)`.";
    0x62 SquareRoot "sqrt" Special [Dest A] "`d` is about `sqrt(a)`.";
    0x63 Exponential "ex2" Special [Dest A] "`d` is about 2 to the power `a`.";
    0x64 Logarithm "lg2" Special [Dest A] "`d` is about the base-2 logarithm of `a`.";
    0x65 Sine "sin" Special [Dest A] "`d` is about the sine of `a` revolutions.";
    0x66 Cosine "cos" Special [Dest A] "`d` is about the cosine of `a` revolutions.";

    0x68 DoubleAdd "dadd" Double [Rounding Dest A NegateC C] "`d = a + c`, on doubles.";
    0x69 DoubleMultiply "dmul" Double [Rounding Dest A RegisterB] "`d = a * b`, on doubles.";
    0x6a DoubleMultiplyAdd "dfma" Double [Rounding Dest A RegisterB NegateC C]
        "`d = a * b + c`, on doubles, rounded once.";
    0x6b DoubleSet "dset" Double [Compare Unordered Dest A RegisterB]
        "The word `d` is all ones if the doubles `a` and `b` pass as in `fsetp`, and otherwise 0.";
    0x6c DoubleToFloat "d2f" Double [Rounding Dest A] "`d` is the double `a` as a float.";
    0x6d FloatToDouble "f2d" Double [Dest A] "`d` is the float `a` as a double.";
    0x6e DoubleToInteger "d2i" Double [Signed Rounding Dest A]
        "The word `d` is the double `a` rounded to an integer. It saturates, and NaN gives 0x80000000.";
    0x6f IntegerToDouble "i2d" Double [Signed Dest A] "`d` is the word `a` as a double.";

    0x70 HalfAdd "hadd" Half [Brain Dest A WideB] "`d = a + b`, in each half.";
    0x71 HalfSubtract "hsub" Half [Brain Dest A WideB] "`d = a - b`, in each half.";
    0x72 HalfMultiply "hmul" Half [Brain Dest A WideB] "`d = a * b`, in each half.";
    0x73 HalfMultiplyAdd "hfma" Half [Brain Dest A NarrowB C] "`d = a * b + c`, in each half, rounded once.";
    0x74 HalfMinimum "hmin" Half [Brain Dest A WideB] "Like `fmin`, in each half.";
    0x75 HalfMaximum "hmax" Half [Brain Dest A WideB] "Like `fmax`, in each half.";
    0x76 HalfSet "hset" Half [Compare Unordered Brain Dest A NarrowB]
        "Each half of `d` is all ones if those of `a` and `b` pass as in `fsetp`, and otherwise 0.";
    0x77 FloatToHalf "f2h" Half [Rounding Brain Dest A WideB]
        "The low half of `d` is the float `a`, and its high half is the float `b`.";
    0x78 HalfToFloat "h2f" Half [Dest A] "`d` is the f16 in the low half of `a`, as a float.";

    0x7a MatrixMultiplyAdd "mma" Tensor [Factors Dest A RegisterB C]
        "`d = a * b + c`, on matrices that the warp's threads hold between them.";
    0x7b Texture "tex" Texture [Shape Integral Dest A NarrowB C]
        "Samples the texture whose descriptor is at `b`. `a` is x, and `c` and the next register are y and z.";
}

/// What each range of opcodes is for. 0x00 and 0x7f stay illegal, so that blank memory faults.
pub(crate) const OPCODE_RANGES: [(u8, u8, &str); 10] = [
    (0x01, 0x0f, "Control"),
    (0x10, 0x33, "Integer and predicate"),
    (0x34, 0x37, "Atomics of other widths"),
    (0x38, 0x3f, "Shuffles and votes"),
    (0x40, 0x4f, "Memory"),
    (0x50, 0x5f, "FP32"),
    (0x60, 0x67, "Special functions"),
    (0x68, 0x6f, "FP64"),
    (0x70, 0x79, "Half precision"),
    (0x7a, 0x7e, "Matrices and textures"),
];

impl Opcode {
    pub fn has(self, slot: Slot) -> bool {
        self.slots().contains(&slot)
    }

    /// Whether only a core with `divergence=its` has it. To any other it is illegal.
    pub fn needs_independent_threads(self) -> bool {
        use Opcode::*;
        matches!(self, Join | Wait | Yield | Regroup | Synchronize | Peek)
    }

    /// Whether `value` fits as this opcode's immediate `b`.
    pub fn takes_immediate(self, value: u32) -> bool {
        let narrow = self.has(Slot::NarrowB) || self.has(Slot::Address);
        self.has(Slot::WideB)
            || (narrow && NARROW_B.sign_extend(value.into()) == value)
            || (self.has(Slot::FloatB) && value.trailing_zeros() >= FLOAT_B_SHIFT)
    }

    /// How many bytes each thread loads or stores; `None` if this is no memory access.
    #[inline]
    pub fn access_bytes(self) -> Option<u32> {
        use Opcode::*;
        match self {
            LoadU8 | LoadS8 | Store8 => Some(1),
            LoadU16 | LoadS16 | Store16 | CompareAndSwap16 => Some(2),
            Load32 | Store32 | Atomic | CompareAndSwap => Some(4),
            Load64 | Store64 | Atomic64 | CompareAndSwap64 => Some(8),
            Load128 | Store128 | CompareAndSwap128 => Some(16),
            _ => None,
        }
    }

    /// Whether it is an `atom.cas`, of any width.
    pub fn is_swap(self) -> bool {
        self.has(Slot::Base)
    }

    pub fn is_atomic(self) -> bool {
        self.has(Slot::Atomic) || self.is_swap()
    }

    /// How many words each thread of an access moves. More than one make it *wide*.
    #[inline]
    pub fn span(self) -> u8 {
        self.access_bytes()
            .map_or(1, |bytes| bytes.div_ceil(4) as u8)
    }

    /// An operand that the opcode lacks has a span of 1.
    pub fn spans(self) -> Spans {
        use Opcode::*;
        let words_if = |is_run| if is_run { self.span() } else { 1 };
        let (dest, sources) = match self {
            DoubleAdd => (2, [2, 1, 2]),
            DoubleMultiply => (2, [2, 2, 1]),
            DoubleMultiplyAdd => (2, [2, 2, 2]),
            DoubleSet => (1, [2, 2, 1]),
            DoubleToFloat | DoubleToInteger => (1, [2, 1, 1]),
            FloatToDouble | IntegerToDouble => (2, [1, 1, 1]),
            MatrixMultiplyAdd => (4, [2, 1, 4]),
            Texture => (4, [1, 1, 2]),
            _ if self.span() == 1 => (1, [1; 3]),
            _ => (
                words_if(self.has(Slot::Dest)),
                [1, words_if(self.is_swap()), words_if(self.has(Slot::C))],
            ),
        };
        Spans { dest, sources }
    }
}
