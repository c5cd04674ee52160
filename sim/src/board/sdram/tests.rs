//! Each rule is met at its limit, and broken a cycle short of it. The limits in cycles are worked
//! out by hand from the datasheet.

use super::*;

const NOP: Pins = Pins {
    cke: true,
    cs_n: false,
    ras_n: true,
    cas_n: true,
    we_n: true,
    bank: 0,
    address: 0,
    dqm: 0,
    data: 0,
    data_enable_n: 0xffff,
};

const fn command(code: u8, bank: u8, address: u16) -> Pins {
    Pins {
        ras_n: code & 4 != 0,
        cas_n: code & 2 != 0,
        we_n: code & 1 != 0,
        bank,
        address,
        ..NOP
    }
}

const fn driving(data: u16, pins: Pins) -> Pins {
    Pins {
        data,
        data_enable_n: 0,
        ..pins
    }
}

const fn mode(value: u16) -> Pins {
    command(0b000, 0, value)
}

const ACTIVE: Pins = command(0b011, 0, 5);
const OTHER_ACTIVE: Pins = command(0b011, 1, 5);
const READ: Pins = command(0b101, 0, 0);
const READ_AND_CLOSE: Pins = command(0b101, 0, 0x400);
const WRITE: Pins = driving(0, command(0b100, 0, 0));
const WRITE_AND_CLOSE: Pins = driving(0, command(0b100, 0, 0x400));
const PRECHARGE: Pins = command(0b010, 0, 0);
const PRECHARGE_ALL: Pins = command(0b010, 0, 0x400);
const REFRESH: Pins = command(0b001, 0, 0);
const TERMINATE: Pins = command(0b110, 0, 0);
/// Bursts of one and of four, with a CAS latency of 3.
const SINGLE: Pins = mode(0x30);
const FOURS: Pins = mode(0x32);

/// Each command comes this many cycles after the one before.
type Script<'a> = &'a [(u32, Pins)];

/// The bus at each edge, or the rule that was broken.
fn play(chip: &mut Sdram, script: Script) -> Result<Vec<u16>, &'static str> {
    let cycles = |&(gap, pins): &(u32, Pins)| (1..gap).map(|_| NOP).chain([pins]);
    let step = |pins| chip.step(&pins).map_err(|violation| violation.rule);
    script.iter().flat_map(cycles).map(step).collect()
}

fn initialised(megahertz: u32, mode: Pins) -> Sdram {
    let mut chip = Sdram::new(megahertz * 1_000_000);
    let pause = 101 * megahertz;
    let script = [
        (pause, PRECHARGE_ALL),
        (3, REFRESH),
        (9, REFRESH),
        (9, mode),
        (2, NOP),
    ];
    play(&mut chip, &script).unwrap();
    chip
}

/// At 125 MHz, so a cycle is 8 ns.
fn broken_rule(script: Script) -> Option<&'static str> {
    play(&mut initialised(125, SINGLE), script).err()
}

#[test]
fn each_delay_is_enforced_to_the_cycle() {
    let cases: [(&str, Script); 13] = [
        ("tRCD", &[(1, ACTIVE), (3, READ)]),
        ("tRCD", &[(1, ACTIVE), (3, WRITE)]),
        ("tRAS", &[(1, ACTIVE), (6, PRECHARGE)]),
        ("tRAS", &[(1, ACTIVE), (5, READ_AND_CLOSE)]),
        ("tRP", &[(1, ACTIVE), (9, PRECHARGE), (3, ACTIVE)]),
        (
            "tRP",
            &[(1, OTHER_ACTIVE), (9, PRECHARGE_ALL), (3, REFRESH)],
        ),
        ("tRP", &[(1, ACTIVE), (9, READ_AND_CLOSE), (4, ACTIVE)]),
        ("tRP", &[(1, ACTIVE), (9, WRITE_AND_CLOSE), (5, ACTIVE)]),
        ("tRRD", &[(1, ACTIVE), (2, OTHER_ACTIVE)]),
        ("tWR", &[(1, ACTIVE), (9, WRITE), (2, PRECHARGE)]),
        ("tRFC", &[(1, REFRESH), (9, ACTIVE)]),
        ("tMRD", &[(1, SINGLE), (2, ACTIVE)]),
        ("bus contention", &[(1, ACTIVE), (3, READ), (5, WRITE)]),
    ];
    for (rule, script) in cases {
        assert_eq!(broken_rule(script), None, "{rule} at its limit");
        let mut early = script.to_vec();
        early.last_mut().unwrap().0 -= 1;
        assert_eq!(broken_rule(&early), Some(rule));
    }
}

