//! `ldmatrix`, `stmatrix` and `movmatrix`, on matrices of 8 x 8 halves.
//!
//! Thread `4g + t` holds elements `2t` and `2t + 1` of row `g`, or with `.trans` of column `g`.

use heddle_isa::Opcode;

use super::block::Seat;
use super::product::{read, write};
use super::take_aligned;
use crate::error::Result;
use crate::ir::{Access, Memory, Operand, Operation};
use crate::lower::address::Space;
use crate::lower::context::Context;
use crate::lower::memory::{load_of, store_of};
use crate::lower::number::Number;
use crate::lower::types::Type;

/// Eight threads give the addresses of each matrix's rows.
pub(in crate::lower) fn transfer(context: &mut Context) -> Result<()> {
    take_aligned(context);
    context.required("m8n8")?;
    let count = match context.required("x1 x2 x4")? {
        "x1" => 1,
        "x2" => 2,
        _ => 4,
    };
    let is_turned = context.flag("trans");
    let space = Space::take(
        context,
        &[
            Space::Global,
            Space::Constant,
            Space::Local,
            Space::Parameter,
        ],
    );
    context.ty("b16")?;
    let stores = context.opcode() == "stmatrix";
    let (registers, address) = context
        .operands()
        .map(|[x, y]| if stores { (y, x) } else { (x, y) })?;
    let (word, address) = (context.word, context.address(address, space)?);
    let data = if stores {
        read(context, registers, count, "f16")?
    } else {
        Vec::new()
    };

    let (seat, bytes) = (Seat::new(word), if is_turned { 2 } else { 4 });
    let in_shared = |operation| Operation {
        memory: Memory::Shared,
        ..operation
    };
    let places = |matrix: u32| {
        let place = |row, offset| {
            let start = word.binary(Opcode::Shuffle, address.base, word.add(row, 8 * matrix));
            [word.add(start, offset), address.offset.into()]
        };
        match is_turned {
            true => Vec::from_iter(
                (0..2).map(|index| place(seat.column(index), word.shift_left(seat.group, 1))),
            ),
            false => vec![place(seat.group, word.shift_left(seat.member, 2))],
        }
    };
    let move_matrix = |matrix: u32| {
        let mut pair = Operand::ZERO;
        for (start, place) in (0..).step_by(16).zip(places(matrix)) {
            if let Some(data) = data.get(matrix as usize) {
                let element = word.shift_right(data.low, start, false);
                word.store(
                    in_shared(store_of(bytes, Access::Plain)),
                    place,
                    &[element],
                    context.guard,
                );
            } else {
                let element = word.load(
                    in_shared(load_of(bytes, false, Access::Plain)),
                    place,
                    context.guard,
                )[0];
                pair = word.add(word.shift_left(element, start), pair);
            }
        }
        Number::from(pair)
    };
    let loaded = word.with_whole_warp(|| Vec::from_iter((0..count).map(move_matrix)));
    if stores {
        Ok(())
    } else {
        write(context, registers, "f16", &loaded)
    }
}

pub(in crate::lower) fn transpose(context: &mut Context) -> Result<()> {
    take_aligned(context);
    context.required("m8n8")?;
    context.required("trans")?;
    context.ty("b16")?;
    let [d, a] = context.operands()?;
    let (word, a) = (context.word, context.read_word(a)?);
    let seat = Seat::new(word);
    let (member, start) = (
        word.shift_right(seat.group, 1, false),
        word.shift_left(word.and(seat.group, 1), 4),
    );
    let element = |index| word.shift_right(seat.fetch(a, seat.column(index), member), start, false);
    let [low, high] = word.with_whole_warp(|| [0, 1].map(element));
    context.write(
        d,
        Type::U32,
        word.add(word.shift_left(high, 16), word.and(low, 0xffff)),
    )
}
