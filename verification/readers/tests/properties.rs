//! Each reader, on damaged samples, on values that it must read back exactly, and past its limits.

use std::path::Path;

use heddle::data::{Array, Format};
use heddle_hw::board::protocol::{ESCAPE, ESCAPE_FLIP, FLAG, REPLY};
use heddle_isa::{Config, Draft, Instruction, Opcode, ScalarType, SourceLine, Word, assemble};
use heddle_readers::{READERS, written};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// Bytes that mean something to some reader.
const FRAGMENTS: [&[u8]; 16] = [
    b"",
    b"\n",
    b"\r",
    b"\0",
    b"\"",
    b"-",
    b"{",
    b"[",
    b"(",
    b",",
    b"\xff\xfe",
    b"\xc3\xa9",
    b"0x",
    b"1e999",
    b"4294967296",
    b"18446744073709551616",
];

/// Replaces some bytes of a sample with a fragment, or with bytes from elsewhere in it.
fn damage(mut bytes: Vec<u8>, edits: &[(Index, usize, &[u8], Option<Index>)]) -> Vec<u8> {
    for &(at, length, fragment, source) in edits {
        let run = |index: Index| {
            let start = index.index(bytes.len() + 1);
            start..bytes.len().min(start + length)
        };
        let inserted = source.map_or(fragment, |index| &bytes[run(index)]).to_vec();
        bytes.splice(run(at), inserted);
    }
    bytes
}

#[test]
fn every_sample_is_accepted() {
    for reader in READERS {
        assert!(
            (reader.samples)().iter().all(|it| (reader.check)(it)),
            "{}",
            reader.name
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_samples_keep_every_property(
        sample: Index,
        edits in vec((any::<Index>(), 0..12usize, select(&FRAGMENTS[..]), any::<Option<Index>>()), 1..4),
    ) {
        for reader in READERS {
            (reader.check)(&damage(sample.get(&(reader.samples)()).clone(), &edits));
        }
    }

    #[test]
    fn any_code_is_printed_as_assembly_that_gives_it_back(
        words in vec((select(Opcode::ALL), any::<u64>(), any::<u64>()), 1..30),
    ) {
        let mut draft = Draft::new("any", "any.s");
        let code = words.into_iter().map(|(opcode, bits, mask)| {
            // Mostly only the opcode's own fields are set, which makes the word legal.
            let fields = opcode.slots().iter().flat_map(|slot| slot.fields());
            let own = fields.fold(0x780, |all, field| all | field.mask());
            opcode as u64 | bits & mask & if mask % 8 == 0 { !0x7f } else { own }
        });
        let links = |word: &u64| {
            let mut alone = Draft::new("one", "one.s");
            alone.code = vec![(Word::Raw(*word), SourceLine::default()), (Word::Raw(0), SourceLine::default())];
            alone.link().is_ok()
        };
        let exit = Word::Instruction(Instruction::new(Opcode::Exit));
        draft.code = code.filter(links).map(Word::Raw).chain([exit]).map(|it| (it, SourceLine::default())).collect();
        let kernel = draft.link().unwrap();
        let again = assemble("again.s", &kernel.to_string()).unwrap();
        prop_assert_eq!(again.words(), kernel.words());
    }

    #[test]
    fn a_number_is_taken_in_any_spelling_exactly_if_it_is_in_range(warps in 0..100u32, spelling in 0..3usize) {
        let text = [format!("{warps}"), format!("{warps:#x}"), format!("'{warps}'")];
        let config = Config::from_toml("core.toml", &format!("warps = {}", text[spelling]));
        prop_assert_eq!(config.ok().map(|it| it.warps()), (1..=64).contains(&warps).then_some(warps));
    }

    #[test]
    fn any_array_is_read_back_from_each_format(
        ty in select(&["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32", "f64"][..]),
        bytes in vec(any::<u8>(), 8..200),
        columns in 1..4u64,
        name in select(&["a.npy", "a.bin", "a.csv", "a.txt"][..]),
    ) {
        let (ty, path) = (ScalarType::from_name(ty).unwrap(), Path::new(name));
        let array = Array::from_bytes(ty, bytes);
        let rows = array.values().len() as u64 / columns;
        let array = array.reshaped(&[rows, columns]);
        let file = written(&array, Format::of(path).unwrap());
        let again = Array::decode(path, file, Some(ty), 1 << 20).unwrap();
        prop_assert!(again.compare(&array, 0.0).is_ok(), "{:?}", again);
    }

    #[test]
    fn a_reply_is_found_whole_or_not_at_all(data in vec(any::<u32>(), 0..40), flipped: Option<Index>) {
        let words = [REPLY.into(), 0].into_iter().chain(data.iter().copied()).chain([0]);
        let mut body = Vec::from_iter(words.flat_map(u32::to_le_bytes));
        body.extend(crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(&body).to_le_bytes());
        if let Some(bit) = flipped.map(|index| index.index(8 * body.len())) {
            body[bit / 8] ^= 1 << (bit % 8);
        }
        let escaped = body.into_iter().flat_map(|byte| match byte {
            FLAG | ESCAPE => vec![ESCAPE, byte ^ ESCAPE_FLIP],
            _ => vec![byte],
        });
        let wire = Vec::from_iter([FLAG].into_iter().chain(escaped).chain([FLAG]));
        let expected = Vec::from_iter(flipped.is_none().then_some(data));
        prop_assert_eq!(heddle_sim::board::replies(&wire), expected);
    }
}

/// Deep enough to overflow the stack of any reader that recurses without a limit.
#[test]
fn deep_nesting_is_refused() {
    let ptx = ".version 8.0\n.target sm_75\n.address_size 64\n";
    let starts = [
        ("ptx", format!("{ptx}.entry k() ")),
        ("ptx", format!("{ptx}.global .u32 x = ")),
        ("assembly", "mov r0, ".to_owned()),
        ("configuration", "lanes = ".to_owned()),
        ("board", "name = ".to_owned()),
    ];
    for (name, start) in starts {
        let reader = READERS.iter().find(|reader| reader.name == name).unwrap();
        for opening in ["(", "[", "{", "-", "{a="] {
            let text = start.clone() + &opening.repeat(200_000);
            assert!(!(reader.check)(text.as_bytes()), "{name}: {opening}");
        }
    }
}

/// A call is two bytes that choose it, and then its arguments. `src/calls.rs` says what each byte stands for.
#[test]
fn every_call_survives_any_one_wild_argument() {
    let reader = READERS
        .iter()
        .find(|reader| reader.name == "calls")
        .unwrap();
    let start = (reader.samples)().remove(0);
    let (slot, buffer, most) = (64, 128, 201);
    for call in 0..heddle_runtime::answered_calls().len() as u16 {
        for (usual, place) in [slot, buffer]
            .into_iter()
            .flat_map(|it| (0..4).map(move |place| (it, place)))
        {
            let mut arguments = [usual; 16];
            arguments[place] = most;
            (reader.check)(&[&start, &call.to_le_bytes()[..], &arguments].concat());
        }
    }
    // A texture of all zeros but its memory has texels of no bytes.
    let create = heddle_runtime::answered_calls()
        .iter()
        .position(|it| *it == "heddleCreateTexture");
    let call = [
        &(create.unwrap() as u16).to_le_bytes()[..],
        &[slot + 9, slot],
        &[0; 14],
    ]
    .concat();
    assert!(!(reader.check)(&[&start[..18], &call].concat()));
}
