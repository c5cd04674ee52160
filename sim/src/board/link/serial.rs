//! Carries requests to the board and replies back, over a serial port that may lose either.
//!
//! The board answers in order, so a reply shows that every unanswered request before it is lost.
//! Nothing is ever sent again because time has passed. After a silence the host sends a *probe*, a
//! request that does nothing, whose reply settles the fate of those before it. So a slow board
//! costs only a few probes, and timing cannot make a request overtake another.
//!
//! There is no flow control, so a USB adapter loses replies if the host pauses while more are due than
//! it holds. After the first such loss, the host never asks for that many again.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use heddle_hw::board::Description;
use heddle_hw::board::protocol::DESCRIBE;
use serialport::SerialPort;

use super::{Answered, Carrier};
use crate::Error;
use crate::board::frame::{Decoder, Reply, Request};
use crate::board::{Connection, Transfers, commands};

/// How often one request may be lost.
const MAX_LOSSES: u32 = 32;

/// Fewer than the 256 tags, so that a reply fits only one request.
const MAX_IN_FLIGHT: usize = 128;

/// The most bytes of replies that are asked for at once. It covers a USB adapter's latency.
const MAX_REPLY_BYTES: usize = 8192;

/// What an FT231X holds for the host.
pub(in crate::board) const ADAPTER_BYTES: usize = 512;

/// A port that is ready takes this much without blocking.
const WRITE_BYTES: usize = 256;

const SHORTEST_WAIT: Duration = Duration::from_millis(30);

struct InFlight {
    header: [u32; 2],
    request: Request,
    /// How often it has been lost before. A probe has `None`.
    losses: Option<u32>,
    /// Whether the adapter could not have held its reply, with the others that were due.
    is_crowded: bool,
}

pub(super) struct Serial {
    port: Box<dyn SerialPort>,
    connection: Connection,
    transfers: Transfers,
    /// The size of the board's buffer.
    window: usize,
    /// The most bytes of replies that may be due.
    reply_window: usize,
    /// Sets this host's probes apart from an earlier host's.
    nonce: u32,
    tag: u8,
    in_flight: VecDeque<InFlight>,
    decoder: Decoder,
    arrived: VecDeque<Reply>,
    /// The shortest time that an exchange has taken. `None` until the board has answered.
    round_trip: Option<Duration>,
}

impl Carrier for Serial {
    fn adopt(&mut self, description: &Description) -> bool {
        self.window = description.buffer_bytes as usize;
        description.buffer_bytes >= 2 * commands::WRITE_BYTES
            && (1..=1024).contains(&description.phase_steps)
            && description.sdram_bytes.is_power_of_two()
    }

    fn transfers(&self) -> Transfers {
        self.transfers
    }

    fn exchange(
        &mut self,
        requests: &mut dyn Iterator<Item = Request>,
        answered: &mut Answered,
    ) -> Result<(), String> {
        let started = Instant::now();
        let mut waiting = VecDeque::new();
        loop {
            while let Some((mut request, losses)) =
                (waiting.pop_front()).or_else(|| Some((requests.next()?, 0)))
            {
                // With two replies due, the wire stays busy.
                while 2 * request.reply_bytes() > self.reply_window
                    && let Some(rest) = request.split()
                {
                    waiting.push_front((rest, losses));
                }
                if !self.has_room_for(&request) {
                    waiting.push_front((request, losses));
                    break;
                }
                self.send(request, Some(losses))?;
            }
            if waiting.is_empty() && self.in_flight.iter().all(|it| it.losses.is_none()) {
                return Ok(());
            }

            let (position, reply) = self.await_reply()?;
            let elapsed = started.elapsed();
            self.round_trip = Some(self.round_trip.map_or(elapsed, |it| it.min(elapsed)));
            for (index, mut sent) in self.in_flight.drain(..=position).enumerate() {
                match sent.losses {
                    None => {}
                    Some(_) if index == position => {
                        answered(&sent.request, &reply.data, reply.status)?
                    }
                    Some(losses) if losses + 1 == MAX_LOSSES => {
                        return Err(format!(
                            "a request or its reply was damaged {MAX_LOSSES} times in a row; \
                             check the cable, or build the bitstream with a lower baud rate, such as \
                             1000000"
                        ));
                    }
                    Some(losses) => {
                        self.transfers.retries += 1;
                        if sent.is_crowded {
                            self.transfers.overruns += 1;
                            self.reply_window = self.reply_window.min(ADAPTER_BYTES);
                        }
                        let parts = [sent.request.split(), Some(sent.request)];
                        waiting.extend(parts.into_iter().flatten().map(|it| (it, losses + 1)));
                    }
                }
            }
        }
    }
}

impl Serial {
    pub fn open(connection: &Connection, nonce: u32) -> Result<Self, Error> {
        Ok(Self {
            port: connection.open_port()?,
            connection: connection.clone(),
            transfers: Transfers::default(),
            window: 0,
            // The next host has to sit through what this one leaves, so that is a second at most.
            reply_window: MAX_REPLY_BYTES.min(connection.baud as usize / 10),
            nonce,
            tag: 0,
            in_flight: VecDeque::new(),
            decoder: Decoder::default(),
            arrived: VecDeque::new(),
            round_trip: None,
        })
    }

