//! Streams, events, and the capture of a stream as a graph.

use super::state::{Capture, Event, Graph, Moment, Session, Stream, Work};
use super::timeline::Order;
use crate::CLOCK_HZ;
use crate::code::{Code, Status, require};

/// The streams that need no creating, besides null: `cudaStreamLegacy` and `cudaStreamPerThread`.
const LEGACY: u64 = 1;
const PER_THREAD: u64 = 2;

const NON_BLOCKING: u32 = 1;
const EVENT_DISABLES_TIMING: u32 = 2;

impl Stream {
    fn new(order: Order) -> Self {
        let mut stream = Self::default();
        stream.track.order = order;
        stream
    }
}

impl Session<'_> {
    pub(super) fn stream(&mut self, handle: u64) -> Status<&mut Stream> {
        let streams = &mut self.state.streams;
        match handle {
            0 | LEGACY => Ok(streams
                .entry(0)
                .or_insert_with(|| Stream::new(Order::Default))),
            PER_THREAD => Ok(streams.entry(handle).or_default()),
            _ => streams.get_mut(&handle).ok_or(Code::InvalidResourceHandle),
        }
    }

    pub fn create_stream(&mut self, out: u64, flags: u32) -> Status {
        require(flags <= NON_BLOCKING, Code::InvalidValue)?;
        let handle = self.state.new_handle();
        self.client.put_word(out, handle)?;
        let order = if flags == NON_BLOCKING {
            Order::NonBlocking
        } else {
            Order::Blocking
        };
        self.state.streams.insert(handle, Stream::new(order));
        Ok(())
    }

    pub fn destroy_stream(&mut self, stream: u64) -> Status {
        require(stream > PER_THREAD, Code::InvalidResourceHandle)?;
        self.state
            .streams
            .remove(&stream)
            .map(drop)
            .ok_or(Code::InvalidResourceHandle)
    }

    pub fn stream_flags(&mut self, stream: u64, out: u64) -> Status {
        let is_free = self.stream(stream)?.track.order == Order::NonBlocking;
        self.client.put_int(out, NON_BLOCKING * u32::from(is_free))
    }

    /// Every stream has the one priority that there is.
    pub fn stream_priority(&mut self, stream: u64, out: u64) -> Status {
        self.stream(stream)?;
        self.client.put_int(out, 0)
    }

    /// For a call that cannot be captured, such as a wait. It spoils a capture of the stream.
    pub fn outside_capture(&mut self, stream: u64) -> Status {
        let Some(graph) = self.stream(stream)?.capture.as_ref().map(|it| it.graph) else {
            return Ok(());
        };
        self.state.graphs.entry(graph).or_default().is_invalid = true;
        Err(Code::StreamCaptureUnsupported)
    }

    pub fn synchronize_stream(&mut self, stream: u64) -> Status {
        self.outside_capture(stream)?;
        let end = self.in_stream(stream, |_| Ok(()))?;
        self.state.time.hold_host_until(end);
        Ok(())
    }

    pub fn call_host(&mut self, stream: u64, function: u64, arguments: [u64; 3]) -> Status {
        require(function != 0, Code::InvalidValue)?;
        self.submit(stream, Work::Host(function, arguments))
    }

    /// The function is given the stream, the status and the data.
    pub fn add_callback(&mut self, stream: u64, function: u64, data: u64, flags: u32) -> Status {
        require(flags == 0, Code::InvalidValue)?;
        self.call_host(stream, function, [stream, 0, data])
    }

    pub fn create_event(&mut self, out: u64, flags: u32) -> Status {
        require(flags < 4, Code::InvalidValue)?;
        let (handle, is_timed) = (self.state.new_handle(), flags & EVENT_DISABLES_TIMING == 0);
        self.client.put_word(out, handle)?;
        self.state.events.insert(
            handle,
            Event {
                is_timed,
                ..Event::default()
            },
        );
        Ok(())
    }

    fn event(&mut self, handle: u64) -> Status<&mut Event> {
        self.state
            .events
            .get_mut(&handle)
            .ok_or(Code::InvalidResourceHandle)
    }

    pub fn destroy_event(&mut self, event: u64) -> Status {
        self.state
            .events
            .remove(&event)
            .map(drop)
            .ok_or(Code::InvalidResourceHandle)
    }

    pub fn record_event(&mut self, event: u64, stream: u64) -> Status {
        let (capture, guesses) = (self.stream(stream)?.capture.clone(), self.state.guesses);
        let cycle = self.in_stream(stream, |_| Ok(()))?;
        let event = self.event(event)?;
        event.recorded = capture.is_none().then_some(Moment { cycle, guesses });
        event.capture = capture;
        Ok(())
    }

    /// 0 for an event that was never recorded.
    fn cycle_of(&mut self, event: u64) -> Status<u64> {
        Ok(self.event(event)?.recorded.map_or(0, |it| it.cycle))
    }

    pub fn synchronize_event(&mut self, event: u64) -> Status {
        require(self.event(event)?.capture.is_none(), Code::CapturedEvent)?;
        let cycle = self.cycle_of(event)?;
        self.state.time.hold_host_until(cycle);
        Ok(())
    }

    pub fn elapsed_time(&mut self, out: u64, start: u64, end: u64) -> Status {
        let mut moment = |event| {
            let event = self.event(event)?;
            event
                .recorded
                .filter(|_| event.is_timed)
                .ok_or(Code::InvalidResourceHandle)
        };
        let (start, end) = (moment(start)?, moment(end)?);
        if start.guesses != end.guesses {
            let message = "note: the program times launches that ran on the model, which has no cycles, so \
                those times are guesses; `heddle exec --backend rtl` measures them";
            self.gpu.tell(message.to_owned());
        }
        let milliseconds = (end.cycle as f64 - start.cycle as f64) * 1e3 / CLOCK_HZ as f64;
        self.client.put_int(out, (milliseconds as f32).to_bits())
    }

    /// Outside a capture the event's work is done already, so only simulated time waits.
    pub fn wait_for_event(&mut self, stream: u64, event: u64) -> Status {
        let cycle = self.cycle_of(event)?;
        self.in_stream(stream, |session| {
            session.state.time.wait_until(cycle);
            Ok(())
        })?;
        let awaited = self.event(event)?.capture.clone();
        let streams = &self.state.streams;
        let is_open = |it: &Capture| {
            (streams.get(&it.origin).and_then(|it| it.capture.as_ref()))
                .is_some_and(|own| own.graph == it.graph)
        };
        let awaited = awaited.filter(is_open);
        match (&mut self.stream(stream)?.capture, awaited) {
            (_, None) => {}
            (own @ None, awaited) => *own = awaited,
            (Some(own), Some(awaited)) => {
                require(own.graph == awaited.graph, Code::StreamCaptureMerge)?;
                own.frontier.retain(|node| !awaited.frontier.contains(node));
                own.frontier.extend(awaited.frontier);
            }
        }
        Ok(())
    }

    pub fn begin_capture(&mut self, stream: u64) -> Status {
        require(stream >= PER_THREAD, Code::StreamCaptureUnsupported)?;
        let graph = self.state.new_handle();
        let capture = &mut self.stream(stream)?.capture;
        require(capture.is_none(), Code::IllegalState)?;
        *capture = Some(Capture {
            graph,
            origin: stream,
            frontier: Vec::new(),
        });
        self.state.graphs.insert(graph, Graph::default());
        Ok(())
    }

    pub fn end_capture(&mut self, stream: u64, out: u64) -> Status {
        let capture = self
            .stream(stream)?
            .capture
            .clone()
            .ok_or(Code::IllegalState)?;
        require(capture.origin == stream, Code::StreamCaptureUnmatched)?;
        for stream in self.state.streams.values_mut() {
            stream.capture.take_if(|it| it.graph == capture.graph);
        }
        let graph = self.state.graphs.remove(&capture.graph).unwrap_or_default();
        self.client.put_word(out, 0)?;
        require(!graph.is_invalid, Code::StreamCaptureInvalidated)?;
        let followed = graph
            .nodes
            .iter()
            .flat_map(|node| &node.follows)
            .chain(&capture.frontier);
        let followed: std::collections::HashSet<_> = followed.collect();
        let is_joined = graph
            .nodes
            .iter()
            .all(|node| followed.contains(&node.handle));
        require(is_joined, Code::StreamCaptureUnjoined)?;
        self.state.graphs.insert(capture.graph, graph);
        self.client.put_word(out, capture.graph)
    }

    /// Writes a `cudaStreamCaptureStatus`.
    pub fn capture_status(&mut self, stream: u64, out: u64) -> Status {
        let graph = self.stream(stream)?.capture.as_ref().map(|it| it.graph);
        let graph = graph.and_then(|graph| self.state.graphs.get(&graph));
        self.client
            .put_int(out, graph.map_or(0, |it| 1 + u32::from(it.is_invalid)))
    }
}
