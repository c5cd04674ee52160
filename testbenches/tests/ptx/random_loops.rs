//! Random nests of counted loops that walk through memory, against the same steps in plain Rust.
//! Counters wrap and step over their limits, and generic pointers alias the other spaces.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;

use crate::harness::kernel;
use crate::spilling::expect_within;

const THREADS: usize = 4;
/// Words that each thread has in global memory, and again in shared memory.
const WORDS: usize = 128;
/// The most turns of all of a thread's loops together.
const FUEL: u32 = 300;

// The registers, by what they hold. Indices and strides stay small.
const INDICES: Range<usize> = 0..3;
const STRIDES: Range<usize> = 3..5;
const DATA: Range<usize> = 5..10;
/// A counter and its limit for each depth.
const COUNTERS: Range<usize> = 10..16;
const TESTED: usize = 16;

struct Thread {
    r: [u32; TESTED + 1],
    /// Global, and then shared.
    memory: Vec<u32>,
    turns: u32,
}

type Test = Box<dyn Fn(&Thread) -> bool>;

type Effect = Box<dyn Fn(&mut Thread) -> Option<()>>;

enum Step {
    /// Gives `None` for an access outside the thread's words.
    Do(Effect),
    If(Test, Vec<Step>),
    Break(Test),
    Repeat(Vec<Step>, Test),
}

/// Whether the steps ran to their end without a `Break`. `None` if the program is of no use.
fn run(steps: &[Step], thread: &mut Thread) -> Option<bool> {
    for step in steps {
        match step {
            Step::Do(action) => action(thread)?,
            Step::If(test, body) if test(thread) => _ = run(body, thread)?,
            Step::Break(test) if test(thread) => return Some(false),
            Step::Repeat(body, again) => {
                while run(body, thread)? && again(thread) {
                    thread.turns += 1;
                    (thread.turns < FUEL).then_some(())?;
                }
            }
            _ => {}
        }
    }
    Some(true)
}

/// A register, or an immediate.
type Source = Result<usize, i32>;

fn text(source: Source) -> String {
    source.map_or_else(|number| number.to_string(), |r| format!("%r{r}"))
}

fn read(source: Source, thread: &Thread) -> u32 {
    source.map_or_else(|number| number as u32, |r| thread.r[r])
}

/// Writes PTX, and gives the steps that do the same.
struct Writer {
    rng: Rng,
    ptx: String,
    labels: usize,
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn line(&mut self, line: String) {
        writeln!(self.ptx, "{line}").unwrap();
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("L{}", self.labels)
    }

    fn compute(&mut self, name: &str, d: usize, a: Source, b: Source) -> Step {
        let function: fn(u32, u32) -> u32 = match name {
            "add.u32" => u32::wrapping_add,
            "sub.u32" => u32::wrapping_sub,
            "mul.lo.u32" => u32::wrapping_mul,
            "shl.b32" => u32::unbounded_shl,
            "and.b32" => |a, b| a & b,
            "or.b32" => |a, b| a | b,
            "xor.b32" => |a, b| a ^ b,
            _ => unreachable!(),
        };
        self.line(format!("{name} %r{d}, {}, {};", text(a), text(b)));
        Step::Do(Box::new(move |t| {
            t.r[d] = function(read(a, t), read(b, t));
            Some(())
        }))
    }

    /// Sets `%p0`.
    fn compare(&mut self, name: &'static str, a: Source, b: Source) -> Test {
        let signed = self.rng.bool();
        let ty = if signed { "s32" } else { "u32" };
        self.line(format!("setp.{name}.{ty} %p0, {}, {};", text(a), text(b)));
        Box::new(move |t| {
            let [a, b] = [a, b].map(|it| read(it, t) ^ u32::from(signed) << 31);
            match name {
                "eq" => a == b,
                "ne" => a != b,
                "lt" => a < b,
                "le" => a <= b,
                "gt" => a > b,
                _ => a >= b,
            }
        })
    }

