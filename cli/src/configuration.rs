use std::path::{Path, PathBuf};

use crate::data::decode_text;
use anyhow::Result;
use heddle_isa::Config;

use crate::files;

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Core")]
pub struct ConfigArgs {
    /// A preset (default, small, classroom, fermi, volta), or a file like the one that `heddle config` prints.
    /// Without it, the core is `default` or the board's own
    #[arg(long, value_name = "PRESET|FILE.toml")]
    pub config: Option<PathBuf>,
    /// Changes one key of the configuration; `heddle config` lists them
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

impl ConfigArgs {
    /// The file that the configuration comes from, unless it is a preset.
    pub fn file(&self) -> Option<&Path> {
        let path = self.config.as_deref()?;
        let is_preset = Config::preset(&path.to_string_lossy()).is_ok();
        let is_path = path.extension().is_some() || path.components().count() > 1 || path.is_file();
        (is_path && !is_preset).then_some(path)
    }

    /// The `--set` options, if there is no `--config` for them to change.
    pub fn bare_settings(&self) -> Option<&[String]> {
        self.config.is_none().then_some(&self.set)
    }

    pub fn load(&self) -> Result<Config> {
        self.load_or(&Config::default())
    }

    /// As [`Self::load`], starting from `usual` unless `--config` is given.
    pub fn load_or(&self, usual: &Config) -> Result<Config> {
        let Some(name) = self.config.as_deref().map(Path::to_string_lossy) else {
            return Ok(usual.clone().with(&self.set)?);
        };
        let config = match self.file() {
            Some(path) => {
                Config::from_toml(&name, &decode_text(&files::read(path, MAX_FILE_BYTES)?))?
            }
            None => Config::preset(&name)?,
        };
        Ok(config.with(&self.set)?)
    }
}
