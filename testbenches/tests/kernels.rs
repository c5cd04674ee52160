//! Every example kernel, on the RTL in lockstep with the model.

use heddle_compiler::Options;
use heddle_isa::Config;
use heddle_sim::Device;
use heddle_testbenches::kernels::Example;

/// Lanes, and the size of each problem. No size is a multiple of a warp. The default core's is more
/// than a block of most examples; the other cores are slower to simulate.
type Scale = (u32, u32);
const USUAL: Scale = (8, 300);

fn check<'e>(
    (lanes, size): Scale,
    examples: impl IntoIterator<Item = &'e Example>,
    options: &Options,
) {
    let config = Config::default().with([format!("lanes={lanes}")]).unwrap();
    let builder = Device::builder(&config).scramble_collisions();
    check_on(&mut builder.build().unwrap(), size, examples, options);
}

fn check_on<'e>(
    device: &mut Device,
    size: u32,
    examples: impl IntoIterator<Item = &'e Example>,
    options: &Options,
) {
    for example in examples {
        let (name, kernel) = (example.name, example.compile(options).unwrap());
        let stats = example.run(device, &kernel, size);
        let stats = stats.unwrap_or_else(|error| panic!("{name}: {error:#}"));
        let warnings = device.warnings();
        assert!(stats.checked && warnings.is_empty(), "{name}: {warnings:?}");
    }
}

#[test]
fn on_the_default_core() {
    check(USUAL, Example::ALL, &Options::default());
}

#[test]
fn on_one_lane() {
    check((1, 37), Example::ALL, &Options::default());
}

#[test]
fn on_thirty_two_lanes() {
    check((32, 70), Example::ALL, &Options::default());
}

/// Its 4,096 registers leave 16 to each thread of the largest block.
#[test]
fn on_the_small_preset() {
    let builder = Device::builder(&Config::preset("small").unwrap());
    let mut device = builder.scramble_collisions().build().unwrap();
    let options = Options::default().max_registers(16);
    check_on(&mut device, 37, Example::ALL, &options);
}

/// Each answer is late by a random time, and the data and constant caches have one set each.
#[test]
fn with_memory_that_stalls_and_caches_that_evict() {
    let caches = ["icache_bytes=128", "dcache_bytes=128", "ccache_bytes=128"];
    let config = Config::default().with(caches).unwrap();
    let builder = Device::builder(&config).memory_stalls(2);
    let mut device = builder.scramble_collisions().build().unwrap();
    check_on(&mut device, 70, Example::ALL, &Options::default());
}

#[test]
fn constant_variables_are_read_through_the_constant_cache() {
    let (fir, options) = (Example::find("fir").unwrap(), Options::default());
    let mut device = Device::builder(&Config::default()).build().unwrap();
    let stats = fir
        .run(&mut device, &fir.compile(&options).unwrap(), 70)
        .unwrap();
    // Its five weights fit in a line.
    assert_eq!(stats.counter("ccache_misses"), Some(1));
    assert!(stats.counter("ccache_hits") > Some(0));
}

#[test]
fn with_spills() {
    let options = Options::default().max_registers(8);
    let examples = ["nbody", "sgemm_tiled", "wave"].map(|name| Example::find(name).unwrap());
    for example in examples {
        assert!(example.compile(&options).unwrap().local_bytes() > 0);
    }
    check(USUAL, examples, &options);
}

#[test]
fn those_of_the_optional_units_are_right_with_the_units_and_without() {
    for config in [Config::default(), heddle_testbenches::with_every_unit()] {
        let mut device = Device::new(&config, heddle_sim::Backend::Model).unwrap();
        let options = Options::default().for_core(&config).max_registers(56);
        for example in Example::OF_UNITS {
            example
                .run(&mut device, &example.compile(&options).unwrap(), 2000)
                .expect(example.name);
            assert!(device.warnings().is_empty(), "{}", example.name);
        }
    }
}
