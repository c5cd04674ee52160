//! The code of a netlist of words, and the state that it works on.

use std::sync::Mutex;
use std::{panic, thread};

use heddle_synth::netlist::NodeId;

use super::compile::{Code, Compiler, Program};
use super::gating::LiveState;
use super::layout::Layout;
use super::plan::Plan;
use super::tasks::Tasks;
use super::vectors::vectorize;
use super::words::Words;
use crate::RtlError;

/// Making vectors recurses as deep as the logic is.
const STACK_BYTES: usize = 256 << 20;

/// Words of the ports, each with the node that it shows.
pub(super) type Shown = Vec<(usize, NodeId)>;

/// What a machine is to do.
#[derive(Default)]
pub(super) struct Duties {
    /// By word of the ports: the first phase that may read it.
    pub arrivals: Vec<u8>,
    /// By phase.
    pub outputs: Vec<Shown>,
    pub probes: Shown,
    /// Whether [`Machine::commit`] must find out if anything has changed.
    pub watches_state: bool,
}

pub(super) struct Machine {
    /// See [`Layout`].
    initial: Vec<u8>,
    register_bytes: usize,
    /// Where a write that changes a memory sets a byte, if the machine watches its state.
    written: Option<usize>,
    port_words: usize,
    /// Each goes on from where the one before it has left off.
    phases: Vec<Program>,
    /// Writes the memories, and the next values of the registers that change.
    update: Program,
    observe: Program,
    /// Owns the programs' memory. The lock only lets threads share the machine.
    _code: Mutex<Code>,
}

/// The registers and memories of one copy of a design.
pub(super) struct State(Vec<u8>);

impl Machine {
    /// Compiles some netlists at the same time.
    pub fn build<const N: usize>(jobs: [(Words, Duties); N]) -> [Result<Self, RtlError>; N] {
        thread::scope(|scope| {
            let start = |(words, duties)| {
                thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, || Self::new(words, duties))
            };
            jobs.map(start).map(|started| {
                let started = started.map_err(|error| RtlError::Compile(error.to_string()))?;
                started.join().unwrap_or_else(|it| panic::resume_unwind(it))
            })
        })
    }

    fn new(mut words: Words, mut duties: Duties) -> Result<Self, RtlError> {
        let shown = duties
            .outputs
            .iter_mut()
            .flatten()
            .chain(&mut duties.probes);
        let mut roots = Vec::from_iter(shown.map(|(_, node)| node));
        let live = LiveState::new(&mut words, roots.iter().map(|it| **it));
        let phases = words.graph.phases(|word| duties.arrivals[word]);
        let (words, live) = vectorize(words, &live, &phases, &mut roots);

        let mut layout = Layout::new(&words, &live)?;
        layout.written = duties.watches_state.then(|| layout.slot(1));
        let mut plan =
            |ports, live| Plan::new(Tasks::new(&words, &mut layout, ports, live), &mut layout);
        let no_state = LiveState::default();
        let (cycle, probes) = (
            plan(&duties.outputs, &live),
            plan(std::slice::from_ref(&duties.probes), &no_state),
        );
        let mut compiler = Compiler::new()?;
        let phases = cycle
            .phases
            .iter()
            .map(|it| compiler.add(&layout, &cycle, it))
            .collect::<Result<Vec<_>, _>>()?;
        let update = compiler.add(&layout, &cycle, &cycle.update)?;
        let observe = compiler.add(&layout, &probes, &probes.phases[0])?;
        let code = compiler.finish()?;
        Ok(Self {
            initial: layout.data,
            register_bytes: layout.register_bytes,
            written: layout.written.map(|it| it.offset),
            port_words: duties.arrivals.len(),
            phases: phases.iter().map(|it| code.program(it)).collect(),
            update: code.program(&update),
            observe: code.program(&observe),
            _code: Mutex::new(code),
        })
    }

    /// That at power-up.
    pub fn state(&self) -> State {
        State(self.initial.clone())
    }

    pub fn phases(&self) -> usize {
        self.phases.len()
    }

    #[inline]
    fn run(&self, program: &Program, state: &mut State, ports: &mut [u64]) {
        assert_eq!(
            state.0.len(),
            self.initial.len(),
            "the state is another machine's"
        );
        // SAFETY: the programs were compiled for buffers of these sizes, and `_code` keeps them mapped.
        unsafe { program.run(ports[..self.port_words].as_mut_ptr(), state.0.as_mut_ptr()) }
    }

    /// Computes the outputs of a phase, after those of the phases before it.
    #[inline]
    pub fn evaluate(&self, phase: usize, state: &mut State, ports: &mut [u64]) {
        self.run(&self.phases[phase], state, ports);
    }

    /// Computes the probes.
    #[inline]
    pub fn observe(&self, state: &mut State, ports: &mut [u64]) {
        self.run(&self.observe, state, ports);
    }

    /// The clock edge, after every phase with the same inputs. Gives `false` only if nothing has changed.
    #[inline]
    pub fn commit(&self, state: &mut State, ports: &mut [u64]) -> bool {
        self.run(&self.update, state, ports);
        let may_have_written = self
            .written
            .is_none_or(|it| std::mem::take(&mut state.0[it]) != 0);
        let (present, next) = state.0[..2 * self.register_bytes].split_at_mut(self.register_bytes);
        let has_changed = may_have_written || present != next;
        present.copy_from_slice(next);
        has_changed
    }
}
