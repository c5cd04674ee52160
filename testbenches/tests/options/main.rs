//! Independent threads, several schedulers, dual issue, several cores and the memory system, on the RTL in lockstep.

mod cores;
mod independent;
mod litmus;
mod memory;
mod schedulers;
mod streams;

use std::path::Path;
use std::sync::LazyLock;

use heddle_compiler::{Options, compile, cuda};
use heddle_isa::{Config, Kernel, Launch};
use heddle_sim::{Device, Error, Stats};
use heddle_testbenches::kernels::Example;

fn config(settings: &str) -> Config {
    Config::default().with(settings.split_whitespace()).unwrap()
}

fn device(config: &Config) -> Device {
    Device::builder(config)
        .scramble_collisions()
        .build()
        .unwrap()
}

/// A kernel of `kernels.cu` or `memory.cu`, from each release of clang.
fn kernels(name: &str) -> [Kernel; 2] {
    static PTX: LazyLock<[[String; 2]; 2]> = LazyLock::new(|| {
        ["kernels.cu", "memory.cu"].map(|file| {
            let file = Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("tests/options")
                .join(file);
            heddle_testbenches::tested_clangs().clone().map(|clang| {
                let source = cuda::Source::new(&file).installation(clang);
                source
                    .ptx(&Options::default())
                    .unwrap_or_else(|error| panic!("{error}"))
            })
        })
    });
    let options = Options::default().kernel(name);
    let ptx = &PTX[usize::from(!PTX[0][0].contains(&format!(".entry {name}(")))];
    ptx.each_ref()
        .map(|ptx| compile("kernels.ptx", ptx, &options).unwrap())
}

/// Launches such a kernel on two buffers of zeros, and gives the second.
fn launch(device: &mut Device, kernel: &Kernel, launch: Launch) -> Result<Vec<u32>, Error> {
    let [scratch, data] = [(); 2].map(|()| device.upload(&[0_u32; 64]).unwrap());
    device
        .launch(kernel, launch, &[(&scratch).into(), (&data).into()])?
        .wait()?;
    assert!(device.warnings().is_empty(), "{:?}", device.warnings());
    device.read(&data)
}

/// Runs an example, which must be right and checked to its end.
fn run(device: &mut Device, name: &str, size: u32) -> Stats {
    let example = Example::find(name).unwrap();
    let kernel = example.compile(&Options::default()).unwrap();
    let stats = example.run(device, &kernel, size);
    let stats = stats.unwrap_or_else(|error| panic!("{name}: {error:#}"));
    assert!(
        device.warnings().is_empty(),
        "{name}: {:?}",
        device.warnings()
    );
    assert!(stats.checked, "{name}");
    stats
}

fn cycles(stats: &Stats) -> f64 {
    stats.cycles.unwrap() as f64
}

#[test]
fn every_example_runs_with_every_option_at_once() {
    let all = "lanes=2 warps=8 divergence=its schedulers=2 issue_width=2 cores=2 l2_bytes=512";
    let mut device = device(&config(all));
    for example in Example::ALL {
        run(&mut device, example.name, 37);
    }
}
