use super::*;

const KERNEL: &str = "s2r r0, %tid.x
    lea r1, r0, 2, 4096
    ld.b32 r2, [r1]
    setp.lt.u32 p0, r0, 1
    @p0 bra skip
    add r2, r2, 1
    skip: st.b32 [r1], r2
    exit";

const ADDRESSES: [u32; 4] = [DATA, DATA + 4, DATA + 8, DATA + 12];

fn right() -> Vec<Cycle> {
    vec![
        launch(0, 0xf),
        stack(true, 0, None, 0, 0xf),
        issue(0, 0xf, 0xf),
        write(0, 0xf, &[0, 1, 2, 3]),
        issue(1, 0xf, 0xf),
        // Cycle 5.
        write(1, 0xf, &ADDRESSES),
        issue(2, 0xf, 0xf),
        issue(3, 0xf, 0xf),
        predicate(0, 0xf, 0x1),
        access(2, 0xf, &ADDRESSES, &[]),
        // Cycle 10.
        write(2, 0xc, &[0, 0, 30, 40]),
        write(2, 0x3, &[10, 20]),
        issue(4, 0xf, 0x1),
        stack(false, 0, None, 6, 0xf),
        stack(true, 1, Some(6), 5, 0xe),
        // Cycle 15.
        issue(5, 0xe, 0xe),
        stack(true, 0, None, 6, 0xf),
        write(2, 0xe, &[0, 21, 31, 41]),
        issue(6, 0xf, 0xf),
        issue(7, 0xf, 0xf),
        // Cycle 20.
        access(6, 0xf, &ADDRESSES, &[10, 21, 31, 41]),
        Cycle::Port(DATA + 4, 21),
        Cycle::Port(DATA + 8, 31),
        Cycle::Port(DATA + 12, 41),
        retire(),
    ]
}

fn edited(edit: impl FnOnce(&mut Vec<Cycle>)) -> Result<(), Error> {
    let mut trace = right();
    edit(&mut trace);
    check(KERNEL, 1, &trace)
}

fn replacing(cycle: usize, wrong: Cycle) -> Result<(), Error> {
    edited(|trace| trace[cycle] = wrong)
}

fn inserting(cycle: usize, extra: Cycle) -> Result<(), Error> {
    edited(|trace| trace.insert(cycle, extra))
}

fn without(cycle: usize) -> Result<(), Error> {
    edited(|trace| _ = trace.remove(cycle))
}

#[test]
fn the_right_trace_passes() {
    check(KERNEL, 1, &right()).unwrap();
}

#[test]
fn a_wrong_value_is_reported_in_full() {
    let error = replacing(17, write(2, 0xe, &[0, 21, 95, 0])).unwrap_err();
    let report = "the RTL and the model disagree on the value of r2 in lane 2
  RTL:   0x0000005f (95)
  model: 0x0000001f (31)
  in block (0, 0, 0), warp 0, lanes 2-3
  at PC 5: add r2, r2, 1
  from k.s:6
  in cycle 17";
    assert_eq!(error.to_string(), report);
}

#[test]
fn wrong_launches() {
    assert_mismatch(
        replacing(0, launch(1, 0xf)),
        None,
        &["the next warp", "block (1, 0, 0)"],
    );
    assert_mismatch(
        replacing(0, launch(0, 0x1f)),
        Some(0),
        &["starts with", "lane 4"],
    );
    assert_mismatch(without(0), None, &["slot 3", "empty"]);
    assert_mismatch(
        inserting(3, launch(1, 0xf)),
        Some(0),
        &["another warp takes its slot"],
    );
    assert_mismatch(inserting(25, launch(1, 0xf)), None, &["none is left"]);
    assert_mismatch(
        inserting(1, Cycle::Trace(Event::Retire { slot: 32 })),
        None,
        &["32 slots"],
    );
    assert_mismatch(
        check(KERNEL, 2, &right()),
        None,
        &["block (1, 0, 0) has yet to start"],
    );
}

#[test]
fn wrong_issues() {
    assert_mismatch(
        replacing(15, issue(6, 0xe, 0xe)),
        Some(4),
        &["RTL:   PC 6", "model: PC 5"],
    );
    assert_mismatch(
        replacing(15, issue(5, 0xf, 0xf)),
        Some(5),
        &["the active mask", "lane 0\n"],
    );
    assert_mismatch(
        replacing(12, issue(4, 0xf, 0x3)),
        Some(4),
        &["the execute mask", "lane 1\n"],
    );
    assert_mismatch(
        inserting(20, issue(8, 0xf, 0xf)),
        Some(7),
        &["every thread has exited"],
    );
}

#[test]
fn an_instruction_may_not_issue_before_what_it_reads_or_writes() {
    // An arithmetic result may come one cycle after the issue, and no later.
    edited(|trace| trace.swap(3, 4)).unwrap();
    assert_mismatch(
        edited(|trace| {
            trace.swap(3, 4);
            trace.insert(4, Cycle::Port(DATA, 10));
        }),
        Some(1),
        &["waits for r0 from PC 0"],
    );
    assert_mismatch(without(8), Some(4), &["waits for p0 from PC 3"]);
    assert_mismatch(
        without(11),
        Some(5),
        &["waits for r2 from PC 2", "lanes 0-1"],
    );
    let late = [
        issue(1, 0xf, 0xf),
        Cycle::Port(DATA, 10),
        write(0, 0xf, &[1; 4]),
    ];
    let overwrite = [&right()[..3], &late].concat();
    assert_mismatch(
        check("mov r0, 1\nmov r0, 2\nexit", 1, &overwrite),
        Some(1),
        &["waits for r0"],
    );
}

