use super::{Access, ByteOffset, LaneAccess};
use crate::prelude::*;

/// The word that a column carries for a group.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct ColumnWord {
    /// It is a word of one of the group's lanes.
    pub valid: Bit,
    pub lane: ThreadId,
    /// Which of that lane's words it is, and by how many quarters it is turned.
    pub part: Bits<2>,
    pub turn: Bits<2>,
    pub offset: ByteOffset,
}

/// Gives each word of a group a column, turned as in the [`StoreBuffer`](super::StoreBuffer).
/// Combinational.
///
/// With eight columns, the lanes 2 and 3 of a 128-bit access have their words here:
///
/// | Column | 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 |
/// |---|---|---|---|---|---|---|---|---|
/// | Lane | 2 | 3 | 2 | 3 | 2 | 3 | 2 | 3 |
/// | Word | 3 | 3 | 0 | 0 | 1 | 1 | 2 | 2 |
///
/// A pass in local memory has one word of every lane. For a load those are not turned.
#[derive(LogicBlock, Default)]
pub struct ColumnMap {
    pub group: Signal<In, Access>,
    pub lanes: Vec<Signal<In, LaneAccess>>,
    pub columns: Vec<Signal<Out, ColumnWord>>,
    /// The words that each lane has in the columns, and the quarter in which the first ones are.
    pub span: Signal<Out, Span>,
    pub quarter: Signal<Out, Bits<2>>,

    /// The bits that a turn can have.
    turn_bits: Signal<Local, Bits<2>>,
    word: Signal<Local, ColumnWord>,
    own: Signal<Local, LaneAccess>,
    /// These two are by column.
    numbers: Vec<Param<ThreadId>>,
    quarters: Vec<Param<Bits<2>>>,
    quarter_shift: Param<Bits<2>>,
    tag: Tag<Self>,
}

impl ColumnMap {
    /// `config` is [`widened`](super::widened).
    pub fn new(config: &Config) -> Self {
        let columns = by::Column::count(config);
        Self {
            lanes: many(config.lanes()),
            columns: many(columns),
            numbers: each(columns, Param::number),
            quarters: each(columns, |column| Param::number(4 * column / columns)),
            quarter_shift: Param::number(columns.ilog2() - 2),
            ..Self::default()
        }
    }
}

impl Logic for ColumnMap {
    #[hdl_gen]
    fn update(&mut self) {
        self.span.next = self.group.val().span;
        if self.group.val().space == Space::Local {
            self.span.next = 0.into();
        }
        self.turn_bits.next = self.span.val();
        if self.span.val() == 1 {
            self.turn_bits.next = 0b10.into();
        }
        self.quarter.next = (self.group.val().leader >> self.quarter_shift.val()).get_bits::<2>(0)
            & self.turn_bits.val();

        for column in 0..self.columns.len() {
            self.word.next.turn =
                (self.quarters[column].val() - self.quarter.val()) & self.turn_bits.val();
            self.word.next.part = self.word.val().turn;
            if self.span.val() == 1 {
                self.word.next.part = self.word.val().turn >> 1;
            }
            self.own.next = self.lanes[column % self.lanes.len()].val();
            self.word.next.offset = bit_cast::<7, 2>(self.word.val().part) << 2;
            if self.group.val().space == Space::Local {
                self.word.next.part = self.group.val().part;
                if self.group.val().kind == AccessKind::Store {
                    self.word.next.turn = self.group.val().part;
                    if self.group.val().span == 1 {
                        self.word.next.turn = self.group.val().part << 1;
                    }
                }
            }
            self.word.next.lane = column.to_bits();
            for turn in 1..4 {
                if self.word.val().turn.index() == turn {
                    self.word.next.lane = self.numbers
                        [(column + (4 - turn) * self.columns.len() / 4) % self.columns.len()]
                    .val();
                    self.own.next = self.lanes
                        [(column + (4 - turn) * self.columns.len() / 4) % self.lanes.len()]
                    .val();
                }
            }
            self.word.next.valid = self.group.val().lanes.get_bit(self.word.val().lane.index());
            self.word.next.offset = self.word.val().offset | self.own.val().offset;
            self.columns[column].next = self.word.val();
        }
    }
}
