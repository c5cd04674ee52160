//! What limits a launch, and what to try.

mod findings;
mod lines;
mod resources;
mod rules;

use heddle_isa::{Config, Kernel, Launch};
use heddle_sim::{Stats, Warning};
use serde_json::{Map, Value, json};

pub use self::findings::{Finding, FindingKind};
pub use self::lines::Line;
use self::lines::Site;
pub use self::resources::{Resource, Roofline};

/// The profile of a launch that has finished.
///
/// What it has depends on the backend. Cycles and resources need simulated RTL, and the counts of each
/// line need the model, alone or in lockstep.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Analysis {
    /// The one that is closest to its peak comes first.
    pub resources: Vec<Resource>,
    /// The one that limits the launch. If there are resources and none does, latency does.
    pub limit: Option<Resource>,
    pub roofline: Option<Roofline>,
    /// The lines that ran, in the order of their files and numbers.
    pub lines: Vec<Line>,
    /// The costliest comes first.
    pub findings: Vec<Finding>,
}

/// A launch, and what was measured of it.
struct Subject<'a> {
    config: &'a Config,
    launch: Launch,
    stats: &'a Stats,
    /// The instructions that ran.
    sites: Vec<Site<'a>>,
}

impl Subject<'_> {
    /// How many schedulers all the cores have.
    fn schedulers(&self) -> f64 {
        (self.config.cores() * self.config.schedulers()).into()
    }
}

impl Analysis {
    pub fn new(kernel: &Kernel, config: &Config, launch: Launch, stats: &Stats) -> Self {
        let Ok(kernel) = kernel.for_core(config) else {
            return Self::default();
        };
        let subject = Subject {
            config,
            launch,
            stats,
            sites: Site::all(&kernel, stats),
        };
        let resources = resources::shares(&subject);
        Self {
            limit: resources::limit(&subject, &resources),
            resources,
            roofline: resources::roofline(&subject),
            lines: lines::lines(&subject),
            findings: rules::find(&subject),
        }
    }

    /// A sentence on what limits the launch, if there are resources.
    pub fn verdict(&self) -> Option<String> {
        self.resources.first()?;
        Some(match &self.limit {
            Some(Resource {
                label,
                key: Some(key),
                ..
            }) => format!("Limited by the {label}: the key `{key}` gives more."),
            Some(Resource { label, .. }) => {
                format!("Limited by the {label}, which no key makes wider.")
            }
            None => "Limited by latency: there is too little work at once to keep any part busy."
                .to_owned(),
        })
    }

    /// The findings that are likely to be mistakes.
    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        self.findings.iter().filter_map(Finding::warning)
    }

    /// `stats` are those that it was made from.
    pub fn json(&self, stats: &Stats) -> Value {
        let uses = (stats.timing.as_ref()).map(|timing| {
            Map::from_iter(
                timing
                    .cycles
                    .iter()
                    .map(|(kind, cycles)| (kind.name().into(), cycles.into())),
            )
        });
        json!({
            "cycle_uses": uses,
            "resources": Vec::from_iter(self.resources.iter().map(Resource::json)),
            "limit": self.limit.as_ref().map(Resource::json),
            "verdict": self.verdict(),
            "roofline": self.roofline.as_ref().map(Roofline::json),
            "lines": Vec::from_iter(self.lines.iter().map(Line::json)),
            "findings": Vec::from_iter(self.findings.iter().map(Finding::json)),
        })
    }
}
