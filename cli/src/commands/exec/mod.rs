//! `heddle exec`, and the server that a program starts for itself when it runs without that.

mod launcher;
mod policy;
mod processes;
mod table;

use std::ffi::OsString;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;
use std::{io, mem, thread};

use anyhow::Result;
use heddle_isa::Config;
use heddle_runtime::SOCKET_VARIABLE;
use heddle_sim::{Backend, Device};

use self::launcher::{Launcher, StatsFile};
use self::policy::PolicyArgs;
pub use self::processes::wait;
use super::cc;
use crate::backend::BackendName;
use crate::configuration::ConfigArgs;
use crate::console::note;
use crate::failure::{FAULT, MISMATCH, Passed, SIGNALLED, bad_input};
use crate::files::Files;
use crate::given::Given;
use crate::interrupt::{self, Deferral};
use crate::simulation::SimulationArgs;
use crate::source::cuda_text;

const PRESET: &str = "volta";

#[derive(clap::Args)]
#[command(
    after_help = "Without --backend, each kernel's first launch runs on the RTL, sampled if it is long, and the
model runs the rest.

Examples:
  heddle exec lab.cu 1000000
  heddle exec --backend rtl --only reduce:0..2 --stats launches.json ./lab
  heddle exec make test",
    mut_arg("max_cycles", |it| it.help("Stops a launch with a fault after N cycles, or N warp instructions on the model")),
    mut_arg("backend", |it| it.hide_default_value(true)),
    mut_arg("config", |it| it.help("A preset, or a file like the one that `heddle config` prints. Without it, the core is `volta` or the board's own")),
    mut_arg("json", |it| it.hide(true))
)]
pub struct Args {
    /// A .cu file with `main`, a program that `heddle cc` built, or any command; and then its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
    /// Defines a macro for a .cu file
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    macros: Vec<String>,
    /// Adds a folder to search for a .cu file's headers
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<String>,
    /// Writes every launch's figures as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

pub fn run(args: &Args, given: &Given) -> Result<()> {
    let backend = args.simulation.backend;
    if args.simulation.json {
        return Err(bad_input!(
            "standard output is the program's, so use --stats FILE.json in place of --json"
        ));
    }
    if let Some(option) = args
        .policy
        .given()
        .filter(|_| matches!(backend, BackendName::Model | BackendName::Board))
    {
        return Err(bad_input!(
            "{option} needs a simulation of the RTL, and cannot work with --backend {}",
            backend.name()
        ));
    }
    let core = args
        .simulation
        .core(&args.config, &Config::preset(PRESET)?)?;
    let inputs = args.command.iter().map(Path::new).chain(args.config.file());
    let mut files = Files::reading(inputs.filter(|it| it.is_file()));
    let stats = files
        .optional_output(args.stats.as_deref())?
        .map(StatsFile::new);
    let (toolkit, scratch) = (cc::toolkit()?, tempfile::tempdir()?);
    let mut command = Command::new(program(args, &toolkit, scratch.path())?);
    let simulation = args
        .simulation
        .set_up_with(core, &mut files, Instant::now(), |it| {
            it.allow_stray_loads()
        })?;

    let mut launcher = Launcher::new(simulation.device, backend);
    launcher.policy = args
        .policy
        .policy(given.find(|id| id == "backend").is_some());
    (launcher.max_cycles, launcher.recorders, launcher.stats) =
        (args.simulation.max_cycles, simulation.recorders, stats);
    if let Some(inspection) = &mut launcher.recorders.inspection {
        inspection.follow_program(&args.command[0].to_string_lossy());
    }
    let (launcher, socket) = (
        Arc::new(Mutex::new(launcher)),
        scratch.path().join("socket"),
    );
    listen(UnixListener::bind(&socket)?, launcher.clone());
    toolkit.lend_to(
        command
            .args(&args.command[1..])
            .env(SOCKET_VARIABLE, socket),
    );

    let _deferral = Deferral::begin();
    let name = args.command[0].display();
    let status =
        processes::run(&mut command).map_err(|error| bad_input!("cannot run {name}: {error}"))?;
    let launcher = &mut *launcher.lock().unwrap_or_else(PoisonError::into_inner);
    conclude(launcher)?;
    if let Some(signal) = status.signal().filter(|_| interrupt::received().is_none()) {
        note(format_args!("heddle: {name} died of signal {signal}"));
    }
    match status
        .code()
        .or(status.signal().map(|it| i32::from(SIGNALLED) + it))
    {
        _ if launcher.has_mismatch => Err(Passed(MISMATCH).into()),
        _ if launcher.has_bug && args.simulation.sanitize => {
            note("heddle: the sanitizer found bugs");
            Err(Passed(FAULT).into())
        }
        Some(0) => Ok(()),
        code => Err(Passed(code.unwrap_or(1) as u8).into()),
    }
}

/// What to start. A CUDA file is compiled into `scratch` first.
fn program(
    args: &Args,
    toolkit: &heddle_runtime::toolkit::Toolkit,
    scratch: &Path,
) -> Result<PathBuf> {
    let named = Path::new(&args.command[0]);
    let macros = args.macros.iter().map(|it| format!("-D{it}"));
    let mut words =
        Vec::from_iter(macros.chain(args.include_folders.iter().map(|it| format!("-I{it}"))));
    if named
        .extension()
        .is_none_or(|it| !it.eq_ignore_ascii_case("cu"))
    {
        return match words.is_empty() {
            false => Err(bad_input!(
                "-D and -I need a .cu file, not {}",
                named.display()
            )),
            true if named.is_file() && which::which(named).is_err() => {
                Ok(Path::new(".").join(named))
            }
            true => Ok(named.to_owned()),
        };
    }
    if let Some(other) = args
        .command
        .get(1)
        .map(Path::new)
        .filter(|it| it.extension() == named.extension())
    {
        let other = other.display();
        note(format_args!(
            "heddle: note: {other} is taken as the program's argument; `heddle cc` builds a program of several files"
        ));
    }
    let built = scratch.join(named.file_stem().unwrap_or_default());
    words.extend(
        [
            "-O2",
            "-o",
            &built.to_string_lossy(),
            &named.to_string_lossy(),
        ]
        .map(String::from),
    );
    cc::compile(toolkit, &words)?;
    Ok(built)
}

/// Serves each program that connects, until this process ends.
fn listen(listener: UnixListener, launcher: Arc<Mutex<Launcher>>) {
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let launcher = launcher.clone();
            // The compiler recurses as deeply as on the main thread.
            let thread = thread::Builder::new().stack_size(16 << 20);
            _ = thread.spawn(move || heddle_runtime::serve(socket, &*launcher));
        }
    });
}

/// Keeps the files, and prints the table.
fn conclude(launcher: &mut Launcher) -> Result<()> {
    let has_cycles = launcher.table.has_reached_the_backend();
    let kept = launcher.stats.take().map_or(Ok(()), StatsFile::keep);
    let recorders = mem::take(&mut launcher.recorders);
    let kept = kept.and(if has_cycles {
        recorders.keep(cuda_text)
    } else {
        Ok(())
    });
    let kernels = launcher.table.kernels();
    for name in launcher.policy.unused(&kernels) {
        note(format_args!(
            "heddle: warning: --only names `{name}`, and no such kernel was launched"
        ));
    }
    if !kernels.is_empty() {
        note(&launcher.table);
    }
    kept
}

/// Runs the launches of the program at the other end of standard input, on the model.
pub fn serve() -> Result<()> {
    let device = Device::builder(&Config::preset(PRESET)?).backend(Backend::Model);
    let launcher = Launcher::new(device.allow_stray_loads().build()?, BackendName::Model);
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    Ok(heddle_runtime::serve(socket, &Mutex::new(launcher))?)
}
