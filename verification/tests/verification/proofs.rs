use heddle_synth::Fault;
use heddle_verification::formal::{Outcome, PROOFS, Proof};

/// The others take too long for the tests, which search only their first cycles.
const QUICK: [&str; 8] = [
    "pairing",
    "read-guard",
    "arbiter-single",
    "write-arbiter",
    "lrr",
    "fifo",
    "pipeline-register",
    "warp-selector",
];

#[test]
fn the_quick_proofs_hold_and_fail_on_their_broken_designs() {
    let folder = tempfile::tempdir().unwrap();
    for name in QUICK {
        let proof = PROOFS.iter().find(|proof| proof.name == name).unwrap();
        proof
            .verify(folder.path())
            .unwrap_or_else(|error| panic!("{name}: {error:#}"));
    }
}

#[test]
fn the_others_hold_for_their_first_cycles() {
    let folder = tempfile::tempdir().unwrap();
    // Each of these shares its properties with one that is run.
    let variants = [
        "simt-stack",
        "operands-single",
        "scoreboard-bits",
        "arbiter-dual",
        "scoreboard-dual",
    ];
    for proof in PROOFS
        .iter()
        .filter(|it| !QUICK.contains(&it.name) && !variants.contains(&it.name))
    {
        let short = Proof {
            bound: Some(7),
            ..*proof
        };
        assert_eq!(
            short.check(None, folder.path()).unwrap(),
            Outcome::Holds,
            "{}",
            proof.name
        );
    }
}

#[test]
fn a_fault_that_a_proof_cannot_see_is_an_error() {
    let fifo = PROOFS.iter().find(|proof| proof.name == "fifo").unwrap();
    // A queue of four never sets this bit.
    let breakages = &[(
        "pointers.tail",
        Fault::Stuck {
            bit: 5,
            value: false,
        },
    )];
    let error = Proof { breakages, ..*fifo }.verify(tempfile::tempdir().unwrap().path());
    assert_eq!(
        error.unwrap_err().to_string(),
        "it also holds with the fault pointers.tail:5=0"
    );
}
