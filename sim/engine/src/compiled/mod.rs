//! The built-in engine: the flat netlist as machine code that skips the logic that is not in use.
//!
//! | Module | Step |
//! |---|---|
//! | `words`, `idioms` | Cut the netlist into values of at most 64 bits, and find cheaper forms |
//! | `gating`, `foresight` | Drop what no output depends on, and find when each register matters |
//! | `vectors` | Does like logic four lanes at a time |
//! | `layout` | Gives registers and memories their places |
//! | `demand`, `tasks` | List the work of a cycle, each piece with the `guard` that it is needed under |
//! | `regions` | Chooses the conditions that are worth a branch |
//! | `schedule`, `plan` | Order the work, and cut it into functions |
//! | `emit`, `compile` | Make the code |
//! | `machine` | Runs it |
//! | `copies`, `team`, `balance` | Run a repeated block's code for each of its copies, on several threads |

mod balance;
mod compile;
mod copies;
mod demand;
mod emit;
mod foresight;
mod gating;
mod guard;
mod idioms;
mod layout;
mod machine;
mod plan;
mod regions;
mod schedule;
mod tasks;
mod team;
#[cfg(test)]
mod tests;
mod vectors;
mod words;

use std::collections::HashMap;
use std::num::NonZero;
use std::thread;

use heddle_synth::netlist::{Netlist, NodeId, Scope};
use heddle_synth::{Collisions, Design, Direction};

use self::copies::Copies;
use self::machine::{Duties, Machine, Shown, State};
use self::words::Words;
use super::ports::WORD_BITS;
use super::{Port, Ports, RtlError, Signals, Simulator};

/// What to compile into an [`Engine`] besides the design.
#[derive(Clone, Debug, Default)]
pub struct EngineOptions {
    expose: Option<String>,
    collisions: Collisions,
    threads: Option<NonZero<usize>>,
}

impl EngineOptions {
    /// Lets [`Engine::signal`] find every signal in or under the block at `scope`, a path such as
    /// `lanes[3].alu` or `lanes_3.alu`. The empty path is the whole design. This slows the engine.
    pub fn expose(self, scope: &str) -> Self {
        Self {
            expose: Some(scope.to_owned()),
            ..self
        }
    }

    /// Uses at most this many threads, and not one for each processor. Only the copies of a large block in the
    /// root, such as a GPU's cores, are shared among them, and only if no signal is exposed.
    pub fn threads(self, threads: NonZero<usize>) -> Self {
        Self {
            threads: Some(threads),
            ..self
        }
    }

    /// Corrupts each block RAM read that collides with a write, to prove that none is used.
    pub fn scramble_collisions(self) -> Self {
        Self {
            collisions: Collisions::Scrambled,
            ..self
        }
    }
}

/// A block whose signals are exposed, with a port for each of them. Equal signals share one.
pub(super) type Exposed = (Scope, Vec<Port>);

/// Simulates a design with machine code that Cranelift generates from its netlist.
pub struct Engine {
    ports: Ports,
    /// All of the design but for any `copies`.
    machine: Machine,
    state: State,
    copies: Option<Copies>,
    pub(super) exposed: Vec<Exposed>,
}

impl Engine {
    pub fn new(design: &Design) -> Result<Self, RtlError> {
        Self::with_options(design, &EngineOptions::default())
    }

    pub fn with_options(design: &Design, options: &EngineOptions) -> Result<Self, RtlError> {
        if options.expose.is_some() {
            return Self::of_netlist(design, &design.flatten(options.collisions), options);
        }
        let Some(split) = design.split(options.collisions) else {
            return Self::of_netlist(design, &design.flatten_logic(options.collisions), options);
        };
        let threads = options
            .threads
            .or_else(|| thread::available_parallelism().ok());
        let mut ports = Ports::new(design);
        let (machine, copies) = Copies::new(&split, &mut ports, threads.map_or(1, usize::from))?;
        Ok(Self {
            ports,
            state: machine.state(),
            machine,
            copies: Some(copies),
            exposed: Vec::new(),
        })
    }

