//! The configuration that sizes the hardware, the model and the compiler.

mod domains;
mod keys;

use std::fmt;

use thiserror::Error;

use crate::abi::{LINE_BYTES, REGISTER_GROUP, WARP_SIZE};
use crate::{Diagnostic, Dim3, Opcode, Unit};
pub use keys::{
    BankLayout, BankPorts, BranchOrder, Config, Divergence, DramKind, DramScheduler, L2Presence,
    Replacement, SchedulerKind, ScoreboardKind, WritePolicy,
};
pub(crate) use keys::{KEYS, Key};

/// The longest configuration file that is read.
const MAX_FILE_BYTES: usize = 1 << 20;

/// Each preset's name and how it differs from `default`.
pub(crate) const PRESETS: [(&str, &[&str]); 5] = [
    ("default", &[]),
    (
        "small",
        &[
            "lanes=1",
            "warps=8",
            "registers=4096",
            "shared_bytes=16256",
            "bank_layout=swizzled",
            "issue_queue=4",
            "scoreboard_entries=2",
            "stack_depth=16",
            "icache_bytes=4096",
            "dcache_bytes=4096",
            "ccache_bytes=1024",
            "dcache_ways=1",
            "dcache_mshrs=16",
        ],
    ),
    ("classroom", &["registers=65536", "memory_bytes=256MiB"]),
    (
        "fermi",
        &[
            "lanes=16",
            "warps=48",
            "schedulers=2",
            "memory_bytes=256MiB",
        ],
    ),
    (
        "volta",
        &[
            "divergence=its",
            "lanes=16",
            "warps=64",
            "registers=65536",
            "schedulers=4",
            "icache_ports=4",
            "scoreboard_entries=8",
            "collectors=4",
            "shared_bytes=96KiB",
            "dcache_bytes=32KiB",
            "memory_bytes=2GiB",
            "memory_bytes_per_cycle=16",
            "memory_latency=400",
            "dram=banked",
            "dcache_mshrs=512",
            "dcache_replacement=lru",
            "shared_banks=32",
            "l2=always",
            "streams=4",
            "fp64_lanes=8",
            "half=true",
            "tensor_cores=1",
            "texture_units=1",
        ],
    ),
];

/// Why a configuration was refused.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConfigError {
    #[error("there is no preset `{0}`; the presets are {names}", names = PRESETS.map(|(name, _)| name).join(", "))]
    UnknownPreset(String),
    #[error("there is no configuration key `{0}`; {hint}", hint = key_hint(.0))]
    UnknownKey(String),
    #[error("`{key}` cannot be `{value}`; it takes {allowed}")]
    BadValue {
        key: &'static str,
        value: String,
        allowed: String,
    },
    #[error(
        "`schedulers={schedulers}` needs `{key}` to be at least {least}, so that each has a share; it is {value}"
    )]
    #[non_exhaustive]
    TooManySchedulers {
        schedulers: u32,
        key: &'static str,
        value: u32,
        least: u32,
    },
    #[error("`{cause}={amount}` needs `{key}` to be at least {least}; it is {value}")]
    #[non_exhaustive]
    TooSmall {
        cause: &'static str,
        amount: u32,
        key: &'static str,
        value: u32,
        least: u32,
    },
    #[error("`scalar_path=true` needs 8 or 16 `lanes`, and `bank_layout=skewed`")]
    NoScalarPath,
    #[error("`{0}` is not of the form KEY=VALUE")]
    NotASetting(String),
    #[error(transparent)]
    File(#[from] Diagnostic),
}

fn key_hint(unknown: &str) -> String {
    let distance = |key: &&Key| strsim::damerau_levenshtein(&unknown.to_lowercase(), key.name);
    let close = |key: &&Key| unknown.len() < 64 && distance(key) <= 2;
    match KEYS.iter().filter(close).min_by_key(distance) {
        Some(key) => format!("did you mean `{}`?", key.name),
        None => {
            let names: Vec<&str> = KEYS.iter().map(|key| key.name).collect();
            format!("the keys are {}", names.join(", "))
        }
    }
}

impl Config {
    /// The preset called `name`.
    pub fn preset(name: &str) -> Result<Self, ConfigError> {
        match PRESETS.iter().find(|(preset, _)| *preset == name) {
            Some((_, settings)) => Self::default().with(*settings),
            None => Err(ConfigError::UnknownPreset(name.to_owned())),
        }
    }

