//! The launches that exercise a whole core.

use anyhow::{Result, bail, ensure};
use heddle_compiler::Options;
use heddle_isa::abi::{BANK_PARAMETER_BYTES, MAX_BLOCK_THREADS, WARP_SIZE};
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
    /// Each opcode that is not assigned, or that needs a unit which the core lacks.
    Unassigned,
    /// The far end of memory and of the constant bank.
    Extremes,
    /// Every word of shared memory, and the longest block in each direction.
    Expanses,
    /// Each atomic in each memory, with a word for each thread and with one for all.
    Atomics,
    /// Branches within branches, deeper than random programs go.
    Nesting,
    /// Half of a warp waits for the other at a `warp.sync`, which a core with a stack lacks.
    CrossedWaits,
    /// Pairs of slow instructions that nothing holds back flood the queues to their units.
    Crowding,
    /// The same, for each optional unit that the core has.
    CrowdedUnits,
    /// The scalar path's writes take every bank, so the results of each optional unit back up.
    StarvedUnits,
    /// Loads whose addresses repeat from beat to beat, in each way that they can.
    Repeats,
    /// Launches of every priority, in more streams than the GPU has, and then one that faults.
    Streams,
}

/// The directed jobs, and `programs` random ones from `first_seed` on.
pub fn jobs(first_seed: u64, programs: u64) -> impl Iterator<Item = Job> {
    let mut random = (first_seed..first_seed + programs).map(Job::Random);
    let examples = ["reduce", "histogram", "softmax", "hash64", "stencil"].map(Job::Example);
    let directed = [
        Job::Faults,
        Job::Unassigned,
        Job::Extremes,
        Job::Expanses,
        Job::Atomics,
        Job::Nesting,
        Job::CrossedWaits,
        Job::Crowding,
        Job::CrowdedUnits,
        Job::StarvedUnits,
        Job::Repeats,
        Job::Streams,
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
            Self::Expanses => expanses(device),
            Self::Atomics => atomics(device),
            Self::Nesting => nesting(device),
            Self::CrossedWaits => crossed_waits(device),
            Self::Crowding => crowding(device),
            Self::CrowdedUnits => crowded_units(device),
            Self::StarvedUnits => starved_units(device),
            Self::Repeats => repeats(device),
            Self::Streams => streams(device),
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
    for code in 0..1 << OPCODE.width {
        // The host would refuse a word that is legal on another core.
        let stray_bits = match Opcode::from_code(code) {
            None => 0,
            Some(opcode) if !device.config().has_unit(opcode.unit()) => 3 << 25,
            Some(_) => continue,
        };
        // The guard is `pt`, as for `exit`.
        let word = assemble("exit.s", "exit")?.words()[0] ^ Opcode::Exit as u64 ^ code ^ stray_bits;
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

fn expanses(device: &mut Device) -> Result<()> {
    let bytes = device.config().shared_bytes();
    let pass = |label: &str, access: &str| {
        format!(
            "shl r1, r0, 2
            {label}: setp.lt.u32 p0, r1, {bytes}
            @p0 {access}
            add r1, r1, 512
            @p0 bra {label}
            bar"
        )
    };
    let filling = format!(
        ".shared {bytes}\ns2r r0, %tid.x\n{}\n{}\nexit",
        pass("write", "st.b32 [r1 + shared], r1"),
        pass("read", "ld.b32 r2, [r1 + shared]"),
    );
    let naming = "s2r r0, %tid.x\ns2r r1, %tid.y\ns2r r2, %tid.z\nexit";
    let most = (WARP_SIZE * device.config().warps()).min(MAX_BLOCK_THREADS);
    let launches = [
        (filling.as_str(), (128, 1, 1)),
        (naming, (most, 1, 1)),
        (naming, (1, most, 1)),
        (naming, (1, 2, 64)),
        (naming, (most / 64, 1, 64)),
    ];
    for (text, block) in launches {
        let kernel = assemble("expanses.s", text)?;
        let stats = device.launch(&kernel, Launch::new(2, block), &[])?.wait()?;
        ensure!(stats.checked, "it is not checked");
    }
    Ok(())
}

fn atomics(device: &mut Device) -> Result<()> {
    let of_any_width = "add umin smin umax smax and or xor exch".split(' ');
    let wide = (of_any_width.clone()).map(|it| format!("atom.b64.{it} r8, [r2], r4"));
    let plain = of_any_width.chain(["fadd", "inc", "dec"]);
    let swaps = ["", ".b16", ".b64", ".b128"].map(|it| format!("atom.cas{it} r8, [r1], r8, r4"));
    let all = (plain.map(|it| format!("atom.{it} r8, [r3], r4")))
        .chain(wide)
        .chain(swaps);
    let stir = "\nmad r4, r4, r5, r8\nxor r5, r5, r4\n";
    let all = String::from_iter(all.map(|it| it + stir));
    let round = |base: &str, mask: u32| {
        format!(
            "and r3, r0, {mask}
            lea r1, r3, 4, {base}
            lea r2, r3, 3, {base}
            lea r3, r3, 2, {base}
            st.b128 [r1], r4
            {all}
            ld.b128 r8, [r1]\n"
        )
    };
    let rounds = ["c[data]", "shared"].map(|base| round(base, 31) + &round(base, 0));
    let text = format!(
        ".param u64 data
        .shared 512
        s2r r0, %laneid
        mul r4, r0, 0x9e3779b9
        mul r5, r4, r4
        xor r6, r5, -1
        mul r7, r6, r4
        {}exit",
        rounds.concat()
    );
    let data = device.alloc::<u8>(512)?;
    let kernel = assemble("atomics.s", &text)?;
    let stats = (device.launch(&kernel, Launch::new(1, 32), &[(&data).into()])?).wait()?;
    device.free(data)?;
    ensure!(stats.checked, "it is not checked");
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

/// For each optional unit that the core has, runs a block on `body` of one of its instructions.
/// A `#` in that instruction stands for its destination.
fn on_each_unit(device: &mut Device, threads: u32, body: impl Fn(&str) -> String) -> Result<()> {
    let instructions = [
        "dmul #, rz, rz",
        "hmul #, rz, rz",
        "mma.f16 #, rz, rz, rz",
        "tex.2d #, rz, c[&texture], rz",
    ];
    for (unit, instruction) in Unit::OPTIONAL.into_iter().zip(instructions) {
        if device.config().has_unit(unit) {
            let body = body(instruction);
            let text =
                format!(".variable texture, 32, 32\n.pointer texture, 0, texture\n{body}exit");
            let kernel = assemble("units.s", &text)?;
            let stats = device
                .launch(&kernel, Launch::new(1, threads), &[])?
                .wait()?;
            ensure!(stats.checked, "it is not checked");
        }
    }
    Ok(())
}

fn crowded_units(device: &mut Device) -> Result<()> {
    on_each_unit(device, 256, |it| (it.replace('#', "rz") + "\n").repeat(20))
}

fn starved_units(device: &mut Device) -> Result<()> {
    let threads = WARP_SIZE * device.config().warps().min(16);
    on_each_unit(device, threads, |it| {
        let round = |turn: u32| {
            let instruction = it.replace('#', &format!("r{}", 8 + 4 * (turn % 2)));
            let scalars = (0..3).map(|index| format!("mov r{}, 1\n", (3 * turn + index) % 8));
            format!("{instruction}\n{}", String::from_iter(scalars))
        };
        // A loop, since fetch would hold back straight code.
        format!(
            "mov r16, 0
            again: add r16, r16, 1
            setp.lt.u32 p0, r16, 4
            {}@p0 bra again\n",
            String::from_iter((0..4).map(round))
        )
    })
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

fn streams(device: &mut Device) -> Result<()> {
    let example = Example::find("vecadd").expect("the example exists");
    let kernel = example.compile(&Options::default())?;
    let priorities = [0, 7, 2, 5, 0, 0, 7, 3];
    let sizes = (0..priorities.len()).map(|index| [1500, 130, 300][index % 3]);
    let problems = Result::<Vec<_>>::from_iter(sizes.map(|size| example.prepare(device, size)))?;
    let mut streams = device.streams();
    for ((stream, problem), priority) in (0..).zip(&problems).zip(priorities) {
        streams.set_priority(stream, priority);
        streams.delay(stream, 100 * u64::from(stream));
        streams.launch(stream, &kernel, problem.launch, &problem.arguments)?;
    }
    let finished = streams.wait()?;
    ensure!(
        finished.iter().all(|it| it.stats.checked),
        "it is not checked"
    );
    problems.iter().try_for_each(|it| it.verify(device))?;

    let trap = assemble("trap.s", ".kernel last\ntrap")?;
    let mut streams = device.streams();
    for (stream, problem) in (0..3).zip(&problems) {
        streams.launch(stream, &kernel, problem.launch, &problem.arguments)?;
    }
    streams.launch(3, &trap, Launch::new(1, 32), &[])?;
    match streams.wait() {
        Err(Error::Fault(fault)) if fault.kernel.as_deref() == Some("last") => Ok(()),
        Err(error) => Err(error.into()),
        Ok(_) => bail!("it does not fault"),
    }
}
