//! Static timing, and from it how urgent it is to shorten each connection.

use std::collections::HashSet;
use std::ops::Range;

use crate::cell::{Cell, Kind, NetId};
use crate::delays::{self, Onward};
use crate::design::{Design, UnitId, is_dedicated};

/// The budget of urgency, for each arc of the design, and the most of it that one arc may get.
const BUDGET: f32 = 0.03;
const MOST_URGENT: f32 = 100.0;
/// An endpoint or a path that is this many nanoseconds earlier than the latest gets 1/e as much of it.
const ENDPOINT_SPREAD: f32 = 0.4;
const PATH_SPREAD: f32 = 0.3;

/// Slack is counted from the time that this share of the endpoints meet.
const ON_TIME: f32 = 0.98;
/// The urgency of an arc that has no slack.
const GUARD: f32 = 2.0;

/// Few wires lead away from a block RAM. An output that finds them taken can be this many nanoseconds late.
const ESCAPE: f32 = 2.5;

/// A net at its driver, an input that stores its value, or the inside of a multiplier.
type Node = usize;

/// A wire, and the cell that it leads into.
#[derive(Clone)]
pub(crate) struct Arc {
    pub from: Node,
    to: Node,
    /// The same unit twice, if the placement has no say in the delay.
    pub ends: [UnitId; 2],
    /// The router must find it.
    is_wire: bool,
    leaves_block_ram: bool,
    fixed: f32,
    delay: f32,
    /// How many wires a nanosecond less here is worth.
    pub urgency: f32,
}

#[derive(Clone)]
pub(crate) struct Timing {
    /// Each comes after all that lead to it.
    pub arcs: Vec<Arc>,
    /// By node. A path starts wherever this is finite.
    launch: Vec<f32>,
    arrival: Vec<f32>,
    endpoints: Range<Node>,
}

impl Timing {
    /// A path to a faster clock's register is made to look longer, so that all have the slowest clock's period to meet.
    pub fn new(cells: &[Cell], design: &Design) -> Self {
        let period = cells
            .iter()
            .filter_map(|cell| cell.period)
            .fold(0.0, f32::max);
        let mut launch = vec![f32::NEG_INFINITY; design.nets.len()];
        let rams = (cells.iter()).filter(|cell| matches!(cell.kind, Kind::BlockRam { .. }));
        let from_rams = HashSet::<_>::from_iter(rams.flat_map(|it| &it.outputs).map(|it| it.1));
        let (mut arcs, mut stored) = (Vec::new(), Vec::new());
        let arc = |from, to, ends, fixed| Arc {
            from,
            to,
            ends,
            is_wire: false,
            leaves_block_ram: false,
            fixed,
            delay: fixed,
            urgency: 0.0,
        };
        for (cell, &unit) in cells.iter().zip(&design.unit_of) {
            let outputs = cell.outputs.iter().map(|&(_, net)| net as Node);
            if let Some(delay) = delays::launch(cell.kind).filter(|_| cell.period.is_some()) {
                outputs.clone().for_each(|net| launch[net] = delay);
            }
            let mut inside = None;
            for &(port, net) in &cell.inputs {
                let users = &design.nets[net as usize];
                let (driver, wire) = match is_dedicated(port) {
                    true => (unit, 0.0),
                    false => (
                        *users.first().unwrap_or(&unit),
                        delays::wire_base(users.len()),
                    ),
                };
                let to = |node, delay| Arc {
                    is_wire: wire > 0.0,
                    leaves_block_ram: from_rams.contains(&net),
                    ..arc(net as Node, node, [driver, unit], wire + delay)
                };
                match delays::onward(cell.kind, port) {
                    Onward::Setup(setup) => {
                        stored.push(to(0, setup + period - cell.period.unwrap_or(period)));
                    }
                    Onward::Outputs(ports) => {
                        let reach = |&(port, delay)| Some(to(cell.net(port)? as Node, delay));
                        arcs.extend(ports.iter().filter_map(reach));
                    }
                    Onward::AllOutputs(delay) => {
                        let node = *inside.get_or_insert_with(|| {
                            launch.push(f32::NEG_INFINITY);
                            launch.len() - 1
                        });
                        arcs.push(to(node, delay));
                    }
                    Onward::Untimed => {}
                }
            }
            if let Some(inside) = inside {
                arcs.extend(outputs.map(|net| arc(inside, net, [unit; 2], 0.0)));
            }
        }
        let endpoints = launch.len()..launch.len() + stored.len();
        arcs.extend((endpoints.clone().zip(stored)).map(|(to, arc)| Arc { to, ..arc }));
        launch.resize(endpoints.end, f32::NEG_INFINITY);
        Self {
            arcs: in_order(arcs, launch.len()),
            arrival: launch.clone(),
            launch,
            endpoints,
        }
    }

