//! Carries requests to the board and replies back, over a serial port that may lose either.
//!
//! The board answers in order, so a reply shows that every unanswered request before it is lost.
//! Nothing is ever sent again because time has passed. After a silence the host sends a *probe*, a
//! request that does nothing, whose reply settles the fate of those before it. So a slow board
//! costs only a few probes, and timing cannot make a request overtake another.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use heddle_hw::board::protocol::{DESCRIBE, REFUSED, WAS_RESET};
use serialport::SerialPort;

use super::frame::{Decoder, Reply, Request};
use super::{Connection, Transfers};
use crate::Error;

/// How often one request may be lost.
const MAX_LOSSES: u32 = 32;

/// Fewer than the 256 tags, so that a reply fits only one request.
const MAX_IN_FLIGHT: usize = 128;

/// The most bytes of replies that are asked for at once. It covers a USB adapter's latency.
const MAX_REPLY_BYTES: usize = 8192;

/// A port that is ready takes this much without blocking.
const WRITE_BYTES: usize = 256;

const SHORTEST_WAIT: Duration = Duration::from_millis(30);

struct InFlight {
    header: [u32; 2],
    request: Request,
    /// How often it has been lost before. A probe has `None`.
    losses: Option<u32>,
}

pub(super) struct Link {
    port: Box<dyn SerialPort>,
    pub connection: Connection,
    pub transfers: Transfers,
    /// The size of the board's buffer.
    pub window: usize,
    /// Whether memory holds something that a reset of the board would lose.
    pub in_session: bool,
    /// The status in the latest reply.
    pub status: u32,
    /// Sets this host's `DESCRIBE` requests apart from an earlier host's.
    pub nonce: u32,
    tag: u8,
    in_flight: VecDeque<InFlight>,
    decoder: Decoder,
    arrived: VecDeque<Reply>,
    /// The shortest time that an exchange has taken. `None` until the board has answered.
    round_trip: Option<Duration>,
    /// Why the link is given up.
    failure: Option<String>,
}

impl Link {
    pub fn open(connection: &Connection) -> Result<Self, Error> {
        Ok(Self {
            port: connection.open_port()?,
            connection: connection.clone(),
            transfers: Transfers::default(),
            window: 0,
            in_session: false,
            status: 0,
            nonce: fastrand::Rng::new().u32(..),
            tag: 0,
            in_flight: VecDeque::new(),
            decoder: Decoder::default(),
            arrived: VecDeque::new(),
            round_trip: None,
            failure: None,
        })
    }

    /// Has every request carried out at least once, in any order, and shows each with the data of
    /// its reply to `answered`. A long read or write may come back in parts.
    pub fn exchange(
        &mut self,
        requests: impl IntoIterator<Item = Request>,
        mut answered: impl FnMut(&Request, &[u32]),
    ) -> Result<(), Error> {
        if let Some(failure) = &self.failure {
            return Err(Error::Board(failure.clone()));
        }
        let outcome = self.try_exchange(&mut requests.into_iter(), &mut answered);
        outcome.map_err(|reason| self.give_up(&reason))
    }

    /// Makes this and every later use of the link an error, since the board's state is not known.
    pub fn give_up(&mut self, reason: &str) -> Error {
        let message = format!("{}: {reason}", self.connection.port);
        Error::Board(self.failure.insert(message).clone())
    }

    fn try_exchange(
        &mut self,
        requests: &mut dyn Iterator<Item = Request>,
        answered: &mut dyn FnMut(&Request, &[u32]),
    ) -> Result<(), String> {
        let started = Instant::now();
        let mut waiting = VecDeque::new();
        loop {
            while let Some((request, losses)) =
                (waiting.pop_front()).or_else(|| Some((requests.next()?, 0)))
            {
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
            self.check(&self.in_flight[position].request, &reply)?;
            self.status = reply.status;
            for (index, mut sent) in self.in_flight.drain(..=position).enumerate() {
                match sent.losses {
                    None => {}
                    Some(_) if index == position => answered(&sent.request, &reply.data),
                    Some(losses) if losses + 1 == MAX_LOSSES => {
                        return Err(format!(
                            "a request or its reply was damaged {MAX_LOSSES} times in a row; \
                             check the cable, or build the bitstream with a lower baud rate"
                        ));
                    }
                    Some(losses) => {
                        self.transfers.retries += 1;
                        let parts = [sent.request.split(), Some(sent.request)];
                        waiting.extend(parts.into_iter().flatten().map(|it| (it, losses + 1)));
                    }
                }
            }
        }
    }

    fn has_room_for(&self, next: &Request) -> bool {
        let requests = || self.in_flight.iter().map(|it| &it.request).chain([next]);
        let bytes: usize = requests().map(Request::bytes).sum();
        let reply_bytes: usize = requests().map(|it| 4 * (it.reply_words() + 4)).sum();
        // The next host has to sit through what this one leaves, so that is a second at most.
        let most = MAX_REPLY_BYTES.min(self.connection.baud as usize / 10);
        self.in_flight.is_empty()
            || self.in_flight.len() < MAX_IN_FLIGHT && bytes <= self.window && reply_bytes <= most
    }

    fn check(&self, request: &Request, reply: &Reply) -> Result<(), String> {
        if self.in_session && reply.status & WAS_RESET != 0 {
            Err("the board was reset or lost power, and its memory is lost".to_owned())
        } else if reply.status & REFUSED != 0 || reply.data.len() != request.reply_words() {
            let (command, address) = (request.command, request.address);
            Err(format!(
                "the board refused command {command} at address {address:#x}"
            ))
        } else {
            Ok(())
        }
    }

    fn send(&mut self, request: Request, losses: Option<u32>) -> Result<(), String> {
        self.tag = self.tag.wrapping_add(1);
        let wire = request.encode(self.tag);
        self.in_flight.push_back(InFlight {
            header: request.header(self.tag),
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
