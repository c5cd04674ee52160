//! Drivers for the two ends of a valid/ready handshake.
//!
//! In each cycle: `drive` them all, settle the bench, ask each what is `taken`, and tick.

use super::*;

/// Says when to act. It has fast and slow spells, so that queues both fill up and run dry.
pub struct Pace {
    random: Random,
    percent: u32,
    spell: u32,
}

impl Pace {
    pub fn new(random: &mut Random) -> Self {
        Self {
            random: random.fork(),
            percent: 0,
            spell: 0,
        }
    }

    pub fn go(&mut self) -> bool {
        if self.spell == 0 {
            self.percent = self.random.pick(&[10, 60, 100, 100]);
            self.spell = 10 + self.random.below(40);
        }
        self.spell -= 1;
        self.random.chance(self.percent)
    }
}

/// Feeds a block's [`Receiver`], with gaps. Each payload has an `R` beside it, usually its rows.
pub struct Source<T, R = ()> {
    waiting: VecDeque<(T, R)>,
    offered: bool,
    pace: Pace,
}

impl<T: Synth, R> Source<T, R> {
    pub fn new(random: &mut Random) -> Self {
        Self {
            waiting: VecDeque::new(),
            offered: false,
            pace: Pace::new(random),
        }
    }

    pub fn push(&mut self, payload: T, beside: R) {
        self.waiting.push_back((payload, beside));
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Returns what goes beside the payload on offer, for the caller to drive.
    pub fn drive(&mut self, port: &mut Receiver<T>) -> Option<&R> {
        self.offered = !self.is_empty() && (self.offered || self.pace.go());
        port.valid.next = self.offered;
        let (payload, beside) = self.waiting.front().filter(|_| self.offered)?;
        port.payload.next = *payload;
        Some(beside)
    }

    pub fn taken(&mut self, port: &Receiver<T>) -> Option<(T, R)> {
        if !(self.offered && port.ready.val()) {
            return None;
        }
        self.offered = false;
        self.waiting.pop_front()
    }
}

/// Drains a block's [`Sender`], with back-pressure, and checks that it keeps the handshake's rule.
pub struct Sink<T> {
    refused: Option<T>,
    /// Clears the parts of a payload that mean nothing, and so may change.
    meaning: fn(T) -> T,
    pace: Pace,
}

impl<T: Synth> Sink<T> {
    pub fn new(random: &mut Random) -> Self {
        Self::of_meaning(random, |payload| payload)
    }

    pub fn of_meaning(random: &mut Random, meaning: fn(T) -> T) -> Self {
        Self {
            refused: None,
            meaning,
            pace: Pace::new(random),
        }
    }

    pub fn drive(&mut self, port: &mut Sender<T>) {
        port.ready.next = self.pace.go();
    }

    pub fn taken(&mut self, port: &Sender<T>) -> Result<Option<T>> {
        let offer = port.valid.val().then(|| (self.meaning)(port.payload.val()));
        if let Some(refused) = self.refused {
            ensure!(
                offer == Some(refused),
                "an offer changed before it was taken, from {} to {}",
                show(&Some(refused)),
                show(&offer)
            );
        }
        self.refused = offer.filter(|_| !port.ready.val());
        Ok(offer.filter(|_| port.ready.val()))
    }
}
