//! Gives the core's multipliers and block RAMs their places on the 85F.
//!
//! They lie in a few rows, and nextpnr scatters them along those: one lane's can end up half the
//! chip apart, with the lane's logic stretched between them. Here each lane has its own, side by
//! side, and what joins the lanes is in the middle. The placer then draws the rest in after them.
//!
//! ```text
//! row 22   banks 4   banks 0   shared bytes 2 and 3   banks 2   banks 6
//! row 34   lane 4    lane 0                           lane 2    lane 6
//! row 46   strides   columns   shared bytes 0 and 1   columns   strides
//! row 58   lane 5    lane 1                           lane 3    lane 7
//! row 70   banks 5   banks 1   data cache             banks 3   banks 7
//! row 82   stack   fetch   scalars        the cache's tags and queues
//! ```

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::cells::{Cell, Kind};

/// Every row of either kind has four sites in each of the groups that start at these columns.
const GROUPS: [u32; 13] = [4, 13, 22, 31, 40, 49, 58, 69, 78, 87, 96, 105, 114];
/// By pair of lanes.
const LANE_COLUMNS: [u32; 4] = [35, 90, 13, 112];

/// A column and a row.
type Point = (u32, u32);

/// The site of each cell that the plan places, by the cell's name.
pub(super) fn sites<'a>(
    cells: impl Iterator<Item = (&'a str, &'a Cell)>,
) -> BTreeMap<&'a str, String> {
    let mut clusters: BTreeMap<(bool, Point), Vec<_>> = BTreeMap::new();
    for (name, cell) in cells {
        if let Some(anchor) = anchor(cell) {
            let order = (in_natural_order(&cell.block), in_natural_order(name));
            let cluster = (cell.kind == Kind::Multiplier, anchor);
            clusters.entry(cluster).or_default().push((order, name));
        }
    }
    let (mut taken, mut placed) = (HashSet::new(), BTreeMap::new());
    for ((is_multiplier, (column, row)), mut members) in clusters {
        let mut free =
            Vec::from_iter(row_of_sites(is_multiplier, row).filter(|it| !taken.contains(it)));
        free.sort_by_key(|&(other, _)| other.abs_diff(column));
        // What the row has no room for is left to the placer.
        free.truncate(members.len());
        free.sort();
        members.sort();
        for ((_, name), site) in members.into_iter().zip(free) {
            placed.insert(name, site.1.clone());
            taken.insert(site);
        }
    }
    placed
}

/// The point that a cell should be near, if the plan has one for it.
fn anchor(cell: &Cell) -> Option<Point> {
    let path = cell.block.strip_prefix("gpu.cores[0].")?;
    let path = path.strip_prefix("partitions[0].").unwrap_or(path);
    let path = path.strip_prefix("units.").unwrap_or(path);
    let index = |after: &str| {
        path.split_once(after)?
            .1
            .split(']')
            .next()?
            .parse::<usize>()
            .ok()
    };
    let lane = |rows: [u32; 2]| {
        let lane = index("lanes[")?;
        Some((*LANE_COLUMNS.get(lane / 2)?, rows[lane % 2]))
    };
    let is_in = |block: &str| path.starts_with(block);
    match cell.kind {
        Kind::Multiplier if is_in("arithmetic.lanes") => lane([34, 58]),
        Kind::BlockRam if is_in("register_file.banks") || is_in("arithmetic.threads") => {
            lane([22, 70])
        }
        Kind::BlockRam if is_in("l1.shared_memory") => [(52, 46), (72, 46), (52, 22), (72, 22)]
            .get(index("banks[")? / 2)
            .copied(),
        Kind::BlockRam if is_in("l1.cache.lines") => Some((62, 70)),
        Kind::BlockRam if is_in("l1.cache") => Some((80, 82)),
        Kind::BlockRam if is_in("load_store") => {
            Some((if is_in("load_store.requests") { 31 } else { 93 }, 46))
        }
        Kind::BlockRam if is_in("arithmetic.strides") => lane([46, 46]),
        Kind::BlockRam if is_in("issue.pipeline") => Some((48, 82)),
        Kind::BlockRam if is_in("fetch") => Some((32, 82)),
        Kind::BlockRam if is_in("issue.divergence") => Some((13, 82)),
        _ => None,
    }
}

