//! The options that choose a board to build for.

use std::path::{Path, PathBuf};

use crate::data::decode_text;
use anyhow::Result;
use heddle_synth::board::{Board, BoardError};

use crate::failure::bad_input;
use crate::files;

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct TargetArgs {
    /// ulx3s-85f, ulx3s-45f, ulx3s-25f, ulx3s-12f, or a board's description file
    #[arg(long, value_name = "NAME|FILE.toml")]
    board: Option<PathBuf>,
    /// The system's clock, in place of the board's own
    #[arg(long, value_name = "MHZ", requires = "board")]
    clock: Option<f64>,
    /// The most that the SDRAM's clock may be, in place of the board's own limit
    #[arg(long, value_name = "MHZ", requires = "board")]
    sdram_clock: Option<f64>,
    /// The host link's rate, in place of the board's own
    #[arg(long, requires = "board")]
    baud: Option<u32>,
}

pub struct Target {
    pub board: Board,
    /// The files that describe it.
    pub inputs: Vec<PathBuf>,
}

impl TargetArgs {
    pub fn load(&self) -> Result<Option<Target>> {
        let Some(path) = &self.board else {
            return Ok(None);
        };
        let is_path = path.extension().is_some() || path.components().count() > 1 || path.is_file();
        let mut inputs = Vec::new();
        let mut board = match Board::built_in(&path.to_string_lossy()) {
            Err(BoardError::Unknown(_)) if is_path => read_board(path, &mut inputs)?,
            board => board.map_err(refusal)?,
        };
        if let Some(megahertz) = self.clock {
            board = board.with_clock(megahertz).map_err(refusal)?;
        }
        if let Some(megahertz) = self.sdram_clock {
            board = board.with_sdram_clock(megahertz).map_err(refusal)?;
        }
        if let Some(baud) = self.baud {
            board = board.with_baud(baud);
        }
        Ok(Some(Target { board, inputs }))
    }
}

fn read_board(path: &Path, inputs: &mut Vec<PathBuf>) -> Result<Board> {
    let mut read = |path: &Path| {
        inputs.push(path.to_owned());
        files::read(path, MAX_FILE_BYTES).map(|bytes| decode_text(&bytes))
    };
    let text = read(path)?;
    let folder = path.parent().unwrap_or(path);
    let constraints = |name: &Path| read(&folder.join(name)).map_err(|error| error.to_string());
    Board::from_toml(&path.to_string_lossy(), &text, constraints).map_err(refusal)
}

/// Every error about a board is the user's to mend, but one in lowering the hardware.
pub fn refusal(error: BoardError) -> anyhow::Error {
    match error {
        BoardError::Lower(error) => error.into(),
        error => bad_input!("{error}"),
    }
}
