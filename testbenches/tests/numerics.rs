//! A seeded slice of `benches/numerics.rs`.

use heddle_isa::{Config, Unit};
use heddle_sim::{Backend, Device};
use heddle_testbenches::numerics::{
    check_atomic_add, check_float, matrices, opcodes, special, units,
};
use heddle_testbenches::with_every_unit;

fn device(backend: Backend) -> Device {
    Device::new(&Config::default(), backend).unwrap()
}

#[test]
fn floats_match_apfloat_in_the_model() {
    let mut device = device(Backend::Model);
    for opcode in opcodes(Unit::Float) {
        check_float(&mut device, opcode, 60_000, 1).unwrap();
    }
    check_atomic_add(&mut device, 20_000, 5).unwrap();
}

#[test]
fn special_functions_keep_their_bounds_in_the_model() {
    let mut device = device(Backend::Model);
    for opcode in opcodes(Unit::Special) {
        special::sample(&mut device, opcode, 40_000, 2).unwrap();
        special::sweep(&mut device, opcode, 499).unwrap();
    }
}

#[test]
fn the_rtl_does_both_in_lockstep() {
    let mut device = device(Backend::Rtl);
    for opcode in opcodes(Unit::Float) {
        check_float(&mut device, opcode, 2000, 3).unwrap();
    }
    check_atomic_add(&mut device, 2000, 6).unwrap();
    for opcode in opcodes(Unit::Special) {
        special::sample(&mut device, opcode, 2000, 4).unwrap();
    }
}

fn check_units(backend: Backend, count: usize) -> Device {
    let mut device = Device::new(&with_every_unit(), backend).unwrap();
    for opcode in opcodes(Unit::Double).chain(opcodes(Unit::Half)) {
        units::check(&mut device, opcode, count, 7).unwrap();
    }
    matrices::check(&mut device, count / 200, 8).unwrap();
    device
}

#[test]
fn the_optional_units_match_their_references_in_the_model() {
    units::sweep_halves(&mut check_units(Backend::Model, 30_000)).unwrap();
}

#[test]
fn the_optional_units_do_so_in_lockstep() {
    check_units(Backend::Rtl, 1000);
}