    /// This configuration with some `KEY=VALUE` settings applied in order.
    ///
    /// ```
    /// # use heddle_isa::Config;
    /// let config = Config::default().with(["lanes=32", "scheduler=lrr"])?;
    /// assert_eq!(config.beats(), 1);
    /// # Ok::<(), heddle_isa::ConfigError>(())
    /// ```
    pub fn with<S: AsRef<str>>(
        mut self,
        settings: impl IntoIterator<Item = S>,
    ) -> Result<Self, ConfigError> {
        for setting in settings {
            let setting = setting.as_ref();
            let Some((key, value)) = setting.split_once('=') else {
                return Err(ConfigError::NotASetting(setting.to_owned()));
            };
            self.set(key.trim(), value.trim().trim_matches('"'))?;
        }
        self.check_combination().map(|()| self)
    }

    /// Reads `text`, the contents of the TOML file `file`. A key that is left out has its value
    /// in the `default` preset.
    pub fn from_toml(file: &str, text: &str) -> Result<Self, ConfigError> {
        let at = |message: String, span| Diagnostic::new(message, file, text, span);
        if text.len() > MAX_FILE_BYTES {
            let message = format!("a configuration file has at most {MAX_FILE_BYTES} bytes");
            return Err(at(message, 0..0).into());
        }
        let table = toml::de::DeTable::parse(text)
            .map_err(|error| at(error.message().to_owned(), error.span().unwrap_or(0..0)))?;
        let mut config = Self::default();
        for (key, value) in table.get_ref() {
            let written = value.get_ref().as_str().unwrap_or(&text[value.span()]);
            config
                .set(key.get_ref(), written)
                .map_err(|error| match error {
                    ConfigError::UnknownKey(_) => at(error.to_string(), key.span()),
                    _ => at(error.to_string(), value.span()),
                })?;
        }
        config.check_combination().map_err(|error| {
            let blamed = match error {
                ConfigError::TooSmall { cause, key, .. } => [cause, key],
                ConfigError::NoScalarPath => ["scalar_path"; 2],
                _ => ["schedulers"; 2],
            };
            let value = blamed.iter().find_map(|&key| table.get_ref().get(key));
            at(error.to_string(), value.map_or(0..0, |it| it.span()))
        })?;
        Ok(config)
    }

    fn check_combination(&self) -> Result<(), ConfigError> {
        let schedulers = self.schedulers();
        let shares = [
            ("warps", self.warps(), 1),
            ("registers", self.registers(), REGISTER_GROUP * WARP_SIZE),
        ];
        for (key, value, share) in shares {
            if value < share * schedulers {
                return Err(ConfigError::TooManySchedulers {
                    schedulers,
                    key,
                    value,
                    least: share * schedulers,
                });
            }
        }
        if self.has_scalar_path() && !self.allows_scalar_path() {
            return Err(ConfigError::NoScalarPath);
        }
        let ways = ("dcache_ways", self.dcache_ways());
        let partitions = ("memory_partitions", self.memory_partitions());
        let needs = [
            (ways, LINE_BYTES, "dcache_bytes", self.dcache_bytes()),
            (ways, LINE_BYTES, "ccache_bytes", self.ccache_bytes()),
            (partitions, LINE_BYTES, "l2_bytes", self.l2_bytes()),
            (("clusters", self.clusters()), 1, "cores", self.cores()),
            (
                ("lanes", self.lanes()),
                1,
                "shared_banks",
                self.access_threads(),
            ),
        ];
        for ((cause, amount), each, key, value) in needs {
            if value < amount * each {
                return Err(ConfigError::TooSmall {
                    cause,
                    amount,
                    key,
                    value,
                    least: amount * each,
                });
            }
        }
        Ok(())
    }

    /// How many threads the load/store unit takes together: `shared_banks`, as a number.
    pub fn access_threads(&self) -> u32 {
        self.shared_banks().unwrap_or(self.lanes())
    }

    pub fn has_l2(&self) -> bool {
        self.cores() > 1 || self.memory_partitions() > 1 || self.l2() == L2Presence::Always
    }

    /// With one or two lanes, those are the limit, so `auto` leaves out what shortens other waits.
    fn switch(&self, key: Option<bool>) -> bool {
        key.unwrap_or(self.lanes() >= 4)
    }

    /// The rows that each collector can read in a cycle.
    pub fn collector_ports(&self) -> u32 {
        match self.switch(self.parallel_reads()) {
            true => 3,
            false => 1,
        }
    }

