// Numbers with a 64-bit significand, and the elementary functions on them.
//
// Most cores have no f64 unit, and there these integer operations are several times shorter than a correctly
// rounded `double` one. With 11 bits to spare and no limit on the exponent, textbook formulas and
// Taylor series are accurate enough. There are no infinities or NaNs: callers deal with those.
#pragma once
#pragma clang system_header

#define HEDDLE_METHOD __attribute__((device, always_inline, nodebug))

namespace heddle_maths {

template <class T> struct Format;
template <> struct Format<float> {
  typedef unsigned Bits;
  enum { WIDTH = 32, FRACTION = 23, BIAS = 127 };
};
template <> struct Format<double> {
  typedef heddle_u64 Bits;
  enum { WIDTH = 64, FRACTION = 52, BIAS = 1023 };
};

constexpr heddle_u64 TOP_BIT = 1ull << 63;

// `significand * 2^(exponent - 63)`. The top bit is set, unless the number is zero.
struct Wide {
  heddle_u64 significand;
  int exponent;
  bool negative;

  enum { ZERO_EXPONENT = -(1 << 20) };

  HEDDLE_METHOD Wide(heddle_u64 bits, int exponent, bool negative = false) : negative(negative) {
    int zeros = __builtin_clzll(bits | 1);
    significand = bits << zeros;
    this->exponent = bits ? exponent - zeros : ZERO_EXPONENT;
  }
  HEDDLE_METHOD Wide(int n) : Wide(n < 0 ? -(unsigned)n : n, 63, n < 0) {}
  HEDDLE_METHOD Wide(float x) : Wide(unpack(x)) {}
  HEDDLE_METHOD Wide(double x) : Wide(unpack(x)) {}

  template <class T> static HEDDLE_METHOD Wide unpack(T x) {
    typedef Format<T> F;
    auto bits = __builtin_bit_cast(typename F::Bits, x);
    int field = bits << 1 >> (F::FRACTION + 1);
    heddle_u64 fraction = bits & ((1ull << F::FRACTION) - 1);
    return {fraction | (heddle_u64)(field != 0) << F::FRACTION, ::max(field, 1) - F::BIAS + 63 - F::FRACTION, bits >> (F::WIDTH - 1) != 0};
  }

  // Rounds to nearest.
  template <class T> HEDDLE_METHOD T to() const {
    typedef Format<T> F;
    typedef typename F::Bits Bits;
    int field = exponent + F::BIAS - 1;
    int shift = 62 - F::FRACTION - ::min(field, 0);
    Bits halves = significand >> (shift & 63);
    bool is_inexact = significand << (-shift & 63) != 0;
    // The leading bit, and any carry, go into the exponent's field.
    Bits bits = ((Bits)::max(field, 0) << F::FRACTION) + (halves >> 1) + (halves & (is_inexact | halves >> 1) & 1);
    bits = shift > 63 ? 0 : exponent > F::BIAS ? (Bits)(2 * F::BIAS + 1) << F::FRACTION : bits;
    return __builtin_bit_cast(T, bits | (Bits)negative << (F::WIDTH - 1));
  }

  // The nearest integer, of a number below 2^30.
  HEDDLE_METHOD int nearest() const {
    int magnitude = exponent < -1 ? 0 : ((unsigned)(significand >> 32) >> (30 - exponent)) + 1 >> 1;
    return negative ? -magnitude : magnitude;
  }

  // The magnitude times 2^64, of a number below 1.
  HEDDLE_METHOD heddle_u64 fraction() const { return exponent < -64 ? 0 : significand >> (-1 - exponent); }

  HEDDLE_METHOD Wide with_sign(bool negative) const {
    Wide result = *this;
    result.negative = negative;
    return result;
  }

