//! Values and masks over the 32 threads of a warp. Bit 0 of a mask is thread 0.
//!
//! [`words`], [`union`], [`mask_of`] and [`Bounds::of`] work on all 32 lanes in vector instructions. For that,
//! the compiler must see through the closure that they are given, so what it calls is `#[inline]`.

use std::fmt;

use heddle_isa::abi::WARP_SIZE;

pub const LANES: usize = WARP_SIZE as usize;

/// A word for each thread of a warp.
pub type Words = [u32; LANES];

/// Runs `work`, as compiled for AVX2 and FMA if the processor has them. Rust defines every result
/// but a NaN's payload, so this changes only the speed.
#[inline(always)]
pub(crate) fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    // Out of line, this leaves the callers small.
    #[inline(never)]
    fn baseline<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[cfg(test)]
    if BASELINE_ONLY.get() {
        return baseline(work);
    }
    #[cfg(target_arch = "x86_64")]
    if *HAS_AVX2 {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        fn avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has those features.
        return unsafe { avx2(work) };
    }
    baseline(work)
}

#[cfg(target_arch = "x86_64")]
static HAS_AVX2: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
    use std::is_x86_feature_detected as has;
    has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("popcnt")
});

#[cfg(test)]
thread_local! {
    /// Lets a test take the path of a processor without AVX2.
    pub(crate) static BASELINE_ONLY: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// The word that `word` gives for each lane.
#[inline(always)]
pub fn words(word: impl Fn(usize) -> u32) -> Words {
    vectorized(
        #[inline(always)]
        move || {
            let mut words = [0; LANES];
            for (lane, slot) in words.iter_mut().enumerate() {
                *slot = word(lane);
            }
            words
        },
    )
}

/// The bits that `word` sets for any lane.
#[inline(always)]
pub fn union(word: impl Fn(usize) -> u32) -> u32 {
    vectorized(
        #[inline(always)]
        move || {
            let mut bits = 0;
            for lane in 0..LANES {
                bits |= word(lane);
            }
            bits
        },
    )
}

/// The lanes for which `test` holds.
#[inline(always)]
pub fn mask_of(test: impl Fn(usize) -> bool) -> u32 {
    let bits = bits();
    union(move |lane| all_if(test(lane)) & bits[lane])
}

/// Each lane's bit of a mask. If the compiler saw them, it would treat some lanes apart from the vectors.
#[inline(always)]
fn bits() -> &'static Words {
    static BITS: Words = {
        let (mut bits, mut lane) = ([0; LANES], 0);
        while lane < LANES {
            (bits[lane], lane) = (1 << lane, lane + 1);
        }
        bits
    };
    std::hint::black_box(&BITS)
}

/// Every bit in the lanes of `mask`, and none in the others.
#[inline(always)]
pub fn spread(mask: u32) -> impl Fn(usize) -> u32 + Copy {
    let bits = bits();
    move |lane| all_if(mask & bits[lane] != 0)
}

/// Sorts the lanes of `mask` by the aligned piece of so many `bytes` that their address is in. Gives each piece's
/// number and its lanes.
#[inline(always)]
pub fn by_piece(addresses: &Words, mut mask: u32, bytes: u32) -> impl Iterator<Item = (u32, u32)> {
    let shift = bytes.trailing_zeros();
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let number = addresses.get(mask.trailing_zeros() as usize)? >> shift;
            let here = mask & mask_of(move |lane| addresses[lane] >> shift == number);
            mask &= !here;
            Some((number, here))
        },
    )
}

#[inline(always)]
pub fn unequal(left: &Words, right: &Words) -> u32 {
    mask_of(move |lane| left[lane] != right[lane])
}

/// What some lanes' words lie between. With no lanes, `lowest` is above `highest`.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub lowest: u32,
    pub highest: u32,
    /// The bits that are set in any of them.
    pub bits: u32,
}

impl Bounds {
    #[inline(always)]
    pub fn of(mask: u32, words: &Words) -> Self {
        let on = spread(mask);
        vectorized(
            #[inline(always)]
            move || {
                let (mut lowest, mut highest, mut bits) = (u32::MAX, 0, 0);
                for (lane, word) in words.iter().enumerate() {
                    let on = on(lane);
                    lowest = lowest.min(word | !on);
                    highest = highest.max(word & on);
                    bits |= word & on;
                }
                Self {
                    lowest,
                    highest,
                    bits,
                }
            },
        )
    }
}

/// The lanes of `mask`, in ascending order.
#[inline]
pub fn each(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Visits the lanes of `mask` in ascending order. For a whole warp it is faster than [`each`].
#[inline(always)]
pub fn visit(mask: u32, mut visit: impl FnMut(usize)) {
    if mask == u32::MAX {
        for lane in 0..LANES {
            visit(lane);
        }
    } else {
        for lane in each(mask) {
            visit(lane);
        }
    }
}

/// The lowest lane of a mask that is not empty.
#[inline]
pub fn first(mask: u32) -> usize {
    mask.trailing_zeros() as usize
}

#[inline]
pub fn has(mask: u32, lane: usize) -> bool {
    mask & 1 << lane != 0
}

/// The lanes of `mask` for which `test` holds. It is not asked about the others.
#[inline]
pub fn filter(mask: u32, mut test: impl FnMut(usize) -> bool) -> u32 {
    each(mask).fold(0, |found, lane| found | u32::from(test(lane)) << lane)
}

/// Every bit, or none.
#[inline]
pub fn all_if(holds: bool) -> u32 {
    u32::from(holds).wrapping_neg()
}

/// `new` in the lanes of `mask`, and `old` in the others.
#[inline]
pub(crate) fn blend(mask: u32, new: u32, old: u32) -> u32 {
    new & mask | old & !mask
}

/// Displays a mask as a list such as `lanes 0-3, 8`.
pub struct List(pub u32);

impl fmt::Display for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mask = self.0;
        f.write_str(match mask.count_ones() {
            0 => "no lanes",
            1 => "lane ",
            _ => "lanes ",
        })?;
        let runs = each(mask & !(mask << 1)).zip(each(mask & !(mask >> 1)));
        for (index, (start, end)) in runs.enumerate() {
            write!(f, "{}{start}", if index == 0 { "" } else { ", " })?;
            if end > start {
                write!(f, "-{end}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::List;

    #[test]
    fn masks_are_listed_as_runs() {
        assert_eq!(List(0).to_string(), "no lanes");
        assert_eq!(List(1 << 31).to_string(), "lane 31");
        assert_eq!(List(u32::MAX).to_string(), "lanes 0-31");
        assert_eq!(List(0xc000_010f).to_string(), "lanes 0-3, 8, 30-31");
    }
}
