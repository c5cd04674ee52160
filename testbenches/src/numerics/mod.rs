//! Checks the floating-point instructions against references that share nothing with Heddle:
//! `rustc_apfloat`, which is LLVM's software floats, and `f64` maths for the special functions.
//!
//! Each check launches kernels of one instruction on a [`Device`], so it tests whichever backend
//! that has. In lockstep, it tests the RTL and the model at once.

pub(crate) mod cases;
pub mod formats;
pub mod matrices;
pub(crate) mod reference;
pub mod special;
pub mod textures;
pub mod units;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use heddle_isa::abi::SHARED_WINDOW;
use heddle_isa::{Instruction, Launch, Opcode, Operand, Predicate, Register, Slot, Unit, assemble};
use heddle_sim::Device;

/// The threads of one launch. With no more, each row of sources is within an address's offset.
const MOST_THREADS: usize = 1 << 13;

/// The opcodes of one unit.
pub fn opcodes(unit: Unit) -> impl Iterator<Item = Opcode> {
    let all = Opcode::ALL.iter().copied();
    all.filter(move |opcode| opcode.unit() == unit)
}

/// An opcode with every combination of its modifiers, but for `fsetp`'s way of combining.
pub(crate) fn variants(opcode: Opcode) -> Vec<Instruction> {
    let mut variants = vec![Instruction::new(opcode)];
    for &slot in opcode.slots().iter().filter(|&&slot| slot != Slot::Combine) {
        let choices = |&(mut variant): &Instruction| {
            (0..).map_while(move |value| variant.set_modifier(slot, value).map(|()| variant))
        };
        let expanded: Vec<_> = variants.iter().flat_map(choices).collect();
        // A slot that is an operand has no choices.
        if !expanded.is_empty() {
            variants = expanded;
        }
    }
    variants
}

/// Checks every variant of a float opcode bit for bit, on at least `count` cases in all, and says
/// how many there were.
pub fn check_float(device: &mut Device, opcode: Opcode, count: usize, seed: u64) -> Result<usize> {
    let mut random = Rng::with_seed(seed);
    // Saturation hides most results, so those variants get fewer cases.
    let weight = |variant: &Instruction| if variant.saturate { 1 } else { 7 };
    let variants = variants(opcode);
    let total: usize = variants.iter().map(weight).sum();
    let mut checked = 0;
    for variant in variants {
        let share = (count * weight(&variant)).div_ceil(total);
        let cases: Vec<_> = (0..share.next_multiple_of(32))
            .map(|_| cases::operands(&mut random, opcode))
            .collect();
        compare(&variant, &cases, &run(device, variant, &cases)?)?;
        checked += cases.len();
    }
    Ok(checked)
}

/// Checks `atom.fadd` on `count` cases in global memory, where it flushes, and as many in shared
/// memory, where it does not.
pub fn check_atomic_add(device: &mut Device, count: usize, seed: u64) -> Result<()> {
    let mut random = Rng::with_seed(seed);
    let mut add = Instruction::new(Opcode::FloatAdd);
    let shared = format!("s2r r4, %tid.x\nlea r4, r4, 2, {SHARED_WINDOW}\nst.b32 [r4], r0");
    for (flush, place) in [(true, "mov r4, r8"), (false, &shared)] {
        add.flush = flush;
        let cases: Vec<_> = (0..count)
            .map(|_| cases::operands(&mut random, add.opcode))
            .collect();
        let body = format!("{place}\natom.fadd r0, [r4], r1\nld.b32 r0, [r4]");
        compare(
            &add,
            &cases,
            run_body::<_, 1>(device, &body, 2, &cases)?.as_flattened(),
        )
        .context("as `atom.fadd`")?;
    }
    Ok(())
}

fn compare(instruction: &Instruction, cases: &[[u32; 3]], results: &[u32]) -> Result<()> {
    for (&case, &actual) in cases.iter().zip(results) {
        let expected = reference::evaluate(instruction, case);
        ensure!(
            actual == expected,
            "`{instruction}` of {case:08x?} gives {actual:08x}, not {expected:08x}"
        );
    }
    Ok(())
}

/// The result of `instruction` for each `[a, b, c]`. A predicate comes back as 0 or 1.
fn run(device: &mut Device, mut instruction: Instruction, cases: &[[u32; 3]]) -> Result<Vec<u32>> {
    let opcode = instruction.opcode;
    let register = |index| Register::new(index).context("no such register");
    (instruction.dest, instruction.a) = (register(0)?, register(0)?);
    (instruction.b, instruction.c) = (Operand::Register(register(1)?), register(2)?);
    instruction.predicate_dest = Predicate::new(0).context("no such predicate")?;
    let has_b = opcode.has(Slot::WideB) || opcode.has(Slot::FloatB);
    let sources = 1 + usize::from(has_b) + usize::from(opcode.has(Slot::C));

    let mut body = instruction.to_string();
    if opcode.has(Slot::PredicateDest) {
        body += "\nsel r0, rz, 1, !p0";
    }
    Ok(run_body::<_, 1>(device, &body, sources, cases)?.into_flattened())
}

/// Runs assembly with a thread for each case, and gives each thread's first `M` registers. It starts
/// with the sources in `r0` and up, and the address of the first in `r8`.
fn run_body<const N: usize, const M: usize>(
    device: &mut Device,
    body: &str,
    sources: usize,
    cases: &[[u32; N]],
) -> Result<Vec<[u32; M]>> {
    if cases.len() > MOST_THREADS {
        let launches = cases.chunks(MOST_THREADS);
        let results = launches.map(|cases| run_body(device, body, sources, cases));
        return Ok(results.collect::<Result<Vec<_>>>()?.concat());
    }

    // Each source has a row of its own, and the results replace the first ones.
    let block = if cases.len() >= 1024 { 256 } else { 32 };
    let threads = cases.len().next_multiple_of(block);
    let mut words = vec![0; sources * threads];
    let mut text = String::from(
        ".kernel one
        .param u64 rows
        .shared 1024
        s2r r8, %tid.x
        s2r r0, %ctaid.x
        mad r8, r0, c[ntid.x], r8
        lea r8, r8, 2, c[rows]\n",
    );
    for (source, row) in words.chunks_mut(threads).enumerate() {
        row.iter_mut()
            .zip(cases)
            .for_each(|(word, case)| *word = case[source]);
        text += &format!("ld.b32 r{source}, [r8 + {}]\n", 4 * source * threads);
    }
    text += body;
    for result in 0..M {
        text += &format!("\nst.b32 [r8 + {}], r{result}", 4 * result * threads);
    }
    let kernel = assemble("one.s", &(text + "\nexit\n"))?;

    let rows = device.upload(&words)?;
    let launch = Launch::new((threads / block) as u32, block as u32);
    let stats = device.launch(&kernel, launch, &[(&rows).into()])?.wait()?;
    ensure!(
        stats.checked || stats.cycles.is_none(),
        "the RTL did not run in lockstep"
    );
    let words = device.read(&rows)?;
    device.free(rows)?;
    let results = |thread| std::array::from_fn(|result| words[result * threads + thread]);
    Ok((0..cases.len()).map(results).collect())
}
