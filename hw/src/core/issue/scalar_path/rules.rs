use crate::prelude::*;

/// What is known of an instruction's sources.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Premises {
    /// One that is not a register is uniform.
    pub a: ValueClass,
    pub b: ValueClass,
    pub c: ValueClass,
    /// The strides that may not be zero in some affine source.
    pub strides: BeatBits,
    /// All 32 threads execute it.
    pub is_whole: Bit,
    pub has_uniform_predicate: Bit,
}

/// Says whether an instruction takes the scalar path, and what class its result has. Combinational.
///
/// | An instruction that the whole warp executes | Gives |
/// |---|---|
/// | Any arithmetic on uniform sources, or a vote | Uniform |
/// | A load from a uniform address, in a kernel with no local memory | Uniform. If it is wide, varying: its threads may be served at different times |
/// | Such a load from an affine address with a stride of zero | Varying. The beats that repeat another's addresses are left out |
/// | A move, a sum or a difference of uniform and affine values | Affine |
/// | An affine value, multiplied or shifted left by a uniform one | Affine |
/// | `%laneid`, and `%tid` in a block of regular shape | Affine, or uniform |
#[derive(LogicBlock, Default)]
pub struct ScalarRules {
    pub layout: Signal<In, ThreadLayout>,
    pub has_local_memory: Signal<In, Bit>,
    pub premises: Signal<In, Premises>,
    pub issued: Signal<In, Issued>,
    /// If it takes the scalar path, only the threads of some beats execute it.
    pub marked: Signal<Out, Issued>,
    pub result: Signal<Out, ValueClass>,
    /// Those of an affine result that may not be zero.
    pub strides: Signal<Out, BeatBits>,

    operation: Signal<Local, Operation>,
    destination: Signal<Local, Destination>,
    modifiers: Signal<Local, Modifiers>,
    sources: Signal<Local, AffineSources>,
    /// These two have a bit for each of `a`, `b` and `c`.
    affine: Signal<Local, Bits<3>>,
    varying: Signal<Local, Bits<3>>,
    /// What the result would be if the whole warp executed it.
    class: Signal<Local, ValueClass>,
    is_linear: Signal<Local, Bit>,
    is_load: Signal<Local, Bit>,
    is_plain_load: Signal<Local, Bit>,
    all_beats: Param<BeatBits>,
    /// By `spread`: the threads of the beats that are executed.
    threads: Vec<Param<ThreadMask>>,
    tag: Tag<Self>,
}

impl ScalarRules {
    pub fn new(config: &Config) -> Self {
        Self {
            all_beats: Param::number(config.beats() - 1),
            threads: each(4, |spread| {
                let executed = (0..32).filter(|thread| (thread / config.lanes()) & spread == 0);
                Param::number(executed.map(|thread| 1 << thread).sum())
            }),
            ..Self::default()
        }
    }
}

