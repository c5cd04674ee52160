//! The launches that exercise a whole core.

use anyhow::{Result, bail, ensure};
use heddle_compiler::Options;
use heddle_isa::abi::BANK_PARAMETER_BYTES;
use heddle_isa::encoding::OPCODE;
use heddle_isa::{Launch, Opcode, Unit, assemble};
use heddle_sim::{Argument, Cause, Device, Error};
use heddle_testbenches::kernels::Example;
use heddle_testbenches::system::run_random_program;

/// Something to run on a device that is in lockstep.
#[derive(Clone, Copy, Debug)]
pub enum Job {
    Random(u64),
    Example(&'static str),
    /// Each fault, in a block and at a PC with many bits set, and then an abort.
    Faults,
    /// Each opcode that is not assigned.
    Unassigned,
    /// The far end of memory and of the constant bank.
    Extremes,
    /// Branches within branches, deeper than random programs go.
    Nesting,
    /// Half of a warp waits for the other at a `warp.sync`, which a core with a stack lacks.
    CrossedWaits,
    /// Pairs of slow instructions that nothing holds back flood the queues to their units.
    Crowding,
    /// The same, for each optional unit that the core has.
    CrowdedUnits,
    /// Loads whose addresses repeat from beat to beat, in each way that they can.
    Repeats,
}

/// The directed jobs, and `programs` random ones from `first_seed` on.
pub fn jobs(first_seed: u64, programs: u64) -> impl Iterator<Item = Job> {
    let mut random = (first_seed..first_seed + programs).map(Job::Random);
    let examples = ["reduce", "histogram", "softmax", "hash64", "stencil"].map(Job::Example);
    let directed = [
        Job::Faults,
        Job::Unassigned,
        Job::Extremes,
        Job::Nesting,
        Job::CrossedWaits,
        Job::Crowding,
        Job::CrowdedUnits,
        Job::Repeats,
    ]
    .into_iter()
    .chain(examples);
    random.next().into_iter().chain(directed).chain(random)
}

impl Job {
    pub fn run(self, device: &mut Device) -> Result<()> {
        match self {
            Self::Random(seed) => run_random_program(device, seed),
            Self::Example(name) => example(name, device),
            Self::Faults => faults(device),
            Self::Unassigned => unassigned(device),
            Self::Extremes => extremes(device),
            Self::Nesting => nesting(device),
            Self::CrossedWaits => crossed_waits(device),
            Self::Crowding => crowding(device),
            Self::CrowdedUnits => crowded_units(device),
            Self::Repeats => repeats(device),
        }
    }
}

fn example(name: &str, device: &mut Device) -> Result<()> {
    let example = Example::find(name).expect("the example exists");
    let kernel = example.compile(&Options::default().max_registers(16))?;
    ensure!(
        example.run(device, &kernel, 200)?.checked,
        "it is not checked"
    );
    Ok(())
}

fn faults(device: &mut Device) -> Result<()> {
    let after_stores = "st.b32 [rz + local], r0\n".repeat(8) + "trap";
    let cases = [
        ("trap", Cause::Trap),
        (&after_stores, Cause::Trap),
        (".word 0", Cause::IllegalInstruction),
        ("ld.b32 r0, [rz + 0x7fffe]", Cause::Misaligned),
        ("st.b32 [rz - 4], r0", Cause::OutOfRange),
        ("again: bra again", Cause::CycleLimit),
    ];
    for (instruction, cause) in cases {
        let text = format!(
            ".local 4
            s2r r0, %ctaid.x
            s2r r1, %ctaid.y
            s2r r2, %ctaid.z
            s2r r3, %tid.x
            mul r0, r0, r1
            mad r0, r0, r2, rz
            mul r0, r0, r3
            setp.gt.u32 p0, r0, 35
            @p0 bra far
            exit
            {}
            far: {instruction}
            exit",
            ".word 0\n".repeat(4000)
        );
        let kernel = assemble("fault.s", &text)?;
        let pending = device.launch(&kernel, Launch::new((2, 2, 2), 40), &[])?;
        match pending.max_cycles(8000).wait() {
            Err(Error::Fault(fault)) if fault.cause == cause => {}
            Err(error) => return Err(error.into()),
            Ok(_) => bail!("`{instruction}` does not fault"),
        }
    }
    Ok(())
}

fn unassigned(device: &mut Device) -> Result<()> {
    for code in (0..1 << OPCODE.width).filter(|&code| Opcode::from_code(code).is_none()) {
        // The guard is `pt`, as for `exit`.
        let word = assemble("exit.s", "exit")?.words()[0] ^ Opcode::Exit as u64 ^ code;
        let kernel = assemble("unassigned.s", &format!(".word {word:#x}\nexit"))?;
        match device.launch(&kernel, Launch::new(1, 1), &[])?.wait() {
            Err(Error::Fault(fault)) if fault.cause == Cause::IllegalInstruction => {}
            Err(error) => return Err(error.into()),
            Ok(_) => bail!("opcode {code:#x} does not fault"),
        }
    }
    Ok(())
}

/// Puts data, code and local memory at the top of memory, and touches lines whose addresses differ
/// in each one bit.
fn extremes(device: &mut Device) -> Result<()> {
    let bytes = device.config().memory_bytes() - (1 << 18);
    let filler = BANK_PARAMETER_BYTES - 8;
    let text = format!(
        ".param bytes filler, {filler}, 8
        .param u64 data
        .local 8
        s2r r0, %laneid
        mov r1, 1
        shl r1, r1, r0
        and r1, r1, -4
        setp.lt.u32 p0, r0, {}
        @!p0 exit
        add r1, r1, c[data]
        xor r2, r0, c[filler + {}]
        st.b32 [rz + local + 4], r2
        st.b32 [r1], r2
        ld.b32 r2, [r1]
        ld.b32 r3, [rz + local + 4]
        atom.add r3, [r1], r3
        ld.b32 r2, [r1]
        ld.b32.const r3, [r1 + 44]
        exit",
        bytes.ilog2() + 1,
        filler - 4,
    );
    let kernel = assemble("extremes.s", &text)?;
    let data = device.alloc::<u8>(bytes as usize)?;
    let pattern = Argument::bytes(Vec::from_iter((0..filler).map(|index| (index * 37) as u8)));
    let outcome = (device.launch(&kernel, Launch::new(1, 32), &[pattern, (&data).into()]))
        .and_then(|pending| pending.wait());
    device.free(data)?;
    ensure!(outcome?.checked, "it is not checked");
    Ok(())
}

/// Splits a thread off at each level. The rest then split again, and exit on both sides of the join.
fn nesting(device: &mut Device) -> Result<()> {
    let innermost = "setp.lt.u32 p0, r0, 28
        setp.ge.u32 p1, r0, 0
        @p0 bra other
        @p1 exit
        bra join
        other: @p1 exit
        join: nop";
    let body = (0..24).rev().fold(innermost.to_owned(), |inner, level| {
        format!(
            "setp.eq.u32 p0, r0, {level}
            @p0 bra else{level}
            {inner}
            bra end{level}
            else{level}: add r1, r0, 1
            end{level}: nop"
        )
    });
    let kernel = assemble("nesting.s", &format!("s2r r0, %laneid\n{body}\nexit"))?;
    match device.launch(&kernel, Launch::new(2, 64), &[])?.wait() {
        Err(Error::Fault(fault)) if fault.cause == Cause::StackOverflow => {}
        outcome => ensure!(outcome?.checked, "it is not checked"),
    }
    Ok(())
}

fn crossed_waits(device: &mut Device) -> Result<()> {
    let text = "s2r r0, %laneid\nsetp.lt.u32 p0, r0, 16\n@p0 warp.sync -1\nbar\nexit";
    let expected = match device.config().has_independent_threads() {
        true => Cause::Deadlock,
        false => Cause::IllegalInstruction,
    };
    let kernel = assemble("crossed.s", text)?;
    match device.launch(&kernel, Launch::new(1, 32), &[])?.wait() {
        Err(Error::Fault(fault)) if fault.cause == expected => Ok(()),
        Err(error) => Err(error.into()),
        Ok(_) => bail!("it does not fault"),
    }
}

fn crowding(device: &mut Device) -> Result<()> {
    let burst = "mov rz, 1\n".to_owned() + &"st.b32 [rz + local], rz\n".repeat(7);
    let pairs = burst.repeat(6) + &"rcp rz, r0\n".repeat(24);
    let kernel = assemble(
        "crowding.s",
        &format!(".local 4\ns2r r0, %laneid\nnop\n{pairs}exit"),
    )?;
    let stats = device.launch(&kernel, Launch::new(4, 128), &[])?.wait()?;
    ensure!(stats.checked, "it is not checked");
    Ok(())
}

fn crowded_units(device: &mut Device) -> Result<()> {
    let instructions = [
        "dmul rz, rz, rz",
        "hmul rz, rz, rz",
        "mma.f16 rz, rz, rz, rz",
        "tex.2d rz, rz, c[&texture], rz",
    ];
    for (unit, instruction) in Unit::OPTIONAL.into_iter().zip(instructions) {
        if device.config().has_unit(unit) {
            let flood = format!("{instruction}\n").repeat(20);
            let text =
                format!(".variable texture, 32, 32\n.pointer texture, 0, texture\n{flood}exit");
            device
                .launch(&assemble("crowd.s", &text)?, Launch::new(1, 256), &[])?
                .wait()?;
        }
    }
    Ok(())
}

fn repeats(device: &mut Device) -> Result<()> {
    let text = ".shared 64
        s2r r0, %tid.x
        s2r r1, %tid.y
        st.b8 [r0 + shared], r0
        bar
        ld.u8 r2, [r0 + shared]
        ld.u8 r3, [r1 + shared]
        ld.b128 r4, [rz + shared]
        exit";
    let kernel = assemble("repeats.s", text)?;
    let stats = device
        .launch(&kernel, Launch::new(2, (16, 4)), &[])?
        .wait()?;
    ensure!(stats.checked, "it is not checked");
    Ok(())
}