    /// The sum of some `size` over the requests in flight and the `next`.
    fn due(&self, next: &Request, size: fn(&Request) -> usize) -> usize {
        self.in_flight
            .iter()
            .map(|it| &it.request)
            .chain([next])
            .map(size)
            .sum()
    }

    fn has_room_for(&self, next: &Request) -> bool {
        self.in_flight.is_empty()
            || self.in_flight.len() < MAX_IN_FLIGHT
                && self.due(next, Request::bytes) <= self.window
                && self.due(next, Request::reply_bytes) <= self.reply_window
    }

    fn send(&mut self, request: Request, losses: Option<u32>) -> Result<(), String> {
        self.tag = self.tag.wrapping_add(1);
        let wire = request.encode(self.tag);
        self.in_flight.push_back(InFlight {
            header: request.header(self.tag),
            is_crowded: self.due(&request, Request::reply_bytes) > ADAPTER_BYTES,
            request,
            losses,
        });
        self.transfers.sent += wire.len() as u64;
        let timeout = self.connection.timeout;
        self.port.set_timeout(timeout).map_err(gone)?;
        let mut pieces = wire.chunks(WRITE_BYTES);
        (pieces.try_for_each(|piece| self.port.write_all(piece))).map_err(|error| {
            match error.kind() {
                ErrorKind::TimedOut => format!("the port has taken no data for {timeout:?}"),
                _ => gone(error),
            }
        })
    }

    /// Waits for a reply to one of the requests in flight, and gives that one's position too.
    fn await_reply(&mut self) -> Result<(usize, Reply), String> {
        let (started, received) = (Instant::now(), self.transfers.received);
        let timeout = self.connection.timeout;
        let usual = self.round_trip.map_or(timeout / 64, |it| it * 4);
        let first_wait = usual.max(SHORTEST_WAIT).min(timeout / 8);
        let (mut wait, mut probe_at) = (first_wait, first_wait);
        loop {
            while let Some(reply) = self.arrived.pop_front() {
                let mut headers = self.in_flight.iter().map(|it| it.header);
                if let Some(position) = headers.position(|header| header == reply.header) {
                    return Ok((position, reply));
                }
            }
            let elapsed = started.elapsed();
            // It reads once more after the time is up, in case it is the host that was held up.
            let heard = self.receive(probe_at.min(timeout).saturating_sub(elapsed))?;
            let is_answered =
                |reply: &Reply| self.in_flight.iter().any(|it| it.header == reply.header);
            if self.arrived.iter().any(is_answered) {
                continue;
            } else if elapsed >= timeout {
                return Err(self.silence(self.transfers.received - received));
            } else if heard {
                wait = first_wait;
                probe_at = started.elapsed() + wait;
            } else if started.elapsed() >= probe_at {
                self.send(Request::query(DESCRIBE, self.nonce, 0), None)?;
                wait = (wait * 2).min(timeout / 8);
                probe_at = started.elapsed() + wait;
            }
        }
    }

    /// Takes what arrives first, and says whether anything did within `time`.
    fn receive(&mut self, time: Duration) -> Result<bool, String> {
        // To Windows, a timeout of zero may mean none.
        let time = time.max(Duration::from_millis(1));
        self.port.set_timeout(time).map_err(gone)?;
        let mut bytes = [0; 2 * MAX_REPLY_BYTES];
        let count = match self.port.read(&mut bytes) {
            Ok(0) => return Err(gone(io::Error::from(ErrorKind::UnexpectedEof))),
            Ok(count) => count,
            Err(error) if [ErrorKind::TimedOut, ErrorKind::Interrupted].contains(&error.kind()) => {
                0
            }
            Err(error) => return Err(gone(error)),
        };
        self.transfers.received += count as u64;
        let replies = bytes[..count].iter().map(|&byte| self.decoder.push(byte));
        self.arrived.extend(replies.flatten());
        Ok(count > 0)
    }

    /// What it means that only `heard` bytes, and no reply, have come before the timeout.
    fn silence(&self, heard: u64) -> String {
        let Connection { timeout, baud, .. } = self.connection;
        match (self.round_trip, heard) {
            (None, 0) => format!(
                "nothing has answered for {timeout:?}; check that the board has a Heddle \
                 bitstream, and that it was built for {baud} baud"
            ),
            (None, _) => format!(
                "this is not a Heddle board at {baud} baud: it sent {heard} bytes in \
                 {timeout:?}, but no reply"
            ),
            (Some(_), 0) => format!("the board has stopped answering, for {timeout:?} now"),
            (Some(_), _) => {
                format!("the board has sent no intact reply for {timeout:?}, in {heard} bytes")
            }
        }
    }
}

fn gone(error: impl Into<io::Error>) -> String {
    let error = error.into();
    format!("the port has gone ({error}); was the board unplugged?")
}