impl Logic for ScalarRules {
    #[hdl_gen]
    fn update(&mut self) {
        self.marked.next = self.issued.val();
        self.operation.next = self.issued.val().operation;
        self.destination.next = self.operation.val().destination;
        self.modifiers.next = self.operation.val().modifiers;
        self.affine.next = bits::<3>(0)
            .replace_bit(0, self.premises.val().a == ValueClass::Affine)
            .replace_bit(1, self.premises.val().b == ValueClass::Affine)
            .replace_bit(2, self.premises.val().c == ValueClass::Affine);
        self.varying.next = bits::<3>(0)
            .replace_bit(0, self.premises.val().a == ValueClass::Varying)
            .replace_bit(1, self.premises.val().b == ValueClass::Varying)
            .replace_bit(2, self.premises.val().c == ValueClass::Varying);

        self.sources.next.has_factor = self.affine.val().get_bit(0);
        self.sources.next.factor = self.issued.val().a.get_bits::<5>(0);
        self.sources.next.has_addend = self.affine.val().get_bit(1);
        self.sources.next.addend = self.issued.val().b.get_bits::<5>(0);
        self.is_linear.next = false;
        self.is_load.next = false;
        match self.operation.val().action {
            Action::Move => self.is_linear.next = true,
            Action::Add => self.is_linear.next = true,
            Action::Subtract => self.is_linear.next = true,
            Action::ReverseSubtract => self.is_linear.next = true,
            Action::ShiftAdd => self.is_linear.next = true,
            Action::ShiftLeft => self.is_linear.next = !self.affine.val().get_bit(1),
            Action::Multiply => {
                self.is_linear.next = !self.affine.val().get_bits::<2>(0).all();
                self.sources.next.has_addend = self.affine.val().get_bit(2);
                self.sources.next.addend = self.issued.val().c.get_bits::<5>(0);
                // The affine factor must be `a`.
                if self.affine.val().get_bit(1) {
                    self.marked.next.a = self.issued.val().b;
                    self.marked.next.b = self.issued.val().a;
                    self.sources.next.has_factor = true;
                    self.sources.next.factor = self.issued.val().b.get_bits::<5>(0);
                }
            }
            Action::LoadU8 => self.is_load.next = true,
            Action::LoadS8 => self.is_load.next = true,
            Action::LoadU16 => self.is_load.next = true,
            Action::LoadS16 => self.is_load.next = true,
            Action::Load32 => self.is_load.next = true,
            _ => {}
        }

        self.is_plain_load.next = self.is_load.val() & !self.has_local_memory.val();
        self.class.next = ValueClass::Uniform;
        self.strides.next = self.premises.val().strides;
        if self.operation.val().action == Action::ReadSpecial {
            self.strides.next = self.layout.val().along_x;
            if self.modifiers.val().special == SpecialRegister::ThreadY {
                self.strides.next = !self.layout.val().along_x;
            }
            if self.modifiers.val().special == SpecialRegister::Lane {
                self.strides.next = self.all_beats.val();
                self.class.next = ValueClass::Affine;
            } else if (self.modifiers.val().special == SpecialRegister::ThreadX)
                | (self.modifiers.val().special == SpecialRegister::ThreadY)
                | (self.modifiers.val().special == SpecialRegister::ThreadZ)
            {
                if !self.layout.val().is_regular {
                    self.class.next = ValueClass::Varying;
                } else if (self.modifiers.val().special == SpecialRegister::ThreadX)
                    | ((self.modifiers.val().special == SpecialRegister::ThreadY)
                        & self.layout.val().is_narrow)
                {
                    self.class.next = ValueClass::Affine;
                }
            }
        } else if self.varying.val().any()
            | (self.affine.val().any() & !self.is_linear.val())
            | (self.issued.val().unit.get_bit(0) & !self.is_plain_load.val())
            | (!self.premises.val().has_uniform_predicate
                & (self.operation.val().action != Action::Ballot)
                & (self.operation.val().action != Action::VoteAny)
                & (self.operation.val().action != Action::VoteAll))
        {
            self.class.next = ValueClass::Varying;
        } else if self.affine.val().any() {
            self.class.next = ValueClass::Affine;
        }

        // Only the first two units know of the scalar path.
        self.result.next = ValueClass::Varying;
        if self.premises.val().is_whole
            & (self.class.val() != ValueClass::Varying)
            & self.issued.val().unit.get_bits::<2>(0).any()
        {
            self.destination.next.spread = self.all_beats.val();
            self.operation.next.affine = self.sources.val();
            if !self.destination.val().span.any() {
                self.result.next = self.class.val();
            }
        } else if self.premises.val().is_whole
            & self.is_plain_load.val()
            & !self.varying.val().any()
        {
            self.destination.next.spread = self.all_beats.val() & !self.premises.val().strides;
        }
        self.operation.next.destination = self.destination.val();
        self.operation.next.execute_mask = self.operation.val().execute_mask
            & self.threads[self.destination.val().spread.index()].val();
        self.marked.next.operation = self.operation.val();
    }
}
