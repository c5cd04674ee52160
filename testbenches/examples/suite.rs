//! Runs the benchmark suite for `scripts/bench`, and prints it as CSV. Arguments are `KEY=VALUE`.

use heddle_isa::Config;
use heddle_testbenches::suite;

fn main() -> anyhow::Result<()> {
    let measurements = suite::run(&Config::default().with(std::env::args().skip(1))?)?;
    println!("kernel,area,cycles,released,target");
    for it in measurements {
        println!(
            "{},{},{},{},{}",
            it.kernel, it.area, it.cycles, it.released, it.target
        );
    }
    Ok(())
}