  // Times 2^count.
  HEDDLE_METHOD Wide scaled(int count) const {
    Wide result = *this;
    result.exponent += count;
    return result;
  }
};

// Compares magnitudes.
HEDDLE_DEVICE bool is_smaller(Wide a, Wide b) {
  return (a.exponent < b.exponent) | ((a.exponent == b.exponent) & (a.significand < b.significand));
}

HEDDLE_DEVICE Wide choose(bool condition, Wide a, Wide b) {
  a.significand = condition ? a.significand : b.significand;
  a.exponent = condition ? a.exponent : b.exponent;
  return a.with_sign(condition ? a.negative : b.negative);
}

HEDDLE_DEVICE Wide operator-(Wide a) { return a.with_sign(!a.negative); }

HEDDLE_DEVICE Wide operator+(Wide a, Wide b) {
  bool swaps = is_smaller(a, b);
  Wide large = choose(swaps, b, a), small = choose(swaps, a, b);
  unsigned distance = large.exponent - small.exponent;
  heddle_u64 term = distance > 63 ? 0 : small.significand >> distance;
  bool is_sum = a.negative == b.negative;
  heddle_u64 total = large.significand + (is_sum ? term : -term);
  bool carries = is_sum & (total < term);
  return {carries ? TOP_BIT | total >> 1 : total, large.exponent + carries, large.negative};
}

HEDDLE_DEVICE Wide operator-(Wide a, Wide b) { return a + -b; }

HEDDLE_DEVICE Wide operator*(Wide a, Wide b) {
  heddle_u64 high = __umul64hi(a.significand, b.significand), low = a.significand * b.significand;
  bool is_full = high >> 63;
  a.significand = is_full ? high : high << 1 | low >> 63;
  return a.scaled(b.exponent + is_full).with_sign(a.negative != b.negative);
}

// Between 1 and 2, to 24 bits.
HEDDLE_DEVICE float leading_bits(Wide a) { return __uint_as_float(0x3f000000 + (unsigned)(a.significand >> 40)); }

HEDDLE_DEVICE Wide operator/(Wide a, Wide b) {
  Wide reciprocal = Wide(__nvvm_rcp_rn_f(leading_bits(b))).scaled(-b.exponent).with_sign(b.negative);
  Wide error = 1 - b * reciprocal, quotient = a * reciprocal;
  return quotient + quotient * (error + error * error);
}

HEDDLE_DEVICE Wide root(Wide a) {
  Wide estimate = Wide(__nvvm_rsqrt_approx_ftz_f(leading_bits(a) * (1 + (a.exponent & 1)))).scaled(-(a.exponent >> 1));
  Wide root = a * estimate, error = 1 - root * estimate;
  return choose(a.significand == 0, 0, root + root * error * (0.5f + error * 0.375f));
}

#define HEDDLE_CONSTANT(name, significand, exponent) HEDDLE_DEVICE Wide name() { return {significand, exponent}; }
HEDDLE_CONSTANT(pi, 0xc90fdaa22168c235, 1)
HEDDLE_CONSTANT(ln_2, 0xb17217f7d1cf79ac, -1)
HEDDLE_CONSTANT(ln_10, 0x935d8dddaaa8ac17, 1)
HEDDLE_CONSTANT(log2_e, 0xb8aa3b295c17f0bc, 0)
HEDDLE_CONSTANT(log2_10, 0xd49a784bcd1b8afe, 1)
HEDDLE_CONSTANT(log10_e, 0xde5bd8a937287195, -2)
HEDDLE_CONSTANT(root_half, 0xb504f333f9de6484, -1)
HEDDLE_CONSTANT(reciprocal_root_pi, 0x906eba8214db688d, -1)
HEDDLE_CONSTANT(ln_root_2_pi, 0xeb3f8e4325f5a535, -1)

struct Ratio { unsigned numerator, denominator; };

// The power series in `x` that starts with 1, and whose k-th coefficient is `ratio(k)` times the one
// before. It is summed in fixed point, so |x| < 1 and every partial sum lies between 0 and 2.
template <int TERMS, class Rule> HEDDLE_DEVICE Wide series(Wide x, Rule ratio) {
  heddle_u64 coefficients[TERMS] = {TOP_BIT}, fraction = x.fraction();
#pragma unroll
  for (int k = 1; k < TERMS; k++) {
    auto [times, over] = ratio(k);
    coefficients[k] = coefficients[k - 1] / over * times + coefficients[k - 1] % over * times / over;
  }
  heddle_u64 sum = coefficients[TERMS - 1];
#pragma unroll
  for (int k = TERMS - 2; k >= 0; k--) {
    heddle_u64 rest = __umul64hi(sum, fraction);
    sum = coefficients[k] + (x.negative ? -rest : rest);
  }
  return {sum, 0};
}
#define HEDDLE_RATIO(...) [](unsigned k) { return Ratio{__VA_ARGS__}; }

// Exponentials and logarithms.

// `2^count * (1 + excess)`.
struct Power {
  int count;
  Wide excess;

