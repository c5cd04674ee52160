//! What cannot be translated is refused, with the block and the signal named.

use heddle_hw::primitives::{BlockRam, Tag};
use heddle_synth::lower;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct Pair {
    low: Bits<4>,
    high: Bits<4>,
}

#[derive(LogicBlock, Default)]
struct Wire {
    a: Signal<In, Bits<8>>,
    y: Signal<Out, Bits<8>>,
    tag: Tag<Self>,
}

impl Logic for Wire {
    #[hdl_gen]
    fn update(&mut self) {
        self.y.next = self.a.val();
    }
}

fn refusal(block: &dyn Block) -> String {
    lower(block)
        .expect_err("the block should be refused")
        .to_string()
}

/// A test that lowers a block with the ports `c`, `a` and `y`, more fields, and a kernel.
macro_rules! refused {
    ($test:ident, $message:expr, { $($field:ident: $ty:ty),* }, $($kernel:tt)*) => {
        #[test]
        fn $test() {
            #[derive(LogicBlock, Default)]
            struct Bad {
                c: Signal<In, Bit>,
                a: Signal<In, Bits<8>>,
                y: Signal<Out, Bits<8>>,
                $($field: $ty,)*
                tag: Tag<Self>,
            }
            impl Logic for Bad {
                $($kernel)*
            }
            let message = refusal(&Bad::default());
            assert!(message.starts_with(&format!("in `Bad`: {}", $message)), "{message}");
        }
    };
}

refused!(
    latch,
    "`y` is not assigned on every path",
    {},
    #[hdl_gen]
    fn update(&mut self) {
        if self.c.val() {
            self.y.next = self.a.val();
        }
    }
);

refused!(latch_on_one_field, "`pair.high` is not assigned on every path", { pair: Signal<Out, Pair> },
#[hdl_gen] fn update(&mut self) {
    self.y.next = 0.into();
    self.pair.next.low = 1.into();
    if self.c.val() {
        self.pair.next.high = 2.into();
    }
});

refused!(latch_behind_an_index, "`v[0]` is not assigned on every path", { v: [Signal<Out, Bit>; 2] },
#[hdl_gen] fn update(&mut self) {
    self.y.next = 0.into();
    self.v[self.a.val().index()].next = true;
});

refused!(undriven_output, "nothing drives `z`", { z: Signal<Out, Bit> },
#[hdl_gen] fn update(&mut self) {
    self.y.next = 0.into();
});

refused!(undriven_child_input, "nothing drives `child.a`", { child: Wire },
#[hdl_gen] fn update(&mut self) {
    self.y.next = self.child.y.val();
});

refused!(unclocked_register, "nothing drives `r.clock`", { r: DFF<Bits<8>> },
#[hdl_gen] fn update(&mut self) {
    self.r.d.next = self.a.val();
    self.y.next = self.r.q.val();
});

refused!(child_input_read_back, "`child.a` is a child's input", { child: Wire },
#[hdl_gen] fn update(&mut self) {
    self.child.a.next = self.a.val();
    self.y.next = self.child.a.val();
});

refused!(local_read_too_early, "`t[1]` is read before it is written", { t: [Signal<Local, Bits<8>>; 2] },
#[hdl_gen] fn update(&mut self) {
    self.t[0].next = self.t[1].val();
    self.t[1].next = self.a.val();
    self.y.next = self.t[0].val();
});

refused!(local_written_on_one_path, "`t` is read before it is written", { t: Signal<Local, Bits<8>> },
#[hdl_gen] fn update(&mut self) {
    if self.c.val() {
        self.t.next = self.a.val();
    }
    self.y.next = self.t.val();
});

refused!(
    output_read_too_early,
    "`y` is read before it is written",
    {},
    #[hdl_gen]
    fn update(&mut self) {
        self.y.next = self.y.val() + 1;
    }
);

refused!(
    input_assigned,
    "`a` is driven elsewhere",
    {},
    #[hdl_gen]
    fn update(&mut self) {
        self.a.next = 0.into();
    }
);

refused!(
    combinational_loop,
    "combinational loop: first.a -> first.y -> second.a -> second.y -> first.a",
    { first: Wire, second: Wire },
    #[hdl_gen] fn update(&mut self) {
        self.first.a.next = self.second.y.val() + 1;
        self.second.a.next = self.first.y.val();
        self.y.next = self.second.y.val();
    }
);

refused!(two_clocks, "`other` is a second clock", { clock: Signal<In, Clock>, other: Signal<In, Clock>, r: DFF<Bit> },
#[hdl_gen] fn update(&mut self) {
    dff_setup!(self, clock, r);
    self.y.next = 0.into();
});

refused!(inverted_clock, "`r.clock` is a second clock", { clock: Signal<In, Clock>, r: DFF<Bit> },
#[hdl_gen] fn update(&mut self) {
    self.y.next = 0.into();
    self.r.d.next = true;
    self.r.clock.next = !self.clock.val();
});

refused!(data_as_a_clock, "`r.clock` is a second clock", { r: DFF<Bit> },
#[hdl_gen] fn update(&mut self) {
    self.y.next = 0.into();
    self.r.d.next = true;
    self.r.clock.next = self.c.val().into();
});

