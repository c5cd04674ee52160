//! Which launches run on the backend, and how much of each.

use std::ops::Range;

use heddle_compiler::has_source_name;
use heddle_sim::Sample;

use crate::spec;

/// Where the user names no backend, this much of each kernel's first launch runs on the RTL.
const USUAL_SAMPLE: Sample = Sample::Cycles(20_000);

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Launches")]
pub struct PolicyArgs {
    /// Only this kernel's launches run on the backend, or those from its Ath, counting from 0, up to but
    /// not including its Bth. The model runs the others
    #[arg(long, value_name = "KERNEL[:A..B]", value_parser = selection)]
    only: Vec<Selection>,
    /// Only this many blocks of a launch run on the backend, and its cycles are estimated from them
    #[arg(long, value_name = "BLOCKS", value_parser = clap::value_parser!(u64).range(1..))]
    sample: Option<u64>,
}

#[derive(Clone)]
struct Selection {
    kernel: String,
    launches: Range<u64>,
}

fn selection(text: &str) -> Result<Selection, String> {
    let (kernel, launches) = match text.rsplit_once(':') {
        Some((kernel, range)) if !kernel.ends_with(':') => (kernel, spec::cycles(range)?),
        _ => (text, 0..u64::MAX),
    };
    Ok(Selection {
        kernel: kernel.to_owned(),
        launches,
    })
}

impl Selection {
    fn names(&self, mangled: &str) -> bool {
        self.kernel == mangled || has_source_name(mangled, &self.kernel)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Plan {
    Model,
    Whole,
    Sampled(Sample),
}

#[derive(Default)]
pub struct Policy {
    only: Vec<Selection>,
    sample: Option<Sample>,
    /// The user has named the backend, so it runs more than each kernel's first launch.
    is_named: bool,
}

impl PolicyArgs {
    /// The first of the options that is given.
    pub fn given(&self) -> Option<&'static str> {
        (!self.only.is_empty())
            .then_some("--only")
            .or(self.sample.map(|_| "--sample"))
    }

    pub fn policy(&self, is_named: bool) -> Policy {
        Policy {
            only: self.only.clone(),
            sample: self.sample.map(Sample::Blocks),
            is_named,
        }
    }
}

impl Policy {
    /// For a kernel's launch after so many `earlier` ones.
    pub fn plan(&self, mangled: &str, earlier: u64) -> Plan {
        let is_chosen = |it: &Selection| it.launches.contains(&earlier) && it.names(mangled);
        let is_automatic = self.only.is_empty() && !self.is_named;
        match self.sample.or(is_automatic.then_some(USUAL_SAMPLE)) {
            _ if is_automatic && earlier > 0 => Plan::Model,
            _ if !self.only.is_empty() && !self.only.iter().any(is_chosen) => Plan::Model,
            Some(sample) => Plan::Sampled(sample),
            None => Plan::Whole,
        }
    }

    /// The names of `--only` that fit none of these kernels.
    pub fn unused<'a>(&'a self, kernels: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let unused = self
            .only
            .iter()
            .filter(|it| !kernels.iter().any(|name| it.names(name)));
        unused.map(|it| it.kernel.as_str())
    }
}