  // 2^count * e^rest, where |rest| < 0.35.
  HEDDLE_METHOD Power(int count, Wide rest) : count(count), excess(rest * series<15>(rest, HEDDLE_RATIO(1, k + 1))) {}
  HEDDLE_METHOD Wide value() const { return (1 + excess).scaled(count); }
  HEDDLE_METHOD Wide less_one() const { return choose(count == 0, excess, value() - 1); }
};

// Any power this large overflows or vanishes.
HEDDLE_DEVICE Wide limited(Wide x) { return x.scaled(::min(11 - x.exponent, 0)); }

HEDDLE_DEVICE Power power_of_2(Wide x) {
  int count = limited(x).nearest();
  return {count, (limited(x) - count) * ln_2()};
}

// These subtract a logarithm of 2 in two parts, of which the first has an exact product.
HEDDLE_DEVICE Power power_of_e(Wide x) {
  int count = (limited(x) * log2_e()).nearest();
  return {count, limited(x) - count * Wide(0xb17217f7d1cf0000, -1) - count * Wide(0xf35793c7673007e6, -50)};
}

HEDDLE_DEVICE Power power_of_10(Wide x) {
  int count = (limited(x) * log2_10()).nearest();
  return {count, (limited(x) - count * Wide(0x9a209a84fbcf0000, -2) - count * Wide(0xf7988f8959ac0b7d, -50)) * ln_10()};
}

// `count * ln 2 + rest`.
struct Logarithm {
  int count;
  Wide rest = 0;

  // Of a positive `x`. Near 1, `less_one` may say more than `x` does.
  HEDDLE_METHOD Logarithm(Wide x, Wide less_one) : count(x.exponent + (x.significand > root_half().significand)) {
    Wide near = x.scaled(-count), ratio = choose(count == 0, less_one, near - 1) / (near + 1);
    rest = ratio.scaled(1) * series<12>(ratio * ratio, HEDDLE_RATIO(2 * k - 1, 2 * k + 1));
  }
  HEDDLE_METHOD Logarithm(Wide x) : Logarithm(x, x - 1) {}
  HEDDLE_METHOD Wide natural() const { return count * ln_2() + rest; }
  HEDDLE_METHOD Wide binary() const { return count + rest * log2_e(); }
};

HEDDLE_DEVICE Wide log_1_plus(Wide x) { return Logarithm(1 + x, x).natural(); }

// Trigonometry.

// `quadrant * pi / 2 + rest`, where |rest| <= pi / 4.
struct Angle {
  unsigned quadrant;
  Wide rest;

  // From a count of right angles with two bits before the point, in two words.
  static HEDDLE_METHOD Angle of_right_angles(heddle_u64 high, heddle_u64 low) {
    unsigned quadrant = (high + (1ull << 61)) >> 62;
    high = high << 2 | low >> 62, low <<= 2;
    bool negative = high >> 63;
    high = negative ? ~high + (low == 0) : high, low = negative ? -low : low;
    return {quadrant, (Wide(high, -1) + Wide(low, -65)).with_sign(negative) * pi().scaled(-1)};
  }

