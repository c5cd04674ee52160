//! `heddle cc`.

use anyhow::Result;
use heddle_runtime::cc::{self, CcError};
use heddle_runtime::toolkit::Toolkit;

use crate::failure::{Passed, bad_input};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// As for nvcc
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn toolkit() -> Result<Toolkit> {
    Ok(Toolkit::open(&crate::process::current().program)?)
}

pub fn compile(toolkit: &Toolkit, arguments: &[String]) -> Result<()> {
    cc::run(toolkit, arguments).map_err(|error| match error {
        CcError::Usage(message) => bad_input!("{message}"),
        CcError::Failed(status) => Passed(status).into(),
        other => other.into(),
    })
}

pub fn run(args: &Args) -> Result<()> {
    compile(&toolkit()?, &args.arguments)
}
