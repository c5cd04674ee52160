//! The tensor cores, which execute `mma`.
//!
//! The product has 16 rows and 8 columns. Four neighbouring threads, a *quad*, hold two rows of `a`,
//! and get the same two rows of the result. Between them the eight quads hold the columns of `b`.

mod dot_product;
mod factor_reader;

pub use dot_product::{DOT_PRODUCT_CYCLES, DotProduct};
pub use factor_reader::FactorReader;
use heddle_isa::Spans;
use heddle_isa::abi::WARP_SIZE;

use super::regroup::{DatapathShape, Regrouper, ThreadBuffer};
use crate::common::ValidLine;
use crate::prelude::*;

/// Each tensor core starts one quad in a cycle. So it has 16 dot products, and all of them see all of `b`.
///
/// A thread that does not execute the instruction counts as holding zeros.
#[derive(LogicBlock, Default)]
pub struct TensorUnit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: UnitPort,

    /// Its sources are the two words of `a`, and the four of `c`.
    shell: Regrouper,
    columns: ThreadBuffer,
    /// By thread of the warp.
    column_readers: Vec<FactorReader>,
    /// By row of the two, and thread of the group.
    row_readers: Vec<Vec<FactorReader>>,
    /// By tensor core, row and column.
    dots: Vec<Vec<Vec<DotProduct>>>,
    busy: ValidLine<DOT_PRODUCT_CYCLES>,
    operation: Signal<Local, Operation>,
    part: Signal<Local, Part>,
    modifiers: Signal<Local, Modifiers>,
    is_integer: Signal<Local, Bit>,
    tag: Tag<Self>,
    _lanes: usize,
}

impl TensorUnit {
    pub fn new(config: &Config) -> Self {
        let shape = DatapathShape {
            width: 4 * config.tensor_cores(),
            spans: Spans {
                dest: 4,
                sources: [2, 0, 4],
            },
            slots: 8,
            groups: DOT_PRODUCT_CYCLES as u32 + 1,
        };
        Self {
            port: UnitPort::new(config),
            shell: Regrouper::new(config, shape),
            columns: ThreadBuffer::new(shape.slots, config.lanes(), WARP_SIZE),
            column_readers: each(WARP_SIZE, |_| FactorReader::new(false)),
            row_readers: each(2, |_| each(shape.width, |_| FactorReader::new(true))),
            dots: each(config.tensor_cores(), |_| {
                each(2, |_| each(8, |_| DotProduct::new()))
            }),
            _lanes: config.lanes() as usize,
            ..Self::default()
        }
    }
}

impl Logic for TensorUnit {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, shell, columns, busy);
        self.shell.reset.next = self.reset.val();
        self.busy.reset.next = self.reset.val();
        UnitPort::link(&mut self.port, &mut self.shell.port);
        self.shell.group.ready.next = true;
        self.busy.early.next = self.shell.group.valid.val();
        self.shell.arrives.next = self.busy.late.val();

        self.operation.next = self.port.beat.payload.val().operation;
        self.part.next = self.operation.val().part;
        self.columns.write_enable.next = self.port.beat.valid.val() & self.shell.port.beat.ready.val() & !self.part.val().index.any();
        self.columns.write_place.next = self.shell.beat_place.val();
        self.columns.read_place.next = self.shell.group_place.val();
        for lane in 0..self._lanes {
            self.columns.write_data[lane].next = self.port.operands[1][lane].val();
        }

        self.operation.next = self.shell.group.payload.val().operation;
        self.modifiers.next = self.operation.val().modifiers;
        self.is_integer.next = (self.modifiers.val().factors != FactorTypes::Half)
            & (self.modifiers.val().factors != FactorTypes::Brain)
            & (self.modifiers.val().factors != FactorTypes::TensorFloat);
        for thread in 0..self.column_readers.len() {
            self.column_readers[thread].types.next = self.modifiers.val().factors;
            self.column_readers[thread].word.next = 0.into();
            if self.operation.val().execute_mask.get_bit(thread) {
                self.column_readers[thread].word.next = self.columns.read_data[thread].val();
            }
        }

        for quad in 0..self.dots.len() {
            for row in 0..2 {
                for word in 0..4 {
                    self.row_readers[row][4 * quad + word].types.next = self.modifiers.val().factors;
                    self.row_readers[row][4 * quad + word].word.next = 0.into();
                    if self.shell.group.payload.val().lanes.get_bit(4 * quad + word) {
                        self.row_readers[row][4 * quad + word].word.next = self.shell.sources[row][4 * quad + word].val();
                    }
                }
                for column in 0..8 {
                    self.dots[quad][row][column].clock.next = self.clock.val();
                    self.dots[quad][row][column].valid.next = self.shell.group.valid.val();
                    self.dots[quad][row][column].is_integer.next = self.is_integer.val();
                    for index in 0..16 {
                        self.dots[quad][row][column].a[index].next = self.row_readers[row][4 * quad + index / 4].elements[index % 4].val();
                        self.dots[quad][row][column].b[index].next = self.column_readers[4 * column + index / 4].elements[index % 4].val();
                    }
                    self.dots[quad][row][column].c.next = self.shell.sources[2 + 2 * row + column % 2][4 * quad + column / 2].val();
                    self.shell.results[2 * row + column % 2][4 * quad + column / 2].next = self.dots[quad][row][column].result.val();
                }
            }
        }
    }
}
