use super::*;

/// The same, by the block's second warp, which has one thread.
fn second(mut cycle: Cycle) -> Cycle {
    match &mut cycle {
        Cycle::Trace(Event::Launch { slot, warp, .. }) => (*slot, *warp) = (0, 1),
        Cycle::Trace(
            Event::Issue { slot, .. }
            | Event::RegisterWrite { slot, .. }
            | Event::Access { slot, .. }
            | Event::StackWrite { slot, .. }
            | Event::Retire { slot },
        ) => *slot = 0,
        _ => panic!("no test needs this of the second warp"),
    }
    cycle
}

/// Makes an access the read or the write of an atomic.
fn atomic(mut cycle: Cycle) -> Cycle {
    if let Cycle::Trace(Event::Access { atomic, .. }) = &mut cycle {
        *atomic = true;
    }
    cycle
}

fn part(number: u8, mut cycle: Cycle) -> Cycle {
    if let Cycle::Trace(Event::Access { part, .. }) = &mut cycle {
        *part = number;
    }
    cycle
}

const ALL: u32 = u32::MAX;

/// Checks `rest` after both warps of a block of 33 threads have started. It need not end.
fn run(source: &str, rest: &[Cycle]) -> Result<(), Error> {
    let start = [
        launch(0, ALL),
        stack(true, 0, None, 0, ALL),
        second(launch(0, 1)),
        second(stack(true, 0, None, 0, 1)),
    ];
    check_launch(
        source,
        Launch::new(1, 33),
        &[&start, rest, &[Cycle::Enough]].concat(),
    )
}

#[test]
fn a_barrier_holds_a_warp_until_the_others_arrive() {
    let source = "bar\nbar\nexit";
    let (first, next) = (|pc| issue(pc, ALL, ALL), |pc| second(issue(pc, 1, 1)));
    run(
        source,
        &[first(0), next(0), first(1), next(1), next(2), first(2)],
    )
    .unwrap();
    let waits = ["the barrier still waits for 1 of"];
    assert_mismatch(run(source, &[first(0), first(1)]), Some(0), &waits);
    assert_mismatch(
        run(source, &[first(0), next(0), next(1), next(2)]),
        Some(1),
        &waits,
    );

    let alone = [
        launch(0, ALL),
        stack(true, 0, None, 0, ALL),
        first(0),
        first(1),
    ];
    assert_mismatch(
        check_launch(source, Launch::new(1, 33), &alone),
        Some(0),
        &waits,
    );
}

#[test]
fn an_access_may_not_overtake_a_store_from_before_the_barrier() {
    let overtake = |address: u32| {
        let source = format!("st.b8 [rz + 4099], rz\nbar\nld.b32 r0, [rz + {address}]\nexit");
        let rest = [
            issue(0, ALL, ALL),
            issue(1, ALL, ALL),
            second(issue(0, 1, 1)),
            second(access(0, 1, &[DATA + 3], &[0])),
            second(issue(1, 1, 1)),
            second(issue(2, 1, 1)),
            second(access(2, 1, &[address], &[])),
        ];
        run(&source, &rest)
    };
    overtake(DATA + 4).unwrap();
    assert_mismatch(overtake(DATA), Some(2), &["around a barrier", "warp 0"]);
}

#[test]
fn a_fence_waits_for_earlier_accesses() {
    let source = "st.b32 [rz + 4096], rz\nfence\nexit";
    let [store, fence, exit] = [0, 1, 2].map(|pc| second(issue(pc, 1, 1)));
    run(
        source,
        &[store, fence, second(access(0, 1, &[DATA], &[0])), exit],
    )
    .unwrap();
    assert_mismatch(
        run(source, &[store, fence, exit]),
        Some(0),
        &["past a `fence`"],
    );
}

#[test]
fn an_atomic_reads_and_then_writes_for_one_thread_after_another() {
    let source = "atom.exch r0, [rz + 4096], rz\nexit";
    let read = |mask| atomic(access(0, mask, &[DATA; 2], &[]));
    let put = |mask, value| atomic(access(0, mask, &[DATA; 2], &[value; 2]));
    let start = [issue(0, ALL, ALL), second(issue(0, 1, 1))];
    let check = |rest: &[Cycle]| run(source, &[&start, rest].concat());
    let [other_read, other_put] = [read(1), put(1, 0)].map(second);
    let found = |mask, values: &[u32]| write(0, mask, values);
    check(&[
        read(1),
        put(1, 0),
        other_read,
        other_put,
        read(2),
        put(2, 0),
        found(3, &[10, 0]),
    ])
    .unwrap();
    check(&[other_read, other_put, read(1), put(1, 0), found(1, &[0])]).unwrap();

    let next = "the next access to memory";
    for (rest, what) in [
        (&[read(2)][..], "the order of stores to one address"),
        (&[read(1), read(1)], next),
        (&[access(0, 1, &[DATA], &[])], next),
        (&[read(1), put(1, 10)], "the stored value"),
        (
            &[other_read, other_put, read(1), put(1, 0), found(1, &[10])],
            "the value of r0",
        ),
    ] {
        assert_mismatch(check(rest), Some(0), &[what]);
    }
    assert_mismatch(check(&[put(1, 0)]), None, &["an atomic's result"]);
}

#[test]
fn a_wide_load_is_served_whole_and_writes_each_word() {
    let source = "ld.b64 r0, [rz + 4104]\nmov r2, r1\nexit";
    let check = |rest: &[Cycle]| {
        let trace = [&[issue(0, 1, 1)], rest].concat();
        run(source, &trace.into_iter().map(second).collect::<Vec<_>>())
    };
    let [low, high] = [0, 1].map(|n| part(n, access(0, 1, &[DATA + 8 + 4 * u32::from(n)], &[])));
    let (r0, r1) = (write(0, 1, &[30]), write(1, 1, &[40]));
    check(&[low, r0, high, r1, issue(1, 1, 1)]).unwrap();
    assert_mismatch(check(&[high]), Some(0), &["word 1"]);
    assert_mismatch(check(&[r1]), Some(0), &["has not served them"]);
    assert_mismatch(
        check(&[low, high, write(1, 1, &[30])]),
        Some(0),
        &["the value of r1"],
    );
    assert_mismatch(
        check(&[low, high, r0, issue(1, 1, 1)]),
        Some(1),
        &["it waits for r1"],
    );
}
