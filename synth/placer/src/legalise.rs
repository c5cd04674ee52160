//! Gives each unit a tile that can hold it, near where global placement left it.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::PlaceError;
use crate::chip::{Chip, Point, Site};
use crate::design::{Design, UnitId};
use crate::layout::{Layout, Members};
use crate::tile::Shape;

/// Matches the block RAMs or the multipliers to sites, so that no exchange would bring two nearer to their positions.
pub(crate) fn blocks(
    chip: &Chip,
    design: &Design,
    site: Site,
    positions: &[[f32; 2]],
) -> Vec<(UnitId, Point)> {
    let units = Vec::from_iter(design.wanting(site));
    let mut sites = chip.sites(site);
    let cost = |index: usize, site: Point| {
        let square = |&unit: &UnitId| square_distance(positions[unit as usize], site);
        units.get(index).map_or(0.0, square)
    };
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for a in 0..units.len() {
            for b in a + 1..sites.len() {
                if cost(a, sites[b]) + cost(b, sites[a]) + 0.01
                    < cost(a, sites[a]) + cost(b, sites[b])
                {
                    sites.swap(a, b);
                    has_changed = true;
                }
            }
        }
    }
    units.into_iter().zip(sites).collect()
}

fn square_distance([x, y]: [f32; 2], tile: Point) -> f32 {
    (x - f32::from(tile.x)).powi(2) + (y - f32::from(tile.y)).powi(2)
}

/// A flip-flop goes this many tiles further to be with others of its clock and reset,
/// since it would otherwise close a whole tile to all the rest.
const DETOUR: f32 = 1.5;

pub(crate) fn all<'a>(
    chip: &'a Chip,
    design: &'a Design,
    positions: &[[f32; 2]],
) -> Result<Layout<'a>, PlaceError> {
    let mut layout = Layout::new(chip, design);
    for site in [Site::BlockRam, Site::Multiplier] {
        for (unit, at) in blocks(chip, design, site, positions) {
            layout.fill(at, Members::from_iter([unit]));
        }
    }

    // Those with the fewest choices go first.
    let needs = |unit: UnitId| design.needs[unit as usize];
    let mut sharers = HashMap::new();
    (design.ids()).for_each(|unit| *sharers.entry(needs(unit).taken.control).or_insert(0) += 1);
    let mut heads = Vec::from_iter(
        design
            .wanting(Site::Logic)
            .filter(|&unit| design.unit(unit).chain.start == unit),
    );
    heads.sort_by_key(|&unit| {
        let (shape, length) = (needs(unit).shape, design.unit(unit).chain.len());
        (
            shape == Shape::Lut,
            Reverse(length),
            shape != Shape::Rigid,
            sharers[&needs(unit).taken.control],
            shape,
        )
    });

    let mut offsets = Vec::from_iter(
        (-chip.width..chip.width)
            .flat_map(|x| (-chip.height..chip.height).map(move |y| Point { x, y })),
    );
    offsets.sort_by_key(|offset| i32::from(offset.x).pow(2) + i32::from(offset.y).pow(2));
    for head in heads {
        let (position, chain) = (positions[head as usize], design.unit(head).chain.clone());
        let joined = |layout: &Layout, first: Point, unit: UnitId| {
            let tile = first.moved((unit - head) as i16, 0);
            let is_logic = chip.site(tile) == Some(Site::Logic);
            Some((
                tile,
                is_logic.then(|| layout.exchanged(tile, None, Some(unit)))??,
            ))
        };
        let mut best: Option<(f32, Point)> = None;
        for offset in &offsets {
            let tile = Point::nearest(position).moved(offset.x, offset.y);
            let distance = square_distance(position, tile).sqrt();
            if best.is_some_and(|(least, _)| distance > least + 1.0) {
                break;
            }
            if chain
                .clone()
                .all(|unit| joined(&layout, tile, unit).is_some())
            {
                let has_control = |&unit: &UnitId| needs(unit).taken.control != 0;
                let is_first = has_control(&head) && !layout.members[tile].iter().any(has_control);
                let cost = distance + if is_first { DETOUR } else { 0.0 };
                best = best
                    .filter(|&(least, _)| least <= cost)
                    .or(Some((cost, tile)));
            }
        }
        let (_, first) = best.ok_or(PlaceError::NoRoom)?;
        for unit in chain {
            let (tile, members) = joined(&layout, first, unit).expect("the tile was just tried");
            layout.fill(tile, members);
        }
    }
    Ok(layout)
}
