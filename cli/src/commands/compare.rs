use std::path::PathBuf;

use crate::data::decode_text;
use anyhow::Result;
use heddle_report::LaunchPage;

use crate::failure::bad_input;
use crate::files::{self, Files};

const MAX_REPORT_BYTES: u64 = 512 << 20;

#[derive(clap::Args)]
#[command(after_help = "Example:
  heddle example transpose_tile --report before.html
  heddle example transpose --report after.html
  heddle compare before.html after.html --report both.html")]
pub struct Args {
    /// A page that --report wrote. Of a whole program's, the first launch is taken
    first: PathBuf,
    /// Another
    second: PathBuf,
    /// The page to write
    #[arg(long, short = 'o', value_name = "FILE.html")]
    report: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let mut files = Files::reading([args.first.as_path(), &args.second]);
    let read = |path: &PathBuf| {
        let (page, name) = (
            decode_text(&files::read(path, MAX_REPORT_BYTES)?),
            path.to_string_lossy(),
        );
        LaunchPage::read(&page, &name).ok_or_else(|| {
            bad_input!(
                "{name} is not a whole report of this version of Heddle; make one with --report"
            )
        })
    };
    let page = read(&args.first)?.compare(read(&args.second)?);
    let output = files.output(&args.report)?;
    output.write(|writer| writer.write_all(page.as_bytes()))?;
    output.keep()
}
