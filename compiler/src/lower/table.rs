//! Which function lowers each PTX opcode, and what the others would need.
//!
//! `call` is not here: it opens scopes, so `Lowering` takes it first.

use heddle_isa::Opcode;

use super::context::Context;
use super::float::half;
use super::{
    address, arithmetic, atomic, barrier, bits, compare, control, float, hints, matrix, memory,
    movement, packed, stack, texture, video, warp,
};
use crate::error::Result;

pub(super) fn lower(context: &mut Context) -> Result<()> {
    match context.opcode() {
        "add" | "sub" | "mul" | "fma" if half::is_named(context) => half::arithmetic(context),
        "abs" | "neg" if half::is_named(context) => half::change_sign(context),
        "min" | "max" if half::is_named(context) => half::extreme(context),
        "ex2" | "tanh" if half::is_named(context) => half::function(context),
        "set" | "setp" if half::is_named(context) => half::compare(context),
        "cvt" if half::is_named(context) || context.has("tf32") => half::convert(context),

        "add" | "sub" | "mul" | "mad" if float::is_named(context) => float::arithmetic(context),
        "div" if float::is_named(context) => float::function(context),
        "abs" | "neg" if float::is_named(context) => float::change_sign(context),
        "min" | "max" if float::is_named(context) => float::extreme(context),
        "cvt" if float::is_named(context) => float::convert(context),
        "fma" => float::arithmetic(context),
        "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" => {
            float::function(context)
        }
        "copysign" => float::copy_sign(context),
        "testp" => float::test(context),

        "add" | "sub" | "neg" | "min" | "max" | "set" if packed::is_named(context) => {
            packed::lower(context)
        }
        "add" | "addc" => arithmetic::add(context, Opcode::AddCarry),
        "sub" | "subc" => arithmetic::add(context, Opcode::SubtractBorrow),
        "mul" | "mad" | "madc" => arithmetic::multiply(context),
        "clmad" => bits::carryless_multiply(context),
        "mul24" | "mad24" => arithmetic::multiply_24(context),
        "div" | "rem" => arithmetic::divide(context),
        "abs" | "neg" => arithmetic::change_sign(context),
        "min" => arithmetic::extreme(context, Opcode::Minimum),
        "max" => arithmetic::extreme(context, Opcode::Maximum),
        "sad" => arithmetic::absolute_difference(context),
        "dp4a" | "dp2a" => arithmetic::dot_product(context),

        "and" => bits::logic(context, Opcode::And, Opcode::PredicateAnd),
        "or" => bits::logic(context, Opcode::Or, Opcode::PredicateOr),
        "xor" => bits::logic(context, Opcode::Xor, Opcode::PredicateXor),
        "not" => bits::not(context),
        "cnot" => bits::logical_not(context),
        "lop3" => bits::truth_table(context),
        "shl" | "shr" => bits::shift(context),
        "shf" => bits::funnel_shift(context),
        "popc" | "clz" => bits::count(context),
        "brev" => bits::reverse(context),
        "bfind" => bits::find_highest(context),
        "fns" => bits::find_nth(context),
        "bfe" => bits::extract(context),
        "bfi" => bits::insert(context),
        "bmsk" => bits::mask(context),
        "szext" => bits::extend(context),
        "prmt" => bits::permute(context),

        "setp" => compare::set_predicate(context),
        "set" => compare::set(context),
        "selp" => compare::select(context),
        "slct" => compare::select_by_sign(context),

        "mov" => movement::mov(context),
        "cvt" => movement::convert(context),

        "ld" | "ldu" => memory::load(context),
        "st" => memory::store(context),
        "cp" => memory::copy(context),
        "cvta" => address::convert(context),
        "isspacep" => address::is_in_space(context),
        "alloca" => stack::allocate(context),
        "stacksave" | "stackrestore" => stack::save_or_restore(context),

        "atom" | "red" => atomic::atomic(context),
        "bar" | "barrier" => barrier::barrier(context),
        "membar" | "fence" => barrier::fence(context),

        "mma" => matrix::multiply_add(context),
        "wmma" => matrix::fragments(context),
        "ldmatrix" | "stmatrix" => matrix::transfer(context),
        "movmatrix" => matrix::transpose(context),

        "tex" => texture::sample(context),
        "tld4" => texture::gather(context),
        "txq" | "suq" => texture::query(context),
        "suld" | "sust" | "sured" => texture::surface(context),

        "shfl" => warp::shuffle(context),
        "vote" => warp::vote(context),
        "activemask" => warp::active_mask(context),
        "match" => warp::match_values(context),
        "redux" => warp::reduce(context),
        "elect" => warp::elect(context),

        "vadd" | "vsub" | "vabsdiff" | "vmin" | "vmax" | "vshl" | "vshr" | "vset" => {
            video::scalar(context)
        }
        "vmad" => video::multiply_add(context),
        "vadd2" | "vsub2" | "vavrg2" | "vabsdiff2" | "vmin2" | "vmax2" | "vset2" => {
            video::simd(context, 2)
        }
        "vadd4" | "vsub4" | "vavrg4" | "vabsdiff4" | "vmin4" | "vmax4" | "vset4" => {
            video::simd(context, 4)
        }

        "bra" => control::branch(context),
        "brx" => control::indexed_branch(context),
        "ret" | "exit" | "trap" | "brkpt" => control::leave(context),

        "prefetch" | "prefetchu" | "applypriority" | "discard" => hints::cache(context),
        "createpolicy" => hints::create_policy(context),
        "nanosleep" | "pmevent" | "setmaxnreg" | "griddepcontrol" => hints::scheduling(context),

        opcode => Err(
            match MISSING
                .iter()
                .find(|(_, opcodes)| opcodes.split(' ').any(|name| name == opcode))
            {
                Some((feature, _)) => context.unsupported(feature),
                None => context.error("is not a known PTX instruction"),
            },
        ),
    }
}

/// The rest of PTX, by the feature that it needs.
const MISSING: [(&str, &str); 5] = [
    ("barrier objects", "mbarrier"),
    ("memory on other devices", "multimem fabric"),
    ("types on its texture handles", "istypep"),
    (
        "matrix instructions beyond one warp",
        "wgmma tcgen05 tensormap spcompress spdecompress",
    ),
    ("clusters", "mapa getctarank clusterlaunchcontrol"),
];
