//! Finds the timings at which the SDRAM works.

use std::fmt;

use crate::Error;
use crate::board::{Board, Stage, Timing};

/// A board with finer steps is tried at every second or third one, and so on.
const MOST_PHASES: u32 = 64;

/// Two lines, in different banks.
const TRIAL_WORDS: u32 = 16;

/// How the SDRAM did at each timing. It prints as a chart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sweep {
    /// The steps from one phase that was tried to the next.
    stride: u32,
    /// For each read delay, and each phase: the data lines that gave a wrong bit.
    wrong_lines: Vec<Vec<u16>>,
}

impl Board {
    /// Writes and reads some memory at every timing, and then goes back to the present one.
    pub fn sweep(&mut self) -> Result<Sweep, Error> {
        let (present, steps) = (self.timing()?, self.description.phase_steps);
        let stride = steps.div_ceil(MOST_PHASES);
        let total = u64::from(steps.div_ceil(stride) * Timing::READ_DELAYS);
        // Each trial has data of its own, or one whose writes fail could read an earlier one's.
        let mut rng = fastrand::Rng::new();
        let mut wrong_lines = vec![Vec::new(); Timing::READ_DELAYS as usize];
        let mut done = 0;
        for phase in (0..steps).step_by(stride as usize) {
            for (read_delay, row) in (0..).zip(&mut wrong_lines) {
                self.set_timing(Timing::new(phase, read_delay))?;
                // Every line changes in the middle of each word, and so is seen high and low.
                let halves = (0..TRIAL_WORDS).map(|_| rng.u32(..1 << 16));
                let words: Vec<u32> = halves.map(|half| half | !half << 16).collect();
                let found = self.write_and_read(0, &words)?;
                let wrong = (words.iter().zip(found)).fold(0, |all, (a, b)| all | a ^ b);
                row.push((wrong | wrong >> 16) as u16);
                done += 1;
                self.report(Stage::Sweep, done, total);
            }
        }
        self.set_timing(present)?;
        Ok(Sweep {
            stride,
            wrong_lines,
        })
    }
}

impl Sweep {
    /// The middle of the widest window in which the fewest data lines were wrong. There is none if
    /// half of them or more were wrong at every timing.
    pub fn best(&self) -> Option<Timing> {
        let (read_delay, first, width) = self.window()?;
        let phases = self.wrong_lines[0].len();
        // A window with no edge has no middle either.
        let middle = if width == phases {
            0
        } else {
            first + width / 2
        };
        Some(Timing::new(
            (middle % phases) as u32 * self.stride,
            read_delay,
        ))
    }

    /// The width of the window around [`best`](Self::best), in steps of the phase.
    pub fn width(&self) -> u32 {
        (self.window()).map_or(0, |(_, _, width)| width as u32 * self.stride)
    }

    /// Its read delay, first column and width. It may wrap, since phases do.
    fn window(&self) -> Option<(u32, usize, usize)> {
        let counts = self.wrong_lines.iter().flatten().map(|it| it.count_ones());
        let fewest = counts.min().filter(|&count| count < u16::BITS / 2)?;
        let windows = (0..).zip(&self.wrong_lines).flat_map(|(read_delay, row)| {
            (0..row.len()).map(move |first| {
                let onwards = row.iter().cycle().skip(first).take(row.len());
                let width = onwards.take_while(|it| it.count_ones() == fewest).count();
                (read_delay, first, width)
            })
        });
        windows.max_by_key(|&(_, _, width)| width)
    }
}

impl fmt::Display for Sweep {
    /// A row for each read delay: `#` works, `+` has a few wrong data lines, and `.` fails.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = (0..self.wrong_lines[0].len() as u32).step_by(8);
        let scale: String = columns
            .map(|it| format!("{:<8}", it * self.stride))
            .collect();
        writeln!(f, "phase         {}", scale.trim_end())?;
        for (read_delay, row) in self.wrong_lines.iter().enumerate() {
            let mark = |lines: &u16| match lines.count_ones() {
                0 => '#',
                1..8 => '+',
                _ => '.',
            };
            let marks: String = row.iter().map(mark).collect();
            writeln!(f, "read delay {read_delay}  {marks}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(rows: [&str; 2]) -> (Option<Timing>, u32) {
        let lines = |mark| match mark {
            '#' => 0,
            '+' => 1,
            _ => 0xffff,
        };
        let sweep = Sweep {
            stride: 2,
            wrong_lines: rows.map(|row| row.chars().map(lines).collect()).to_vec(),
        };
        (sweep.best(), sweep.width())
    }

    #[test]
    fn the_best_timing_is_in_the_middle_of_the_widest_window() {
        let at = |phase, delay| Some(Timing::new(phase, delay));
        assert_eq!(best([".###....", "++++++##"]), (at(4, 0), 6));
        assert_eq!(best(["..###...", "####...#"]), (at(2, 1), 10));
        assert_eq!(best(["........", "...+++.."]), (at(8, 1), 6));
        assert_eq!(best(["########", "........"]), (at(0, 0), 16));
        assert_eq!(best(["........", "........"]), (None, 0));
    }
}
