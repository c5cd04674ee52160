//! Does a stream's work, or adds it to the graph that the stream is capturing.

use super::state::{Node, Session, Work};
use super::timeline::Engine;
use crate::Activity;
use crate::code::{Code, Status};

impl Session<'_> {
    pub fn submit(&mut self, stream: u64, work: Work) -> Status {
        let handle = self.state.new_handle();
        let Some(capture) = &mut self.stream(stream)?.capture else {
            let end = self.in_stream(stream, |session| session.perform(&work))?;
            // `cudaMemcpy` waits for its copy.
            if stream == 0 && matches!(work, Work::Copy { .. }) {
                self.state.time.hold_host_until(end);
            }
            return Ok(());
        };
        let (graph, follows) = (
            capture.graph,
            std::mem::replace(&mut capture.frontier, vec![handle]),
        );
        let graph = self
            .state
            .graphs
            .get_mut(&graph)
            .filter(|it| !it.is_invalid);
        let nodes = &mut graph.ok_or(Code::StreamCaptureInvalidated)?.nodes;
        nodes.push(Node {
            handle,
            follows,
            work,
        });
        Ok(())
    }

    /// Does something at the stream's place in time. Gives the cycle in which it ends.
    pub(super) fn in_stream(
        &mut self,
        stream: u64,
        action: impl FnOnce(&mut Self) -> Status,
    ) -> Status<u64> {
        let mut track = self.stream(stream)?.track;
        self.state.time.enter(track);
        self.state.time.stream = stream;
        action(self)?;
        let end = self.state.time.leave(&mut track);
        self.stream(stream)?.track = track;
        Ok(end)
    }

    /// The work in hand takes so many cycles of its engine.
    pub(super) fn spend(&mut self, activity: Activity, cycles: u64) {
        let engine = match activity {
            Activity::Launch => Engine::Kernels,
            Activity::Copy(..) => Engine::Copies,
        };
        let cycles = self.state.time.spend(engine, cycles);
        self.gpu.spent(activity, self.state.time.stream, cycles);
    }

    fn perform(&mut self, work: &Work) -> Status {
        match work {
            _ if self.state.sticky.is_some() => Ok(()),
            Work::Nothing => Ok(()),
            Work::Launch {
                kernel,
                launch,
                arguments,
            } => self.do_launch(kernel, *launch, arguments),
            &Work::Copy { to, from, size } => self.do_copy(to, from, size),
            Work::Fill { to, pattern, size } => self.do_fill(*to, pattern, *size),
            &Work::Host(function, arguments) => self.client.call(function, arguments),
            Work::Sequence(works) => works.iter().try_for_each(|work| self.perform(work)),
        }
    }
}
