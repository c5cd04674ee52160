//! C's `printf`, on the arguments that PTX's `vprintf` is given.
//!
//! Each argument is aligned to its size. `long`, `size_t` and pointers have the module's
//! address size, and a `float` has become a `double`. A conversion that is unknown, or has no
//! argument left, is copied as it is.

use super::number::{self, Number, Style};

/// Reads at most so many bytes of the string at an address; `None` if there is none.
type Strings<'a> = dyn Fn(u64, usize) -> Option<Vec<u8>> + 'a;

/// How many more bytes may be read from strings or made up as digits and padding.
pub struct Budget(usize);

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Self(bytes)
    }

    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.0 = self.0.checked_sub(bytes)?;
        Some(())
    }
}

/// A conversion specification: what follows a `%`.
#[derive(Default)]
struct Conversion {
    left: bool,
    style: Style,
    zeros: bool,
    width: usize,
    /// The size of an integer argument, in bits.
    bits: u32,
}

struct Arguments<'a> {
    bytes: &'a [u8],
    used: usize,
    pointer_bits: u32,
}

impl Arguments<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let start = self.used.next_multiple_of(N);
        let bytes = *self.bytes.get(start..)?.first_chunk()?;
        self.used = start + N;
        Some(bytes)
    }

    fn int(&mut self) -> Option<i32> {
        self.take().map(i32::from_le_bytes)
    }

    fn long(&mut self) -> Option<i64> {
        self.take().map(i64::from_le_bytes)
    }

    fn pointer(&mut self) -> Option<i64> {
        match self.pointer_bits {
            64 => self.long(),
            _ => self.take().map(|bytes| u32::from_le_bytes(bytes).into()),
        }
    }
}

/// The text of one call, or `None` if it is more than `budget` allows.
pub fn format(
    address: u64,
    bytes: &[u8],
    pointer_bits: u32,
    strings: &Strings,
    budget: &mut Budget,
) -> Option<Vec<u8>> {
    let format = string(address, usize::MAX, strings, budget)?;
    let mut arguments = Arguments {
        bytes,
        used: 0,
        pointer_bits,
    };
    let (mut rest, mut text) = (&format[..], Vec::new());
    loop {
        let from = rest;
        match rest.split_off_first() {
            None => return Some(text),
            Some(b'%') => {}
            Some(&byte) => {
                text.push(byte);
                continue;
            }
        }
        let conversion = Conversion::parse(&mut rest, &mut arguments);
        let value = conversion.as_ref().and_then(|it| it.fetch(&mut arguments));
        match conversion.zip(value) {
            Some((conversion, value)) => conversion.write(value, strings, budget, &mut text)?,
            None => text.extend(&from[..from.len() - rest.len()]),
        }
    }
}

fn string(address: u64, most: usize, strings: &Strings, budget: &mut Budget) -> Option<Vec<u8>> {
    let text = match strings(address, most.min(budget.0 + 1)) {
        Some(text) => text,
        None if address == 0 => b"(null)".to_vec(),
        None => format!("(no string at {address:#x})").into_bytes(),
    };
    budget.spend(text.len())?;
    Some(text)
}

impl Conversion {
    fn parse(rest: &mut &[u8], arguments: &mut Arguments) -> Option<Self> {
        let mut it = Self::default();
        while let Some(flag) = accept(rest, b"-+ #0") {
            match flag {
                b'-' => it.left = true,
                b'+' => it.style.plus = true,
                b' ' => it.style.space = true,
                b'#' => it.style.alternate = true,
                _ => it.zeros = true,
            }
        }
        let width = count(rest, arguments)?;
        it.left |= width < 0;
        it.width = width.unsigned_abs() as usize;
        if accept(rest, b".").is_some() {
            it.style.precision = count(rest, arguments)?.try_into().ok();
        }
        it.bits = 32;
        while let Some(length) = accept(rest, b"hljztL") {
            it.bits = match length {
                b'h' => (it.bits / 2).max(8),
                b'l' | b'z' | b't' if rest.first() != Some(&b'l') => {
                    it.bits.max(arguments.pointer_bits)
                }
                _ => 64,
            };
        }
        it.style.letter = *rest.split_off_first()?;
        Some(it)
    }

    /// The bits of its argument.
    fn fetch(&self, arguments: &mut Arguments) -> Option<i64> {
        match self.style.letter {
            b'%' => Some(0),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' if self.bits == 64 => arguments.long(),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'c' => arguments.int().map(i64::from),
            b's' | b'p' => arguments.pointer(),
            letter if b"fFeEgGaA".contains(&letter) => arguments.long(),
            _ => None,
        }
    }

    fn write(
        &self,
        value: i64,
        strings: &Strings,
        budget: &mut Budget,
        text: &mut Vec<u8>,
    ) -> Option<()> {
        let spare = 64 - self.bits;
        let unsigned = (value as u64) << spare >> spare;
        let Number {
            prefix,
            digits,
            takes_zeros,
        } = match self.style.letter {
            b'%' => {
                text.push(b'%');
                return Some(());
            }
            b'c' => Number::plain(vec![value as u8]),
            b's' => {
                let most = self.style.precision.unwrap_or(usize::MAX);
                Number::plain(string(value as u64, most, strings, budget)?)
            }
            b'p' if value == 0 => Number::plain(b"(nil)".to_vec()),
            b'p' => Number::plain(format!("{value:#x}").into_bytes()),
            letter => {
                let precision = self.style.precision.unwrap_or(0);
                budget.spend(precision)?;
                let number = match letter {
                    b'd' | b'i' => {
                        let signed = value << spare >> spare;
                        number::integer(&self.style, signed < 0, signed.unsigned_abs())
                    }
                    b'u' | b'o' | b'x' | b'X' => number::integer(&self.style, false, unsigned),
                    _ => number::float(&self.style, f64::from_bits(value as u64)),
                };
                budget.spend(number.digits.len().saturating_sub(precision))?;
                number
            }
        };
        let padding = self.width.saturating_sub(prefix.len() + digits.len());
        budget.spend(padding)?;
        let (prefix, spaces, zeros) = (prefix.as_bytes(), b" ", b"0");
        text.extend(if self.left {
            [prefix, &digits, &spaces.repeat(padding)].concat()
        } else if self.zeros && takes_zeros {
            [prefix, &zeros.repeat(padding), &digits].concat()
        } else {
            [&spaces.repeat(padding), prefix, &digits].concat()
        });
        Some(())
    }
}

/// Takes the next byte, if it is one of `choices`.
fn accept(rest: &mut &[u8], choices: &[u8]) -> Option<u8> {
    rest.first().filter(|byte| choices.contains(byte))?;
    rest.split_off_first().copied()
}

/// A width or a precision: digits, nothing, or `*` for the next argument.
fn count(rest: &mut &[u8], arguments: &mut Arguments) -> Option<i32> {
    if accept(rest, b"*").is_some() {
        return arguments.int();
    }
    let mut count = 0i32;
    while let Some(digit) = accept(rest, b"0123456789") {
        count = (count.saturating_mul(10)).saturating_add((digit - b'0').into());
    }
    Some(count)
}