const LIMIT: usize = 3;

refused!(
    constant_as_a_value,
    "`LIMIT` is not a signal",
    {},
    #[hdl_gen]
    fn update(&mut self) {
        self.y.next = LIMIT.to_bits();
    }
);

refused!(
    constant_as_a_pattern,
    "`LIMIT` is not a signal",
    {},
    #[hdl_gen]
    fn update(&mut self) {
        match self.a.val().index() {
            0 => self.y.next = 0.into(),
            LIMIT => self.y.next = 1.into(),
            _ => self.y.next = 2.into(),
        }
    }
);

refused!(index_past_the_end, "`v[2]` is not a signal", { v: [Signal<In, Bits<8>>; 2] },
#[hdl_gen] fn update(&mut self) {
    for i in 0..2 {
        self.y.next = self.v[i + 1].val();
    }
});

refused!(negative_index, "cannot translate `y`: integer arithmetic overflows", { v: [Signal<In, Bits<8>>; 2] },
#[hdl_gen] fn update(&mut self) {
    for i in 0..2 {
        self.y.next = self.v[i - 1].val();
    }
});

refused!(
    arithmetic_on_an_index,
    "cannot translate `v[a.val().index()+1]`: arithmetic on `.index()`",
    { v: [Signal<In, Bits<8>>; 2] },
    #[hdl_gen] fn update(&mut self) {
        self.y.next = self.v[self.a.val().index() + 1].val();
    }
);

refused!(
    literal_too_wide,
    "cannot translate `y`: 256 does not fit in 8 bits",
    {},
    #[hdl_gen]
    fn update(&mut self) {
        self.y.next = self.a.val() + 256;
    }
);

refused!(
    complement_of_a_literal,
    "cannot translate `if a ..`: the width of 3 is not known",
    {},
    #[hdl_gen]
    fn update(&mut self) {
        if (self.a.val() & !3).any() {
            self.y.next = 0.into();
        }
    }
);

refused!(
    erased_change_of_width,
    "cannot translate `y`: a value of 4 bits is used as 8",
    {},
    #[hdl_gen]
    fn update(&mut self) {
        self.y.next = self.a.val().get_bits::<4>(0).index().to_bits();
    }
);

refused!(
    loop_variable_named_as_a_signal,
    "cannot translate `y`: `a` is both a signal and a loop variable",
    {},
    #[hdl_gen]
    fn update(&mut self) {
        for a in 0..2_u64 {
            self.y.next = self.a.val() + a.to_bits();
        }
    }
);

refused!(
    signed_value,
    "cannot translate `y`: `Signed` is not supported",
    {},
    #[hdl_gen]
    fn update(&mut self) {
        self.y.next = unsigned_cast(signed_cast(self.a.val()));
    }
);

refused!(signed_signal, "cannot translate `s`: `Signed` is not supported", { s: Signal<In, Signed<8>> },
#[hdl_gen] fn update(&mut self) {
    self.y.next = 0.into();
});

refused!(bidirectional_signal, "cannot translate `pin`: `InOut`", { pin: Signal<InOut, Bit> },
#[hdl_gen] fn update(&mut self) {
    self.y.next = 0.into();
});

refused!(signal_without_bits, "cannot translate `none`: it or one of its fields has no bits", { none: Signal<In, Bits<0>> },
#[hdl_gen] fn update(&mut self) {
    self.y.next = 0.into();
});

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Mode {
    Off,
    On,
}

mod other {
    use rust_hdl_core::prelude::*;

    #[derive(Clone, Copy, Debug, PartialEq, LogicState)]
    pub enum Mode {
        On,
        Off,
    }
}

refused!(enum_that_no_signal_carries, "`Mode.On` is not a signal", { bit: Signal<Out, Bits<1>> },
#[hdl_gen] fn update(&mut self) {
    self.bit.next = Mode::On.into();
});

refused!(
    enums_with_one_name,
    "cannot translate `ours`: two enums have a variant `Mode::On`",
    { ours: Signal<Out, Mode>, theirs: Signal<In, other::Mode> },
    #[hdl_gen] fn update(&mut self) {
        self.ours.next = Mode::On;
        if self.theirs.val() == other::Mode::Off {
            self.ours.next = Mode::Off;
        }
    }
);

#[derive(LogicBlock, Default)]
struct Outer<B: Block> {
    inner: [B; 2],
    tag: Tag<Self>,
}

impl<B: Block> Logic for Outer<B> {
    fn update(&mut self) {}
}

#[test]
fn a_hand_written_block_is_refused_by_its_path() {
    let message = refusal(&Outer::<Outer<Outer<Wire>>>::default());
    assert!(
        message.starts_with("in `Outer` at `inner[0].inner[0]`: cannot translate `update`"),
        "{message}"
    );
}

#[derive(Clone, Copy, Debug, PartialEq, LogicStruct)]
struct NotZero {
    bit: Bit,
}

impl Default for NotZero {
    fn default() -> Self {
        Self { bit: true }
    }
}

#[test]
fn a_memory_must_start_as_zeros() {
    let message = refusal(&BlockRam::<NotZero, 2>::new(4));
    assert!(
        message.contains("`read_data`: a memory starts as zeros"),
        "{message}"
    );
}