    fn access(&mut self) -> Step {
        let (index, other) = (self.rng.usize(INDICES), self.rng.usize(..STRIDES.end));
        let (factor, shift) = (self.pick(&[1, 1, 2, -1]), self.rng.i32(-3..4));
        let (other, offset) = (self.pick(&[Ok(other), Err(0)]), self.rng.i32(-2..3));
        let (start, base, space) = self.pick(&[
            (0, "%d0", ".global"),
            (0, "%d0", ".global"),
            (0, "%d0", ""),
            (WORDS, "%d1", ".shared"),
            (WORDS, "%d2", ""),
        ]);
        let (r, stores) = (self.rng.usize(DATA), self.rng.u8(..3) == 0);
        let at = format!("[%d3 + {}]", 4 * (WORDS as i32 / 2 + offset));
        self.line(format!(
            "add.s32 %r20, %r{index}, {shift}; mad.lo.s32 %r20, %r20, {factor}, {};
             mad.wide.s32 %d3, %r20, 4, {base};",
            text(other)
        ));
        self.line(match stores {
            true => format!("st{space}.u32 {at}, %r{r};"),
            false => format!("ld{space}.u32 %r21, {at}; mad.lo.u32 %r{r}, %r{r}, 3, %r21;"),
        });
        Step::Do(Box::new(move |t| {
            let word = (t.r[index] as i32 + shift) * factor + read(other, t) as i32 + offset;
            let word = usize::try_from(word + WORDS as i32 / 2).ok()?;
            let word = t.memory[start..][..WORDS].get_mut(word)?;
            match stores {
                true => *word = t.r[r],
                false => t.r[r] = t.r[r].wrapping_mul(3).wrapping_add(*word),
            }
            Some(())
        }))
    }

    fn statement(&mut self, depth: usize, steps: &mut Vec<Step>) {
        let (index, stride) = (self.rng.usize(INDICES), self.rng.usize(STRIDES));
        let (data, any) = (self.rng.usize(DATA), self.rng.usize(..COUNTERS.end));
        let small = Err(self.rng.i32(-2..4));
        let step = match self.rng.u8(..16) {
            0..6 => self.access(),
            6..8 => {
                let step = self.pick(&[small, small, Ok(stride)]);
                self.compute("add.u32", index, Ok(index), step)
            }
            8 => self.compute("and.b32", index, Ok(data), Err(7)),
            9..12 => {
                let names = [
                    "add.u32",
                    "sub.u32",
                    "mul.lo.u32",
                    "shl.b32",
                    "or.b32",
                    "xor.b32",
                ];
                let (name, a) = (
                    self.pick(&names),
                    self.pick(&[Ok(any), Ok(data), Ok(stride)]),
                );
                let b = self.pick(&[small, Ok(stride), Ok(any), Err(0x1234_5670)]);
                self.compute(name, data, a, b)
            }
            12 => {
                let (test, after) = (self.compare("lt", Ok(data), Ok(any)), self.label());
                self.line(format!("@!%p0 bra {after};"));
                let body = self.statements(depth, 3);
                self.line(format!("{after}:"));
                Step::If(test, body)
            }
            _ if 2 * depth < COUNTERS.len() => self.counted_loop(depth, steps),
            _ => self.access(),
        };
        steps.push(step);
    }

    fn statements(&mut self, depth: usize, most: usize) -> Vec<Step> {
        let mut steps = Vec::new();
        for _ in 0..self.rng.usize(1..=most) {
            self.statement(depth, &mut steps);
        }
        steps
    }

    /// Puts in `limit` how far a counter goes: a constant, or data with or without low zeros.
    fn span(&mut self, limit: usize, stride: i32, steps: &mut Vec<Step>) {
        let (data, turns) = (Ok(self.rng.usize(DATA)), self.rng.i32(0..6));
        let whole = self.compute("and.b32", limit, data, Err(7));
        let mask = Err(self.pick(&[1, 3]));
        steps.push(whole);
        match self.rng.u8(..5) {
            0 | 1 => steps.push(self.compute("mul.lo.u32", limit, Err(turns), Err(stride))),
            2 => steps.push(self.compute("mul.lo.u32", limit, Ok(limit), Err(stride))),
            3 => {
                steps.push(self.compute("and.b32", limit - 1, Ok(limit), mask));
                steps.push(self.compute("sub.u32", limit, Ok(limit), Ok(limit - 1)));
            }
            _ => {}
        }
    }