    /// Takes `share` of each delay from where the units are now, and the rest from before.
    /// Gives the time that the longest path takes.
    pub fn analyse(&mut self, position: impl Fn(UnitId) -> [f32; 2], share: f32) -> f32 {
        self.arrival.copy_from_slice(&self.launch);
        for arc in &mut self.arcs {
            let [from, to] = arc.ends.map(&position);
            let span = delays::wire_span((from[0] - to[0]).abs(), (from[1] - to[1]).abs());
            arc.delay += share * (arc.fixed + span - arc.delay);
            self.arrival[arc.to] = self.arrival[arc.to].max(self.arrival[arc.from] + arc.delay);
        }
        self.ends().iter().copied().fold(0.0, f32::max)
    }

    fn ends(&self) -> &[f32] {
        &self.arrival[self.endpoints.clone()]
    }

    /// The connections that a path could not afford a detour on: each a net, and the unit that reads it.
    ///
    /// They are on the paths that would take over `limit`, after the last analysis, if every wire took `detour` longer.
    /// Such a path is at risk from end to end: the router would take a part of it for one with time to spare.
    pub fn at_risk(&self, detour: f32, limit: f32) -> HashSet<(NetId, UnitId)> {
        let delay = |arc: &Arc| match (arc.is_wire, arc.leaves_block_ram) {
            (true, true) => arc.delay + detour + ESCAPE,
            (true, false) => arc.delay + detour,
            (false, _) => arc.delay,
        };
        let mut before = self.launch.clone();
        for arc in &self.arcs {
            before[arc.to] = before[arc.to].max(before[arc.from] + delay(arc));
        }
        let mut after = vec![f32::NEG_INFINITY; before.len()];
        after[self.endpoints.clone()].fill(0.0);
        for arc in self.arcs.iter().rev() {
            after[arc.from] = after[arc.from].max(delay(arc) + after[arc.to]);
        }
        let is_at_risk =
            |arc: &&Arc| arc.is_wire && before[arc.from] + delay(arc) + after[arc.to] > limit;
        let arcs = self.arcs.iter().filter(is_at_risk);
        arcs.map(|arc| (arc.from as NetId, arc.ends[1])).collect()
    }

    /// Moves each urgency `share` of the way to what the last analysis calls for.
    ///
    /// An arc is urgent for two reasons. A fixed budget is shared among the latest endpoints, and flows back
    /// along their longest paths. And any arc with little slack is kept from growing.
    pub fn reweigh(&mut self, share: f32) {
        let worst = self.ends().iter().copied().fold(0.0, f32::max);
        let mut ends = Vec::from_iter(self.ends().iter().copied().filter(|it| it.is_finite()));
        if ends.is_empty() {
            return;
        }
        let rank = (ends.len() as f32 * ON_TIME) as usize;
        let goal = *ends.select_nth_unstable_by(rank, f32::total_cmp).1;

        let mut flow = vec![0.0; self.arrival.len()];
        let mut required = vec![f32::INFINITY; self.arrival.len()];
        for node in self.endpoints.clone() {
            flow[node] = ((self.arrival[node] - worst) / ENDPOINT_SPREAD).exp();
            required[node] = goal;
        }
        let scale = BUDGET * self.arcs.len() as f32 / flow.iter().sum::<f32>();
        let lateness = |arc: &Arc| {
            let early = self.arrival[arc.to] - self.arrival[arc.from] - arc.delay;
            if early < 3.0 {
                (-early / PATH_SPREAD).exp()
            } else {
                0.0
            }
        };
        let shares = Vec::from_iter(self.arcs.iter().map(lateness));
        let mut total = vec![0.0; self.arrival.len()];
        (self.arcs.iter().zip(&shares)).for_each(|(arc, part)| total[arc.to] += part);
        for (arc, part) in self.arcs.iter_mut().zip(shares).rev() {
            let carried = if part > 0.0 {
                flow[arc.to] * part / total[arc.to]
            } else {
                0.0
            };
            flow[arc.from] += carried;
            let latest = required[arc.to] - arc.delay;
            required[arc.from] = required[arc.from].min(latest);
            let slack = (latest - self.arrival[arc.from]).clamp(-0.5, 20.0);
            let wanted = (scale * carried).min(MOST_URGENT) + GUARD * (-slack).exp();
            // It falls slowly, or the arc would grow again as soon as it was short.
            let pace = if wanted < arc.urgency { 0.4 } else { 1.0 };
            arc.urgency += pace * share * (wanted - arc.urgency);
        }
    }
}

/// Drops the arcs of a loop, and those after it.
fn in_order(mut arcs: Vec<Arc>, nodes: usize) -> Vec<Arc> {
    let (mut waiting, mut onward) = (vec![0; nodes], vec![Vec::new(); nodes]);
    for arc in &arcs {
        waiting[arc.to] += 1;
        onward[arc.from].push(arc.to);
    }
    let mut ready = Vec::from_iter((0..nodes).filter(|&node| waiting[node] == 0));
    let mut rank = vec![None; nodes];
    let mut ranks = 0_usize..;
    while let Some(node) = ready.pop() {
        rank[node] = ranks.next();
        for &next in &onward[node] {
            waiting[next] -= 1;
            if waiting[next] == 0 {
                ready.push(next);
            }
        }
    }
    arcs.retain(|arc| rank[arc.to].is_some());
    arcs.sort_by_key(|arc| rank[arc.to]);
    arcs
}