/// Each with its column and nextpnr's name for it.
fn row_of_sites(is_multiplier: bool, row: u32) -> impl Iterator<Item = (u32, String)> {
    let site = move |start: u32, place: u32| {
        let (column, name) = match is_multiplier {
            true => {
                let offset = [0, 1, 4, 5][place as usize];
                (start + offset, format!("MULT18_{offset}"))
            }
            false => (start + 2 * place, format!("EBR{place}")),
        };
        (column, format!("X{column}/Y{row}/{name}"))
    };
    GROUPS
        .into_iter()
        .flat_map(move |start| (0..4).map(move |place| site(start, place)))
}

/// A key by which `words.9` comes before `words.10`.
fn in_natural_order(name: &str) -> Vec<(usize, &[u8])> {
    let runs = name
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| {
        (
            if run[0].is_ascii_digit() {
                run.len()
            } else {
                0
            },
            run,
        )
    })
    .collect()
}

/// yosys's netlist, with each cell of `sites` bound to its own.
pub(super) fn applied(
    netlist: &[u8],
    top: &str,
    sites: &BTreeMap<&str, String>,
) -> Result<String, String> {
    let mut netlist: Value = serde_json::from_slice(netlist).map_err(|error| error.to_string())?;
    for (&name, site) in sites {
        netlist["modules"][top]["cells"][name]["attributes"]["BEL"] = site.as_str().into();
    }
    Ok(netlist.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(cells: &[(Kind, String)]) -> Vec<Option<String>> {
        let cell = |(index, (kind, block)): (usize, &(Kind, String))| {
            let (kind, block, signal) = (*kind, format!("gpu.cores[0].{block}"), None);
            (
                format!("cell{index}"),
                Cell {
                    kind,
                    block,
                    signal,
                },
            )
        };
        let cells = Vec::from_iter(cells.iter().enumerate().map(cell));
        let sites = sites(cells.iter().map(|(name, cell)| (name.as_str(), cell)));
        cells
            .iter()
            .map(|(name, _)| sites.get(name.as_str()).cloned())
            .collect()
    }

    #[test]
    fn a_lane_is_kept_together_and_other_cells_are_left_alone() {
        let sites = plan(&[
            (
                Kind::Multiplier,
                "arithmetic.lanes[5].multiplier.multipliers[1]".into(),
            ),
            (
                Kind::Multiplier,
                "arithmetic.lanes[5].multiplier.multipliers[0]".into(),
            ),
            (Kind::BlockRam, "register_file.banks[2].lanes[5]".into()),
            (Kind::BlockRam, "l1.shared_memory.banks[6]".into()),
            (
                Kind::Multiplier,
                "arithmetic.special.lanes[0].interpolator.squarer".into(),
            ),
            (Kind::Lut, "arithmetic.lanes[5]".into()),
            (Kind::Multiplier, "arithmetic.lanes[8].multiplier".into()),
        ]);
        let expected = [
            "X14/Y58/MULT18_1",
            "X13/Y58/MULT18_0",
            "X13/Y70/EBR0",
            "X71/Y22/EBR1",
        ];
        assert_eq!(sites[..4], expected.map(|site| Some(site.to_owned())));
        assert_eq!(sites[4..], [None, None, None]);
    }

    #[test]
    fn no_site_is_given_twice_however_many_want_a_row() {
        let mut cells = vec![(Kind::BlockRam, "l1.cache.lines[0]".to_owned()); 60];
        cells.push((Kind::BlockRam, "register_file.banks[0].lanes[1]".into()));
        let sites = Vec::from_iter(plan(&cells).into_iter().flatten());
        assert_eq!(
            (sites.len(), HashSet::<&String>::from_iter(&sites).len()),
            (52, 52)
        );
    }

    #[test]
    fn the_netlist_keeps_all_else() {
        let netlist = br#"{"modules":{"top":{"cells":{"a":{"attributes":{"src":"x"}},"b":{}}}}}"#;
        let planned = applied(netlist, "top", &[("a", "X4/Y22/EBR0".to_owned())].into()).unwrap();
        let expected = r#"{"modules":{"top":{"cells":{"a":{"attributes":{"BEL":"X4/Y22/EBR0","src":"x"}},"b":{}}}}}"#;
        assert_eq!(
            serde_json::from_str::<Value>(&planned).unwrap(),
            expected.parse::<Value>().unwrap()
        );
    }
}