    fn counted_loop(&mut self, depth: usize, before: &mut Vec<Step>) -> Step {
        let (counter, limit) = (COUNTERS.start + 2 * depth, COUNTERS.start + 2 * depth + 1);
        let (stride, rises) = (self.pick(&[1, 1, 1, 2, 3, 4]), self.rng.bool());
        let advance = if rises { "add.u32" } else { "sub.u32" };
        let start = self.pick(&[0, 0, 3, -3, i32::MAX - 2, i32::MIN + 2]);
        let data = self.rng.usize(DATA);
        let start = self.pick(&[Err(start), Err(start), Ok(data)]);
        self.span(limit, stride, before);
        before.push(self.compute(advance, limit, start, Ok(limit)));
        before.push(self.compute("add.u32", counter, start, Err(0)));
        let (index, first) = (self.rng.usize(INDICES), Err(self.rng.i32(0..4)));
        before.push(self.compute("add.u32", index, first, Err(0)));

        let (top, after) = (self.label(), self.label());
        self.line(format!("{top}:"));
        let mut body = self.statements(depth + 1, 4);
        let step = Err(self.pick(&[1, 2, stride, -stride]));
        body.push(self.compute("add.u32", index, Ok(index), step));
        if self.rng.u8(..3) == 0 {
            body.push(self.compute("and.b32", data, Ok(index), Err(8)));
            body.push(Step::Break(self.compare("ne", Ok(data), Err(0))));
            self.line(format!("@%p0 bra {after};"));
        }
        // The test sees the counter from before its step, or after.
        let tested = self.pick(&[counter, TESTED]);
        body.push(self.compute("add.u32", TESTED, Ok(counter), Err(0)));
        body.push(self.compute(advance, counter, Ok(counter), Err(stride)));
        let (low, high) = if rises {
            (tested, limit)
        } else {
            (limit, tested)
        };
        let (name, a, b, stays) = self.pick(&[
            ("ne", low, high, true),
            ("eq", high, low, false),
            ("lt", low, high, true),
            ("gt", high, low, true),
            ("ge", low, high, false),
            ("le", low, high, true),
        ]);
        let test = self.compare(name, Ok(a), Ok(b));
        let (not, opposite) = if stays { ("", "!") } else { ("!", "") };
        let back = match self.rng.bool() {
            true => format!("@{not}%p0 bra {top};"),
            false => format!("@{opposite}%p0 bra {after}; bra {top};"),
        };
        self.line(format!("{back} {after}:"));
        Step::Repeat(body, Box::new(move |t| test(t) == stays))
    }
}

/// Copies a thread's shared words from or to the second half of its global ones.
fn copy_shared(label: &str, from: &str, to: &str) -> String {
    format!(
        "mov.u64 %d4, 0; {label}: add.u64 %d5, %d0, %d4; add.u64 %d6, %d2, %d4;
         ld.u32 %r21, {from}; st.u32 {to}, %r21;
         add.u64 %d4, %d4, 4; setp.lt.u64 %p0, %d4, {}; @%p0 bra {label};",
        4 * WORDS
    )
}

/// The PTX, and memory before and after it.
fn case(seed: u64) -> Option<(String, Vec<u32>, Vec<u32>)> {
    let mut writer = Writer {
        rng: Rng::with_seed(seed),
        ptx: String::new(),
        labels: 0,
    };
    let (bytes, backing) = (4 * WORDS, format!("[%d5 + {}]", 4 * WORDS));
    writer.line(format!(
        ".shared .b32 tile[{THREADS} * {WORDS}]; mad.wide.u32 %d0, %t, 2 * {bytes}, %data;
         mov.u64 %d1, tile; mad.wide.u32 %d1, %t, {bytes}, %d1; cvta.shared.u64 %d2, %d1;"
    ));
    writer.line(copy_shared("IN", &backing, "[%d6]"));
    (0..=TESTED).for_each(|r| writer.line(format!("ld.u32 %r{r}, [%d0 + 4 * {r}];")));
    let mut steps: Vec<Step> = (0..STRIDES.end)
        .map(|r| writer.compute("and.b32", r, Ok(r), Err(3)))
        .collect();
    let first = writer.counted_loop(0, &mut steps);
    steps.push(first);
    steps.extend(writer.statements(0, 6));
    // A counter can only be replaced if nothing needs it afterwards, or only its last value.
    let kept: Vec<usize> = (0..=TESTED)
        .filter(|r| DATA.contains(r) || writer.rng.u8(..3) == 0)
        .collect();
    kept.iter()
        .for_each(|r| writer.line(format!("st.u32 [%d0 + 4 * {r}], %r{r};")));
    writer.line(copy_shared("OUT", "[%d6]", &backing));

    let before: Vec<u32> = (0..THREADS * 2 * WORDS)
        .map(|_| writer.rng.u32(..))
        .collect();
    let mut after = Vec::new();
    for memory in before.chunks(2 * WORDS) {
        let mut thread = Thread {
            r: std::array::from_fn(|r| memory[r]),
            memory: memory.to_vec(),
            turns: 0,
        };
        run(&steps, &mut thread)?;
        kept.iter().for_each(|&r| thread.memory[r] = thread.r[r]);
        after.extend(thread.memory);
    }
    Some((
        format!("// seed {seed}\n{}", kernel(&writer.ptx)),
        before,
        after,
    ))
}

#[test]
fn random_loops_match_plain_rust() {
    for (index, (ptx, before, after)) in (0..).filter_map(case).take(1500).enumerate() {
        let registers = if index % 4 == 0 { 16 } else { 127 };
        expect_within(registers, &ptx, THREADS as u32, &before, &after);
    }
}