    /// Exposes just the signals whose paths are `wanted`, and says where they are.
    pub fn with_signals(
        design: &Design,
        options: &EngineOptions,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<(Self, Signals), RtlError> {
        let mut netlist = design.flatten(options.collisions);
        for scope in &mut netlist.scopes {
            let prefix = prefix(scope);
            (scope.signals).retain(|signal| wanted(&format!("{prefix}{}", signal.name)));
        }
        let engine = Self::of_netlist(design, &netlist, &options.clone().expose(""))?;
        let mut signals = Signals::default();
        for (scope, ports) in &engine.exposed {
            let prefix = prefix(scope);
            let names = scope
                .signals
                .iter()
                .map(|it| format!("{prefix}{}", it.name));
            signals.0.extend(names.zip(ports.iter().copied()));
        }
        Ok((engine, signals))
    }

    fn of_netlist(
        design: &Design,
        netlist: &Netlist,
        options: &EngineOptions,
    ) -> Result<Self, RtlError> {
        let mut ports = Ports::new(design);
        let places: Vec<_> = ports.pins.iter().map(|&(_, port)| port).collect();
        let mut words = Words::new(netlist, &places);

        let outputs = vec![outputs(&ports, &netlist.pins, &mut words)];

        let mut probes = Vec::new();
        let mut known = HashMap::new();
        let mut exposed = Vec::new();
        let scopes = options
            .expose
            .as_ref()
            .map(|path| scopes_under(&netlist.scopes, path));
        for scope in scopes.transpose()?.unwrap_or_default() {
            let signals = scope.signals.iter().map(|signal| {
                *known.entry(signal.node).or_insert_with(|| {
                    let word = ports.words.len() + probes.len();
                    probes.extend((word..).zip(words.of(&[signal.node])));
                    Port {
                        low: word * WORD_BITS,
                        width: netlist.graph[signal.node].width,
                    }
                })
            });
            exposed.push((scope.clone(), signals.collect()));
        }
        ports.words.resize(ports.words.len() + probes.len(), 0);

        let duties = Duties {
            arrivals: vec![0; ports.words.len()],
            outputs,
            probes,
            watches_state: false,
        };
        let [machine] = Machine::build([(words, duties)]);
        let machine = machine?;
        Ok(Self {
            state: machine.state(),
            machine,
            copies: None,
            ports,
            exposed,
        })
    }

    /// Finds an [exposed](EngineOptions::expose) signal by its Rust path from the root, down to one
    /// field if it is a struct: `lanes[3].result.q` or `queue.pop.payload.warp`.
    pub fn signal(&self, path: &str) -> Result<Port, RtlError> {
        let mut choices = Vec::new();
        for (scope, ports) in &self.exposed {
            let prefix = prefix(scope);
            let Some(name) = path.strip_prefix(&prefix) else {
                continue;
            };
            if let Some(found) = scope.signals.iter().position(|signal| signal.name == name) {
                return Ok(ports[found]);
            }
            choices = scope
                .signals
                .iter()
                .map(|signal| format!("{prefix}{}", signal.name))
                .collect();
        }
        Err(RtlError::Unknown {
            kind: "exposed signal",
            name: path.to_owned(),
            choices,
        })
    }

    /// Settles the outputs, and leaves the exposed signals as they were.
    #[inline]
    pub(super) fn evaluate(&mut self) {
        if std::mem::replace(&mut self.ports.settled, true) {
            return;
        }
        let words = &mut self.ports.words;
        self.machine.evaluate(0, &mut self.state, words);
        if let Some(copies) = &mut self.copies {
            for phase in 1..self.machine.phases() {
                copies.start(phase - 1, words);
                copies.finish(phase - 1, words);
                self.machine.evaluate(phase, &mut self.state, words);
            }
        }
    }

    /// Updates the exposed signals.
    #[inline]
    pub(super) fn observe(&mut self) {
        self.machine.observe(&mut self.state, &mut self.ports.words);
    }

    /// The clock edge, after [`Engine::evaluate`].
    #[inline]
    pub(super) fn commit(&mut self) {
        if let Some(copies) = &mut self.copies {
            // Other threads go on with this while the caller deals with the cycle's outputs.
            copies.start(self.machine.phases() - 1, &self.ports.words);
        }
        self.machine.commit(&mut self.state, &mut self.ports.words);
        self.ports.settled = false;
    }
}

impl Simulator for Engine {
    #[inline]
    fn ports(&self) -> &Ports {
        &self.ports
    }

    #[inline]
    fn ports_mut(&mut self) -> &mut Ports {
        &mut self.ports
    }

    #[inline]
    fn settle(&mut self) -> Result<(), RtlError> {
        if !self.ports.settled {
            self.evaluate();
            self.observe();
        }
        Ok(())
    }

    #[inline]
    fn tick(&mut self) -> Result<(), RtlError> {
        self.settle()?;
        self.commit();
        Ok(())
    }
}

/// The words of the ports that show a design's outputs. `nodes` has the value of each of its pins.
fn outputs(ports: &Ports, nodes: &[NodeId], words: &mut Words) -> Shown {
    let mut outputs = Vec::new();
    let mut pins = nodes.iter().copied().zip(&ports.pins).peekable();
    for (first, port) in ports.whole_ports() {
        let fields = std::iter::from_fn(|| pins.next_if(|(_, (pin, _))| pin.port == first.port));
        let fields: Vec<_> = fields.map(|(node, _)| node).collect();
        if first.direction == Direction::Output {
            outputs.extend((port.low / WORD_BITS..).zip(words.of(&fields)));
        }
    }
    outputs
}

/// What comes before the name of each of a scope's signals, in its path from the root.
pub(super) fn prefix(scope: &Scope) -> String {
    if scope.path.is_empty() {
        String::new()
    } else {
        format!("{}.", scope.path)
    }
}

/// The scope at `path` and those inside it. The path may start with the root's own name.
fn scopes_under<'a>(mut scopes: &'a [Scope], path: &str) -> Result<&'a [Scope], RtlError> {
    let names = path.split('.').filter(|name| !name.is_empty());
    for (position, name) in names.enumerate() {
        let depth = scopes[0].depth + 1;
        let children = scopes
            .iter()
            .enumerate()
            .filter(|(_, scope)| scope.depth == depth);
        let is_called =
            |scope: &Scope| scope.identifier == name || scope.path.rsplit('.').next() == Some(name);
        match children.clone().find(|(_, scope)| is_called(scope)) {
            Some((start, _)) => {
                let inside = scopes[start + 1..]
                    .iter()
                    .take_while(|scope| scope.depth > depth);
                scopes = &scopes[start..=start + inside.count()];
            }
            None if position == 0 && is_called(&scopes[0]) => {}
            None => {
                let choices = children.map(|(_, scope)| scope.path.clone()).collect();
                return Err(RtlError::Unknown {
                    kind: "scope",
                    name: path.to_owned(),
                    choices,
                });
            }
        }
    }
    Ok(scopes)
}
