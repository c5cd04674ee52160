//! Has a board carry out requests, by whichever way it is reached.

mod etherbone;
mod litex;
mod serial;

use heddle_hw::board::Description;
use heddle_hw::board::protocol::{REFUSED, WAS_RESET};

use self::litex::Litex;
pub(super) use self::serial::ADAPTER_BYTES;
use self::serial::Serial;
use super::frame::Request;
use super::{Connection, Transfers};
use crate::Error;

/// Takes a request, and the data and the status of its reply.
type Answered<'a> = dyn FnMut(&Request, &[u32], u32) -> Result<(), String> + 'a;

/// A way to a board. Its errors are reasons to give the board up.
trait Carrier: Send {
    /// Learns what it needs of the board, and says whether it can work with that.
    fn adopt(&mut self, description: &Description) -> bool;

    /// As [`Link::exchange`].
    fn exchange(
        &mut self,
        requests: &mut dyn Iterator<Item = Request>,
        answered: &mut Answered,
    ) -> Result<(), String>;

    fn transfers(&self) -> Transfers;
}

pub(super) struct Link {
    carrier: Box<dyn Carrier>,
    pub connection: Connection,
    /// Whether memory holds something that a reset of the board would lose.
    pub in_session: bool,
    /// The status in the latest reply.
    pub status: u32,
    /// Sets this host apart from an earlier one.
    pub nonce: u32,
    /// Why the link is given up.
    failure: Option<String>,
}

impl Link {
    pub fn open(connection: &Connection) -> Result<Self, Error> {
        let nonce = fastrand::Rng::new().u32(1..);
        Ok(Self {
            carrier: match connection.litex() {
                Some(place) => Box::new(Litex::open(connection, place, nonce)?),
                None => Box::new(Serial::open(connection, nonce)?),
            },
            connection: connection.clone(),
            in_session: false,
            status: 0,
            nonce,
            failure: None,
        })
    }

    /// Whether it can work with a board of this description.
    pub fn adopt(&mut self, description: &Description) -> bool {
        description.sdram_bytes >= 1 << 16
            && description.clock_hz > 0
            && self.carrier.adopt(description)
    }

    pub fn transfers(&self) -> Transfers {
        self.carrier.transfers()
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
        let outcome = self.carrier.exchange(&mut requests.into_iter(), &mut |request, data, status| {
            if self.in_session && status & WAS_RESET != 0 {
                return Err("the board was reset or lost power, or another host has taken it, so its memory is lost".to_owned());
            } else if status & REFUSED != 0 || data.len() != request.reply_words() {
                let (command, address) = (request.command, request.address);
                return Err(format!("the board refused command {command} at address {address:#x}"));
            }
            self.status = status;
            answered(request, data);
            Ok(())
        });
        outcome.map_err(|reason| self.give_up(&reason))
    }

    /// Makes this and every later use of the link an error, since the board's state is not known.
    pub fn give_up(&mut self, reason: &str) -> Error {
        let message = format!("{}: {reason}", self.connection.port);
        Error::Board(self.failure.insert(message).clone())
    }
}