#[test]
fn wrong_writes() {
    assert_mismatch(
        replacing(8, predicate(0, 0xf, 0x5)),
        Some(3),
        &["p0 in lane 2", "RTL:   true"],
    );
    assert_mismatch(
        replacing(3, write(4, 0xf, &[0, 1, 2, 3])),
        Some(0),
        &["r4", "it writes r0"],
    );
    assert_mismatch(
        replacing(17, write(2, 0xf, &[10, 21, 31, 41])),
        Some(5),
        &["lane 0\n"],
    );
    assert_mismatch(
        inserting(11, right()[10]),
        Some(2),
        &["still due is lanes 0-1"],
    );
    assert_mismatch(inserting(4, right()[3]), Some(0), &["no write is due"]);
    assert_mismatch(
        edited(|trace| trace.swap(9, 10)),
        Some(2),
        &["has not served them"],
    );
    let lost = [&right()[..3], &[issue(1, 0xf, 0xf), retire()]].concat();
    assert_mismatch(
        check("mov r0, 1\nexit", 1, &lost),
        Some(0),
        &["r0 has not been written"],
    );
}

#[test]
fn wrong_stack_entries() {
    assert_mismatch(
        replacing(13, stack(false, 0, None, 6, 0xe)),
        Some(4),
        &["SIMT stack"],
    );
    assert_mismatch(
        replacing(14, stack(true, 1, Some(7), 5, 0xe)),
        Some(4),
        &["reconverge at 7"],
    );
    assert_mismatch(
        replacing(16, stack(true, 1, None, 6, 0xf)),
        Some(5),
        &["top entry 1"],
    );
    assert_mismatch(without(16), Some(5), &["issues without it"]);
    assert_mismatch(inserting(17, right()[16]), Some(5), &["none is due"]);
}

#[test]
fn wrong_accesses() {
    let addresses = [DATA, DATA, DATA + 8, DATA + 12];
    assert_mismatch(
        replacing(9, access(2, 0xf, &addresses, &[])),
        Some(2),
        &["address in lane 1"],
    );
    assert_mismatch(
        replacing(9, access(6, 0xf, &ADDRESSES, &[])),
        Some(2),
        &["load at PC 6"],
    );
    assert_mismatch(
        replacing(9, access(2, 0xf, &ADDRESSES, &[0])),
        Some(2),
        &["store at PC 2"],
    );
    assert_mismatch(
        replacing(9, access(2, 0x1f, &ADDRESSES, &[])),
        Some(2),
        &["lanes 0-4"],
    );
    let data = [10, 21, 31, 42];
    assert_mismatch(
        replacing(20, access(6, 0xf, &ADDRESSES, &data)),
        Some(6),
        &["value in lane 3"],
    );
    assert_mismatch(inserting(21, right()[20]), Some(6), &["none is due"]);
    assert_mismatch(without(20), Some(6), &["has not been served"]);
}

#[test]
fn stores_to_one_address_go_in_ascending_order() {
    let store = |mask| access(1, mask, &[DATA; 4], &[0, 1, 2, 3]);
    let run = |masks: [u32; 2]| {
        let end = [issue(2, 0xf, 0xf), Cycle::Port(DATA, 3), retire()];
        let trace = [&right()[..5], &masks.map(store), &end].concat();
        check("s2r r0, %tid.x\nst.b32 [rz + 4096], r0\nexit", 1, &trace)
    };
    run([0x3, 0xc]).unwrap();
    assert_mismatch(run([0xc, 0x3]), Some(1), &["order of stores"]);
}

#[test]
fn wrong_bytes_at_the_memory_port() {
    let parts = ["memory at 0x1008 in lane 2", "(63)", "(31)", "cycle 22"];
    assert_mismatch(replacing(22, Cycle::Port(DATA + 8, 63)), Some(6), &parts);
    assert_mismatch(
        without(22),
        Some(6),
        &["memory at 0x1008", "(30)", "cycle 20"],
    );
    assert_mismatch(
        inserting(2, Cycle::Port(DATA + 64, 1)),
        None,
        &["memory at 0x1040", "cycle 2"],
    );
}

#[test]
fn wrong_endings() {
    assert_mismatch(replacing(19, retire()), Some(6), &["the warp retires"]);
    assert_mismatch(replacing(18, retire()), Some(6), &["has yet to issue"]);
    assert_mismatch(without(24), Some(7), &["has yet to retire"]);
    assert_mismatch(
        replacing(17, Cycle::Hang),
        Some(5),
        &["no more progress", "r2 has not been"],
    );
    assert_mismatch(
        inserting(25, Cycle::Hang),
        None,
        &["every warp has finished"],
    );
    assert_mismatch(
        inserting(0, Cycle::Miscount),
        None,
        &["thread_instructions", "32", "31"],
    );
}