#[test]
fn the_row_cycle_can_outlast_its_parts() {
    // At 108 MHz, seven cycles are 64.8 ns: enough for tRAS and tRP, but not for tRC.
    let script = |gap| [(1, ACTIVE), (3, WRITE_AND_CLOSE), (gap, ACTIVE)];
    let broken_rule = |gap| play(&mut initialised(108, SINGLE), &script(gap)).err();
    assert_eq!([5, 4].map(broken_rule), [None, Some("tRC")]);
}

#[test]
fn commands_need_the_right_state() {
    let floating = Pins {
        data_enable_n: 0x100,
        ..WRITE
    };
    let cases: [(&str, Script); 12] = [
        ("closed row", &[(1, OTHER_ACTIVE), (9, READ)]),
        ("closed row", &[(1, ACTIVE), (9, READ_AND_CLOSE), (1, READ)]),
        ("open row", &[(1, ACTIVE), (20, ACTIVE)]),
        ("open row", &[(1, OTHER_ACTIVE), (20, REFRESH)]),
        ("open row", &[(1, ACTIVE), (20, SINGLE)]),
        (
            "auto precharge",
            &[(1, FOURS), (2, ACTIVE), (9, READ_AND_CLOSE), (3, TERMINATE)],
        ),
        (
            "auto precharge",
            &[(1, ACTIVE), (9, WRITE_AND_CLOSE), (1, PRECHARGE)],
        ),
        ("floating data", &[(1, ACTIVE), (3, floating)]),
        ("mode register", &[(1, mode(0x40))]),
        ("mode register", &[(1, mode(0xb0))]),
        ("tCK", &[(1, mode(0x20))]),
        ("CKE", &[(1, Pins { cke: false, ..NOP })]),
    ];
    for (rule, script) in cases {
        assert_eq!(broken_rule(script), Some(rule));
    }
}

#[test]
fn power_up_is_a_pause_a_precharge_two_refreshes_and_a_mode() {
    let broken_rule = |script: Script| play(&mut Sdram::new(10_000_000), script).err();
    let whole = [
        (1001, PRECHARGE_ALL),
        (1, REFRESH),
        (1, REFRESH),
        (1, SINGLE),
        (2, ACTIVE),
    ];
    assert_eq!(broken_rule(&whole), None);
    assert_eq!(broken_rule(&[(1000, PRECHARGE_ALL)]), Some("power-up"));
    for missing in 0..4 {
        let mut script = whole;
        script[missing].1 = NOP;
        assert_eq!(broken_rule(&script), Some("power-up"));
    }
}

#[test]
fn rows_must_be_closed_and_refreshed_in_time() {
    assert_eq!(broken_rule(&[(1, ACTIVE), (15_000, PRECHARGE)]), None);
    assert_eq!(
        broken_rule(&[(1, ACTIVE), (15_001, PRECHARGE)]),
        Some("tRAS max")
    );
    // 8,192 refreshes in 64 ms are one in 78.125 cycles.
    let refreshing = |gap| play(&mut initialised(10, SINGLE), &vec![(gap, REFRESH); 9000]).err();
    assert_eq!(refreshing(78), None);
    assert_eq!(refreshing(79), Some("tREF"));
}

#[test]
fn bursts_wrap_and_obey_their_masks_and_latency() {
    for latency in [2, 3] {
        let mut chip = initialised(50, mode(latency << 4 | 2));
        let masked = |dqm, pins| Pins { dqm, ..pins };
        let writes = [
            (1, ACTIVE),
            (1, driving(0x1111, command(0b100, 0, 6))),
            (1, driving(0x2222, NOP)),
            (1, driving(0x3333, NOP)),
            (1, driving(0x4444, NOP)),
            (1, masked(1, driving(0xaaaa, command(0b100, 0, 4)))),
            (1, masked(2, driving(0xbbbb, NOP))),
            (1, TERMINATE),
        ];
        play(&mut chip, &writes).unwrap();
        let read = command(0b101, 0, 4);
        let bus = play(&mut chip, &[(1, read), (8, NOP)]).unwrap();
        assert_eq!(bus[latency.into()..][..4], [0xaa33, 0x44bb, 0x1111, 0x2222]);

        // DQM hides the word two edges later, and only that one.
        let bus = play(&mut chip, &[(1, read), (2, masked(3, NOP)), (6, NOP)]).unwrap();
        let matches = (bus[latency.into()..]
            .iter()
            .zip([0xaa33, 0x44bb, 0x1111, 0x2222]))
        .map(|(&seen, stored)| seen == stored);
        assert!(matches.eq((0..4).map(|word| word + latency != 4)));
    }
}
