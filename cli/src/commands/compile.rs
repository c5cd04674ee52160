use std::path::{Path, PathBuf};

use anyhow::Result;
use heddle_isa::{Config, Dim3, Kernel, Launch, LaunchError};

use crate::configuration::ConfigArgs;
use crate::console::{plural, print};
use crate::files::Files;
use crate::messages::show_remarks;
use crate::source::SourceArgs;
use crate::spec;
use crate::summary::extent;

const USUAL_BLOCKS: [u32; 6] = [32, 64, 128, 256, 512, 1024];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: SourceArgs,
    /// Writes the assembly to a file, which `heddle run` accepts
    #[arg(short, long, value_name = "OUT.s")]
    output: Option<PathBuf>,
    /// Gives the CUDA compiler's PTX for a .cu file, in place of assembly
    #[arg(long, conflicts_with_all = ["block", "shared", "max_registers"])]
    ptx: bool,
    /// Compiles so that this block fits the core, and gives its occupancy and not that of the usual sizes
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = spec::dimensions)]
    block: Option<Dim3>,
    /// Counts this much dynamic shared memory for each block in the occupancy
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,
    #[command(flatten)]
    config: ConfigArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let config = args.config.load()?;
    if args.ptx {
        let ptx = args.source.ptx()?;
        return match &args.output {
            Some(path) => save(args, path, &ptx),
            None => print(ptx),
        };
    }
    let kernel = args.source.load(&config, args.block, false)?;
    show_remarks(kernel.remarks());
    let kernel = kernel.for_core(&config)?;
    let mut heading = format!(
        "// instructions: {}\n// registers: {} a thread\n// shared memory: {} bytes a block\n\
         // local memory: {} bytes a thread\n\
         // occupancy, on a core with {}, {} registers and {} bytes of shared memory:\n",
        kernel.words().len(),
        kernel.registers(),
        kernel.shared_bytes(),
        kernel.local_bytes(),
        plural(config.warps(), "warp"),
        config.registers(),
        config.shared_bytes()
    );
    let blocks = args
        .block
        .map_or(USUAL_BLOCKS.map(Dim3::from).to_vec(), |block| vec![block]);
    for block in blocks {
        let text = occupancy(
            &kernel,
            &config,
            Launch::new(1, block).with_shared(args.shared),
        )?;
        heading += &format!("//   {:>12} a block: {text}\n", extent(block, "thread"));
    }

    let Some(path) = &args.output else {
        return print(format_args!("{heading}\n{kernel}"));
    };
    save(args, path, &format!("{heading}\n{kernel}"))?;
    print(heading)
}

fn save(args: &Args, path: &Path, text: &str) -> Result<()> {
    let sources = args.source.files()?;
    let inputs = sources
        .iter()
        .map(PathBuf::as_path)
        .chain(args.config.file());
    let output = Files::reading(inputs).output(path)?;
    output.write(|writer| writer.write_all(text.as_bytes()))?;
    output.keep()
}

fn occupancy(kernel: &Kernel, config: &Config, launch: Launch) -> Result<String> {
    Ok(match launch.occupancy(kernel, config) {
        Ok(occupancy) => {
            let warps = occupancy.blocks * occupancy.warps_per_block;
            let (blocks, share) = (
                plural(occupancy.blocks, "block"),
                100 * warps / config.warps(),
            );
            format!(
                "{blocks}, {share}% of the warps, limited by {}",
                occupancy.limit
            )
        }
        Err(LaunchError::Warps { needed, .. }) => format!("does not fit; needs warps={needed}"),
        Err(LaunchError::Registers { needed, .. }) => {
            format!("does not fit; needs registers={needed}")
        }
        Err(LaunchError::Shared { needed, .. }) => {
            format!("does not fit; needs shared_bytes={needed}")
        }
        Err(LaunchError::PastBounds { .. } | LaunchError::NotRequiredBlock { .. }) => {
            "is outside the kernel's launch bounds".to_owned()
        }
        Err(error) => return Err(error.into()),
    })
}