  // Payne and Hanek's method multiplies by just those bits of 2 / pi that matter modulo 4.
  static HEDDLE_METHOD Angle of_radians(Wide x) {
    static const heddle_u64 TWO_OVER_PI[20] = {
        0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
        0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
        0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
        0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
    if (x.exponent < -1) return {0, x};
    unsigned start = x.exponent + 10;
    heddle_u64 factor = x.significand >> 11, high = 0, low = 0, carried = 0;
#pragma unroll
    for (int part = 2; part >= 0; part--) {
      const heddle_u64 *words = TWO_OVER_PI + start / 64 + part;
      heddle_u64 bits = words[0] << start % 64 | words[1] >> 1 >> (63 - start % 64);
      low = high, high = factor * bits + carried;
      carried = __umul64hi(factor, bits) + (high < carried);
    }
    return of_right_angles(high, low).mirrored(x.negative);
  }

  static HEDDLE_METHOD Angle of_half_turns(Wide x) {
    if (x.exponent < -2) return {0, x * pi()};
    heddle_u64 bits = x.exponent < 0 ? x.significand >> -x.exponent : x.exponent > 63 ? 0 : x.significand << x.exponent;
    return of_right_angles(bits, 0).mirrored(x.negative);
  }

  HEDDLE_METHOD Angle mirrored(bool mirrors) const { return {mirrors ? -quadrant : quadrant, rest.with_sign(rest.negative != mirrors)}; }

  // The sine of the angle plus `lead` right angles.
  HEDDLE_METHOD Wide sine(unsigned lead = 0) const {
    Wide square = (rest * rest).with_sign(true);
    Wide value = (quadrant + lead) & 1 ? series<10>(square, HEDDLE_RATIO(1, (2 * k - 1) * 2 * k))
                                       : rest * series<10>(square, HEDDLE_RATIO(1, 2 * k * (2 * k + 1)));
    return value.with_sign(value.negative != bool((quadrant + lead) & 2));
  }
  HEDDLE_METHOD Wide cosine() const { return sine(1); }
};

// The direction of (x, y).
HEDDLE_DEVICE Wide direction(Wide y, Wide x) {
  bool is_steep = is_smaller(x, y);
  Wide rise = choose(is_steep, x, y).with_sign(false), run = choose(is_steep, y, x).with_sign(false);
  // Past half way, measure from the diagonal.
  bool is_far = rise.significand != 0 && is_smaller(run * 0.4142f, rise);
  Wide tangent = choose(rise.significand == 0, 0, choose(is_far, rise - run, rise) / choose(is_far, rise + run, run));
  Wide angle = tangent * series<23>((tangent * tangent).with_sign(true), HEDDLE_RATIO(2 * k - 1, 2 * k + 1));
  int eighths = is_steep ? 2 - is_far : is_far;
  return ((x.negative ? 4 - eighths : eighths) * pi().scaled(-2) + choose(is_steep != x.negative, -angle, angle)).with_sign(y.negative);
}

// The error and gamma functions.

HEDDLE_DEVICE bool is_in_tail(Wide x) { return !is_smaller(x, 1.75f); }

// erf(x) short of the tail.
HEDDLE_DEVICE Wide central_erf(Wide x) {
  Wide sum = series<31>((x * x).scaled(-2).with_sign(true), HEDDLE_RATIO(4 * (2 * k - 1), k * (2 * k + 1)));
  return x * sum * reciprocal_root_pi().scaled(1);
}

// e^(x^2) erfc(x) in the positive tail, by Laplace's continued fraction with its terms taken in pairs.
HEDDLE_DEVICE Wide tail_erfcx(Wide x) {
  Wide base = (x * x).scaled(1), numerator = 1, denominator = 0;
#pragma nounroll
  for (int k = 9 + int(220 / base.to<float>()); k > 0; k--) {
    Wide next = (base + (4 * k - 3)) * numerator - (2 * k - 1) * 2 * k * denominator;
    denominator = numerator, numerator = next;
  }
  return x * denominator / numerator * reciprocal_root_pi().scaled(1);
}

HEDDLE_DEVICE Wide gaussian(Wide x) { return power_of_e(-(x * x)).value(); }

HEDDLE_DEVICE Wide complementary_erf(Wide x) {
  if (!is_in_tail(x)) return 1 - central_erf(x);
  Wide tail = tail_erfcx(x.with_sign(false)) * gaussian(x);
  return choose(x.negative, 2 - tail, tail);
}

// Gamma(x) is `e^logarithm / divisor`, for x > 0. The divisor takes x up to where Stirling's series is good.
struct Gamma {
  Wide logarithm = 0, divisor = 1;

  HEDDLE_METHOD Gamma(Wide x) {
#pragma nounroll
    for (; x.exponent < 4; x = x + 1) divisor = divisor * x;
    Wide inverse = 1 / x, correction = series<7>((inverse * inverse).with_sign(true), [](unsigned k) {
      const Ratio ratios[] = {{1, 30}, {2, 7}, {3, 4}, {140, 99}, {2073, 910}, {2310, 691}};
      return ratios[k - 1];
    });
    logarithm = (x - 0.5f) * Logarithm(x).natural() - x + ln_root_2_pi() + correction * inverse * Wide(0xaaaaaaaaaaaaaaab, -4);
  }
};

// ln Gamma(2 + z) for |z| < 1/4, where Stirling's series would cancel. Its Taylor series starts with
// (1 - Euler's constant) z, and the coefficient of (-z)^k is (zeta(k) - 1) / k.
HEDDLE_DEVICE Wide log_gamma_near_2(Wide z) {
  static constexpr double coefficients[] = {
      0.3224670334241132, 0.0673523010531981, 0.020580808427784546, 0.007385551028673986,
      0.0028905103307415234, 0.001192753911703261, 0.0005096695247430425, 0.00022315475845357939,
      9.945751278180853e-05, 4.492623673813314e-05, 2.050721277567069e-05, 9.439488275268397e-06,
      4.374866789907488e-06, 2.039215753801366e-06, 9.55141213040742e-07, 4.492469198764566e-07,
      2.1207184805554665e-07, 1.0043224823968099e-07};
  Wide sum = 0;
#pragma nounroll
  for (int k = 19; k >= 2; k--) sum = coefficients[k - 2] - z * sum;
  return z * (Wide(0xd8773039049e70b6, -2) + z * sum);
}

}  // namespace heddle_maths
