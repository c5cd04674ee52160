//! Special registers. The core is one multiprocessor, and each block is a cluster of its own.

use heddle_isa::abi::{
    BLOCK_DIM_OFFSET, DYNAMIC_SHARED_OFFSET, GRID_DIM_OFFSET, MAX_BLOCK_THREADS, SHARED_GRANULE,
    WARP_SIZE,
};
use heddle_isa::{Compare, Opcode, Special};

use super::builder::{Builder, Variable};
use super::number::Number;
use crate::ir::{Class, Operand};

pub(super) fn is_vector(name: &str) -> bool {
    matches!(
        name,
        "%tid"
            | "%ntid"
            | "%ctaid"
            | "%nctaid"
            | "%clusterid"
            | "%nclusterid"
            | "%cluster_ctaid"
            | "%cluster_nctaid"
    )
}

/// The value of the special register `name`, or what is wrong with that name.
pub(super) fn read(
    word: &Builder,
    name: &str,
    component: Option<&str>,
) -> Result<Number, &'static str> {
    if is_vector(name) {
        let axis = match component {
            Some("x") => 0,
            Some("y") => 1,
            Some("z") => 2,
            Some("w") => return Ok(Operand::ZERO.into()),
            _ => return Err("needs one of the components `.x`, `.y` and `.z`"),
        };
        return Ok(along(word, name, axis).into());
    }
    let value = match name {
        "%clock64" | "%globaltimer" => clock(word),
        _ => scalar(word, name).ok_or("is not declared")?.into(),
    };
    component.map_or(Ok(value), |_| Err("has no components"))
}

fn along(word: &Builder, name: &str, axis: usize) -> Operand {
    match name {
        "%tid" => word.special([Special::ThreadX, Special::ThreadY, Special::ThreadZ][axis]),
        "%ctaid" | "%clusterid" => {
            word.special([Special::BlockX, Special::BlockY, Special::BlockZ][axis])
        }
        "%ntid" => Operand::Constant(BLOCK_DIM_OFFSET + 4 * axis as u32),
        "%nctaid" | "%nclusterid" => Operand::Constant(GRID_DIM_OFFSET + 4 * axis as u32),
        "%cluster_ctaid" => Operand::ZERO,
        _ => 1.into(),
    }
}

fn scalar(word: &Builder, name: &str) -> Option<Operand> {
    let at_lane = |bits: u32| word.shift_left(bits, word.special(Special::Lane));
    let is_one_of = |name: &str, family, count| {
        let number = name
            .strip_prefix(family)
            .and_then(|number| number.parse::<u8>().ok());
        number.is_some_and(|number| number < count)
    };
    let dynamic_shared = Operand::Constant(DYNAMIC_SHARED_OFFSET);
    Some(match name {
        "%laneid" => word.special(Special::Lane),
        "%warpid" => word.special(Special::Warp),
        "%nwarpid" => (MAX_BLOCK_THREADS / WARP_SIZE).into(),
        "%lanemask_eq" => at_lane(1),
        "%lanemask_lt" => word.subtract(at_lane(1), 1),
        "%lanemask_le" => word.subtract(at_lane(2), 1),
        "%lanemask_ge" => at_lane(!0),
        "%lanemask_gt" => at_lane(!1),
        "%clock" | "%globaltimer_lo" => word.word(Opcode::ClockLow, [Operand::ZERO; 3]),
        "%clock_hi" | "%globaltimer_hi" => word.word(Opcode::ClockHigh, [Operand::ZERO; 3]),
        "%dynamic_smem_size" => dynamic_shared,
        "%total_smem_size" | "%aggr_smem_size" => {
            let used = word.add(
                word.read(Variable::StaticShared, Class::Word),
                dynamic_shared,
            );
            word.and(
                word.add(used, SHARED_GRANULE - 1),
                SHARED_GRANULE.wrapping_neg(),
            )
        }
        "%smid" => word.word(Opcode::Core, [Operand::ZERO; 3]),
        "%nsmid" => word.word(Opcode::Cores, [Operand::ZERO; 3]),
        "%gridid" | "%cluster_nctarank" => 1.into(),
        "%cluster_ctarank" | "%current_graph_exec" => Operand::ZERO,
        "%reserved_smem_offset_begin"
        | "%reserved_smem_offset_end"
        | "%reserved_smem_offset_cap" => Operand::ZERO,
        _ if is_one_of(name, "%reserved_smem_offset_", 2) => Operand::ZERO,
        // OpenCL's driver passes the global offset in these, and a launch here has none.
        _ if is_one_of(name, "%envreg", 32) => Operand::ZERO,
        _ if is_one_of(name.trim_end_matches("_64"), "%pm", 8) => Operand::ZERO,
        _ => return None,
    })
}

/// The words are read apart. If the low one wrapped meanwhile, the moment when it did will serve.
fn clock(word: &Builder) -> Number {
    let [before, low, high] = [Opcode::ClockHigh, Opcode::ClockLow, Opcode::ClockHigh]
        .map(|opcode| word.word(opcode, [Operand::ZERO; 3]));
    let steady = word.compare(Compare::Equal, false, before, high);
    Number::pair(word.select(steady, low, 0), high)
}