    pub fn issues_ahead(&self) -> bool {
        self.switch(self.issue_ahead())
    }

    pub fn wakes_early(&self) -> bool {
        self.switch(self.early_wakeup())
    }

    pub fn skips_empty_beats(&self) -> bool {
        self.switch(self.skip_empty_beats())
    }

    pub fn has_special_queue(&self) -> bool {
        self.switch(self.special_queue())
    }

    pub fn has_scalar_path(&self) -> bool {
        self.scalar_path().unwrap_or(self.allows_scalar_path())
    }

    /// The scalar path writes all of a register's rows at once, so each must have a bank to itself.
    fn allows_scalar_path(&self) -> bool {
        matches!(self.beats(), 2 | 4) && self.bank_layout() == BankLayout::Skewed
    }

    /// `streams`, as a number.
    pub fn concurrent_launches(&self) -> u32 {
        (self.streams()).unwrap_or(if self.cores() > 1 { 4 } else { 1 })
    }

    /// Whether `divergence` is `its`.
    pub fn has_independent_threads(&self) -> bool {
        self.divergence() == Divergence::IndependentThreads
    }

    /// Whether the core runs `opcode`. Otherwise it is an illegal word.
    pub fn has(&self, opcode: Opcode) -> bool {
        self.setting_needed_for(opcode).is_none()
    }

    /// If the core does not run `opcode`: a setting with which it would.
    pub fn setting_needed_for(&self, opcode: Opcode) -> Option<&'static str> {
        match opcode.needs_independent_threads() {
            true => (!self.has_independent_threads()).then_some("divergence=its"),
            false => self.setting_needed_for_unit(opcode.unit()),
        }
    }

    pub fn has_unit(&self, unit: Unit) -> bool {
        self.setting_needed_for_unit(unit).is_none()
    }

    fn setting_needed_for_unit(&self, unit: Unit) -> Option<&'static str> {
        match unit {
            Unit::Double if self.fp64_lanes() == 0 => Some("fp64_lanes=1"),
            Unit::Half if !self.half() => Some("half=true"),
            Unit::Tensor if self.tensor_cores() == 0 => Some("tensor_cores=1"),
            Unit::Texture if self.texture_units() == 0 => Some("texture_units=1"),
            _ => None,
        }
    }

    /// The warp slots of each scheduler, at most. Slot `n` belongs to scheduler `n % schedulers`.
    pub fn scheduler_warps(&self) -> u32 {
        self.warps().div_ceil(self.schedulers())
    }

    /// The groups of [`REGISTER_GROUP`] warp-wide registers that each scheduler has.
    pub fn scheduler_register_groups(&self) -> u32 {
        self.registers() / (self.schedulers() * REGISTER_GROUP * WARP_SIZE)
    }

    /// How many cycles a warp takes to pass through the lanes.
    pub fn beats(&self) -> u32 {
        WARP_SIZE / self.lanes()
    }

    /// The most registers that each thread can have if one `block` is to fit. `None` if it has too
    /// many warps to run at all.
    pub fn registers_that_fit(&self, block: Dim3) -> Option<u32> {
        let warps = u32::try_from(block.count().div_ceil(WARP_SIZE.into())).ok()?;
        let groups = || self.scheduler_register_groups() / warps.div_ceil(self.schedulers());
        ((1..=self.warps()).contains(&warps)).then(|| groups() * REGISTER_GROUP)
    }

    /// Each key, with its value as `--set` takes it.
    pub fn settings(&self) -> impl Iterator<Item = (&'static str, String)> {
        (KEYS.iter()).map(|key| (key.name, (key.get)(self).trim_matches('"').to_owned()))
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), ConfigError> {
        let key = KEYS.iter().find(|key| key.name == name);
        let key = key.ok_or_else(|| ConfigError::UnknownKey(name.to_owned()))?;
        (key.set)(self, value).ok_or_else(|| ConfigError::BadValue {
            key: key.name,
            value: value.chars().take(64).collect(),
            allowed: (key.allowed)(),
        })
    }
}

impl fmt::Display for Config {
    /// Every key as commented TOML, which [`Config::from_toml`] reads back.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, key) in KEYS.iter().enumerate() {
            let gap = if index == 0 { "" } else { "\n" };
            writeln!(f, "{gap}# {}", key.summary)?;
            writeln!(f, "# Takes {}.", (key.allowed)())?;
            writeln!(f, "{} = {}", key.name, (key.get)(self))?;
        }
        Ok(())
    }
}
