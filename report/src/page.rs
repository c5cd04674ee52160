//! Puts the data, the style and the script in one file.

use heddle_hw::units::Unit;
use heddle_isa::abi::{REGISTER_GROUP, SHARED_GRANULE, WARP_SIZE};
use heddle_isa::encoding::NO_RECONVERGENCE;
use heddle_sim::{CycleUse, Warning};
use serde_json::{Map, Value, json};

use crate::pipeline::STAGES;
use crate::recording::Run;
use crate::uses::colour;
use crate::warps::{PATH_STATES, STATES};
use crate::{Analysis, listing};

const BODY: &str = include_str!("../page/body.html");
const STYLE: &str = include_str!("../page/style.css");

/// They share one scope, and `main.js` starts the rest.
const SCRIPTS: [&str; 13] = [
    include_str!("../page/data.js"),
    include_str!("../page/elements.js"),
    include_str!("../page/profile.js"),
    include_str!("../page/summary.js"),
    include_str!("../page/source.js"),
    include_str!("../page/timeline.js"),
    include_str!("../page/stepper.js"),
    include_str!("../page/datapath.js"),
    include_str!("../page/memory.js"),
    include_str!("../page/program.js"),
    include_str!("../page/compare.js"),
    include_str!("../page/place.js"),
    include_str!("../page/main.js"),
];

/// What a launch's data lies between in a page.
const OPEN: &str = concat!(
    r#"<script type="application/json" class="launch" data-version=""#,
    env!("CARGO_PKG_VERSION"),
    r#"">"#
);
const CLOSE: &str = "</script>";

/// What a page shows of one launch.
pub struct LaunchPage {
    title: String,
    data: String,
}

impl LaunchPage {
    pub(crate) fn of(run: &Run, source: impl FnMut(&str) -> Option<String>) -> Self {
        Self {
            title: heddle_compiler::source_name(run.kernel.name()),
            data: inert(&data(run, source)),
        }
    }

    /// The first launch of a `page` that this version of Heddle has made, under a new `title`.
    pub fn read(page: &str, title: &str) -> Option<Self> {
        let (text, _) = page.split_once(OPEN)?.1.split_once(CLOSE)?;
        let data: Value = serde_json::from_str(text).ok()?;
        data["details"].is_array().then(|| Self {
            title: title.to_owned(),
            data: inert(&data),
        })
    }

    /// A page that shows two launches side by side, and leads to each.
    pub fn compare(self, other: Self) -> String {
        html(None, &[self, other])
    }
}

/// All of the user's text is in the data, where without a `<` it cannot end its element. The script only
/// ever shows it as text.
fn inert(data: &Value) -> String {
    data.to_string().replace('<', "\\u003c")
}

pub(crate) fn html(program: Option<Value>, launches: &[LaunchPage]) -> String {
    let titles = Vec::from_iter(launches.iter().map(|it| &it.title));
    let index = inert(&json!({ "program": program, "titles": titles }));
    let launches = String::from_iter(launches.iter().flat_map(|it| [OPEN, &it.data, CLOSE, "\n"]));
    let script = SCRIPTS.join("\n");
    format!(
        "{BODY}<style>\n{STYLE}</style>\n\
         <script type=\"application/json\" id=\"index\">{index}</script>\n{launches}\
         <script>\n\"use strict\";\n{script}</script>\n"
    )
}

fn data(run: &Run, source: impl FnMut(&str) -> Option<String>) -> Value {
    let Run {
        config,
        kernel,
        launch,
        ..
    } = run;
    let stats = run.outcome.as_ref().and_then(|it| it.as_ref().ok());
    let traffic = stats.and_then(|stats| stats.traffic).map(|it| {
        json!({
            "globalRequests": it.global_requests,
            "globalSectors": it.global_sectors,
            "sharedRequests": it.shared_requests,
            "bankConflicts": it.bank_conflicts,
        })
    });
    // What a block needs of each resource, and what the core has.
    let occupancy = launch.occupancy(kernel, config).ok().map(|it| {
        let registers = it.warps_per_block * WARP_SIZE * it.register_groups * REGISTER_GROUP;
        json!({
            "blocks": it.blocks,
            "limit": it.limit.to_string(),
            "resources": {
                "warps": [it.warps_per_block, config.warps()],
                "registers": [registers, config.registers()],
                "shared_bytes": [it.shared_bytes.next_multiple_of(SHARED_GRANULE), config.shared_bytes()],
            },
        })
    });
    let warning = |it: &Warning| json!({ "message": it.message, "source": it.source });
    let [grid, block] = [launch.grid, launch.block].map(|it| [it.x, it.y, it.z]);
    json!({
        "kernel": heddle_compiler::source_name(kernel.name()),
        "registers": kernel.registers(),
        "grid": grid,
        "block": block,
        "config": Map::from_iter(config.settings().map(|(key, value)| (key.into(), value.into()))),
        "hasL2": config.has_l2(),
        "error": run.outcome.as_ref().and_then(|it| it.as_ref().err()),
        "checked": stats.is_some_and(|stats| stats.checked),
        "traffic": traffic,
        "occupancy": occupancy,
        "uses": Vec::from_iter(CycleUse::ALL.iter().map(|&it| [it.label(), colour(it), it.name()])),
        "analysis": stats.map(|stats| Analysis::new(kernel, config, *launch, stats).json(stats)),
        "estimatedCycles": stats.filter(|it| it.estimated).and_then(|it| it.cycles),
        "warnings": Vec::from_iter(run.warnings.iter().map(warning)),
        "states": STATES,
        "pathStates": PATH_STATES,
        "stages": STAGES,
        "noReconvergence": NO_RECONVERGENCE,
        "profile": run.profile.json(),
        "units": Vec::from_iter(Unit::built(config).map(|row| json!([row.name, row.beats_counter]))),
        "listing": listing::json(kernel, config, &run.profile.tallies, source),
        "details": Vec::from_iter(run.partitions.iter().map(|it| it.detail.json())),
    })
}
