//! The configurations of a sweep.

use anyhow::{Context, Result};
use heddle_isa::Config;

use crate::failure::bad_input;

const MAX_POINTS: usize = 4096;

/// One `--vary`.
#[derive(Clone)]
pub struct Axis {
    pub key: String,
    values: Vec<String>,
}

impl Axis {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let (key, values) =
            (text.split_once('=')).ok_or("write it as KEY=A,B,..., such as lanes=4,8,16")?;
        Ok(Self {
            key: key.trim().to_owned(),
            values: values.split(',').map(str::to_owned).collect(),
        })
    }
}

#[derive(Clone)]
pub struct Point {
    pub config: Config,
    /// Its value on each axis, as `heddle config` writes it.
    pub values: Vec<String>,
    /// Such as `lanes=4 scheduler=lrr`.
    pub label: String,
}

/// Every combination, with the last axis changing fastest.
pub fn points(base: &Config, axes: &[Axis]) -> Result<Vec<Point>> {
    let count = (axes.iter()).fold(1, |count: usize, axis| {
        count.saturating_mul(axis.values.len())
    });
    if count > MAX_POINTS {
        return Err(bad_input!(
            "{count} configurations are past a sweep's limit of {MAX_POINTS}"
        ));
    }
    let mut combinations = vec![Vec::new()];
    for (index, Axis { key, values }) in axes.iter().enumerate() {
        if axes[..index].iter().any(|earlier| earlier.key == *key) {
            return Err(bad_input!("--vary names `{key}` twice"));
        }
        let varied = combinations.iter().flat_map(|settings| {
            (values.iter()).map(move |value| [&settings[..], &[format!("{key}={value}")]].concat())
        });
        combinations = varied.collect();
    }
    let configs = combinations.iter().map(|it| base.clone().with(it));
    let configs: Vec<_> = configs.collect::<Result<_, _>>().context("--vary")?;
    let point = |config: Config| {
        let setting = |axis: &Axis| config.settings().find(|(key, _)| *key == axis.key);
        let settings = Vec::from_iter(axes.iter().filter_map(setting));
        let words = settings.iter().map(|(key, value)| format!("{key}={value}"));
        Point {
            label: Vec::from_iter(words).join(" "),
            values: settings.into_iter().map(|(_, value)| value).collect(),
            config,
        }
    };
    Ok(configs.into_iter().map(point).collect())
}
