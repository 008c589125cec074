//! The exponential, the logarithm, the sine and the cosine.
//!
//! Each reduces its argument and sums a polynomial that interpolates the rest of its series at
//! Chebyshev nodes (mpmath's `chebyfit`). A pack that holds an extreme argument takes a longer
//! way, which gives the same bits for the ordinary ones beside it.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E};

use hessia_kernel::{Op, Type};

use super::chain::VECTORS;
use super::pack::{Float, Pack};
use super::{Pass, Set};
use crate::cpu::frame::Frame;
use crate::cpu::tape::{Call, Routine};

trait Series: Float {
    /// `(eʳ - 1 - r) / r²` for `|r| ≤ ln 2 / 2`.
    const EXP: &'static [Self];
    /// `(2 artanh(s) / s - 2) / s²` in `s²`, for `|s| ≤ 3 - 2√2`.
    const LOG: &'static [Self];
    /// `(sin r - r) / r³` in `r²`, for `|r| ≤ π/4`.
    const SIN: &'static [Self];
    /// `(cos r - 1) / r²` likewise.
    const COS: &'static [Self];
    /// What rounding drops from ln 2.
    const LN_2_REST: f64;
    /// What rounding drops from π/2, in two parts. The first is short enough that its product
    /// with the quarter turns in an angle below `LARGEST_ANGLE` is exact.
    const FRAC_PI_2_REST: [f64; 2];
    const LARGEST_ANGLE: f64;

    /// The value that the system's library gives.
    fn by_library(self, op: Op) -> Self;
}

impl Series for f64 {
    const EXP: &'static [Self] = &[
        0.5000000000000001,
        0.16666666666666669,
        0.04166666666662413,
        0.008333333333330062,
        0.0013888888917213717,
        0.00019841269863053618,
        2.4801521295954376e-05,
        2.7557268459997064e-06,
        2.7620088445409746e-07,
        2.510038549551032e-08,
    ];
    const LOG: &'static [Self] = &[
        0.666666666666667,
        0.39999999999899444,
        0.2857142862600327,
        0.22222211130259878,
        0.18182889455674947,
        0.15331710618210773,
        0.14616585424888623,
    ];
    const SIN: &'static [Self] = &[
        -0.16666666666666666,
        0.008333333333330925,
        -0.00019841269836722418,
        2.755731608381636e-06,
        -2.5051127944014188e-08,
        1.5917848524808262e-10,
    ];
    const COS: &'static [Self] = &[
        -0.5,
        0.041666666666666664,
        -0.0013888888888887382,
        2.480158729874307e-05,
        -2.7557317260008837e-07,
        2.0876143827993133e-09,
        -1.1382456778061306e-11,
    ];
    const LN_2_REST: f64 = 2.3190468138462996e-17;
    const FRAC_PI_2_REST: [f64; 2] = [6.12323399409214e-17, 1.6446256936324258e-26];
    const LARGEST_ANGLE: f64 = 6e6;

    fn by_library(self, op: Op) -> Self {
        Self::from_bits(op.apply(Type::F64, [self.to_bits(); 3]))
    }
}

impl Series for f32 {
    const EXP: &'static [Self] = &[0.5, 0.16666576, 0.041666556, 0.008363179, 0.0013926184];
    const LOG: &'static [Self] = &[0.66666687, 0.39988777, 0.29580054];
    const SIN: &'static [Self] = &[-0.16666667, 0.008333332, -0.00019840083, 2.7249314e-06];
    const COS: &'static [Self] = &[-0.5, 0.041666664, -0.00138883, 2.4547437e-05];
    const LN_2_REST: f64 = -1.9046542121259336e-09;
    const FRAC_PI_2_REST: [f64; 2] = [-4.371395334601402e-08, 2.5633440682570896e-12];
    const LARGEST_ANGLE: f64 = 6e3;

    fn by_library(self, op: Op) -> Self {
        Self::from_bits(op.apply(Type::F32, [self.to_bits().into(); 3]) as u32)
    }
}

/// The loop for `pass`, if it is one of these functions.
pub fn routine<S: Set>(simd: S, pass: Pass) -> Option<Routine> {
    let (ops, ty): (&[Op], _) = match pass {
        Pass::Apply(Op::Exp, ty) => (&[Op::Exp], ty),
        Pass::Apply(Op::Log, ty) => (&[Op::Log], ty),
        Pass::Apply(Op::Sin, ty) => (&[Op::Sin], ty),
        Pass::Apply(Op::Cos, ty) => (&[Op::Cos], ty),
        Pass::SinCos(ty) => (&[Op::Sin, Op::Cos], ty),
        _ => return None,
    };
    Some(match ty {
        Type::F64 => of_type::<S, f64>(simd, ops),
        Type::F32 => of_type::<S, f32>(simd, ops),
        _ => panic!("{ops:?} takes no {ty:?}"),
    })
}

fn of_type<S: Set, T: Series>(simd: S, ops: &'static [Op]) -> Routine {
    macro_rules! sweep {
        ($vectors:literal, |$x:ident| $results:expr) => {
            sweep::<S, T, $vectors, _>(
                simd,
                #[inline(always)]
                move |$x| $results,
            )
        };
    }
    // The reductions rely on exact products.
    if !S::FUSED {
        return match *ops {
            [op] => sweep!(1, |x| [by_library(op, x, x, -1.0)]),
            _ => sweep!(1, |x| [Op::Sin, Op::Cos].map(|op| by_library(op, x, x, -1.0))),
        };
    }
    match ops {
        [Op::Exp] => sweep!(6, |x| [exp(x)]),
        [Op::Log] => sweep!(6, |x| [log(x)]),
        [Op::Sin] => sweep!(4, |x| [Angle::of(x).sin()]),
        [Op::Cos] => sweep!(4, |x| [Angle::of(x).cos()]),
        _ => sweep!(4, |x| {
            let angle = Angle::of(x);
            [angle.sin(), angle.cos()]
        }),
    }
}

fn sweep<S: Set, T: Float, const N: usize, const RESULTS: usize>(
    simd: S,
    function: impl Fn(Pack<S, T, N>) -> [Pack<S, T, N>; RESULTS] + Copy + Send + Sync + 'static,
) -> Routine {
    const { assert!(VECTORS.is_multiple_of(N), "tiles are whole strips") };
    Box::new(move |frame: &Frame<'_>, call: &Call| {
        simd.vectorize(
            #[inline(always)]
            || {
                let from = frame.tile::<T>(call.operands[0]);
                let to: [*mut T; RESULTS] = std::array::from_fn(|k| frame.tile(call.results[k]));
                for start in frame.starts(Pack::<S, T, N>::LANES) {
                    frame.prefetch();
                    // SAFETY: by the tape invariant these are tiles of `T`s, whose lanes are whole
                    // packs, and the results are not columns.
                    unsafe {
                        let results = function(Pack::load(simd, from.add(start)));
                        for k in 0..RESULTS {
                            results[k].store(to[k].add(start));
                        }
                    }
                }
            },
        );
    })
}

/// `y`, but with the library's value of `op` wherever `|x|` is not within `limit`.
#[cold]
#[inline(never)]
fn by_library<S: Set, T: Series, const N: usize>(
    op: Op,
    x: Pack<S, T, N>,
    mut y: Pack<S, T, N>,
    limit: f64,
) -> Pack<S, T, N> {
    for (x, y) in x.0.iter().zip(&mut y.0) {
        for lane in 0..Pack::<S, T, 1>::LANES {
            if !(..=limit).contains(&x[lane].into().abs()) {
                y[lane] = x[lane].by_library(op);
            }
        }
    }
    y
}

/// A number whose last place is one, even when a little is taken from it. Adding it rounds, and
/// leaves the integer in the lowest bits.
#[inline(always)]
fn rounder<T: Float>() -> f64 {
    (3u64 << (T::FRACTION - 1)) as f64
}

#[inline(always)]
fn exp<S: Set, T: Series, const N: usize>(x: Pack<S, T, N>) -> Pack<S, T, N> {
    let normal = (T::BIAS - 2) as f64 * LN_2;
    if x.abs().all_less(x.number(normal)) {
        let (fraction, power) = exp_in_parts(x);
        return fraction.bits_add(power.shift_left(T::FRACTION));
    }
    let (zero, one) = (x.number(0.0), x.number(1.0));
    let limit = x.number((T::BIAS + u64::from(T::FRACTION) + 1) as f64 * LN_2);
    // Lanes that vanish are kept from subnormal numbers, which are slow on some processors.
    let (fraction, power) = exp_in_parts(x.if_less(-limit, zero, limit.if_less(x, limit, x)));
    // Two factors reach the powers that one float cannot hold.
    let half = power.shift_right(1);
    let first = half.shift_left(T::FRACTION).bits_add(one);
    let second = power.bits_sub(half).shift_left(T::FRACTION).bits_add(one);
    x.if_less(-limit, zero, fraction * first * second)
}

/// `eˣ / 2ᵏ`, and a float whose lowest bits are `k`.
#[inline(always)]
fn exp_in_parts<S: Set, T: Series, const N: usize>(
    x: Pack<S, T, N>,
) -> (Pack<S, T, N>, Pack<S, T, N>) {
    let (one, rounder) = (x.number(1.0), x.number(rounder::<T>()));
    let power = x.mul_add(x.number(LOG2_E), rounder);
    let k = power - rounder;
    let r = k.mul_add(x.number(-T::LN_2_REST), k.mul_add(x.number(-LN_2), x));
    (r.polynomial(T::EXP).mul_add(r, one).mul_add(r, one), power)
}

#[inline(always)]
fn log<S: Set, T: Series, const N: usize>(x: Pack<S, T, N>) -> Pack<S, T, N> {
    let (zero, infinity) = (x.number(0.0), x.number(f64::INFINITY));
    let (subnormal, bias) = (x.bits((1 << T::FRACTION) - 1), x.number(T::BIAS as f64));
    // One step of the exponent, down or up, takes any other number to the sign bit.
    let step = x.bits(1 << T::FRACTION);
    if x.bits_sub(step).or(x.bits_add(step)).none_signed() {
        return log_of_normal(x, bias);
    }
    let lifted = subnormal.if_less(x, x, x * x.number((1u64 << T::FRACTION) as f64));
    let bias = subnormal.if_less(x, bias, bias + x.number(T::FRACTION.into()));
    let finite = x.if_less(zero, x.number(f64::NAN), -infinity);
    x.if_less(infinity, zero.if_less(x, log_of_normal(lifted, bias), finite), x)
}

/// The logarithm of a positive normal number whose exponent is stored with this `bias`.
#[inline(always)]
fn log_of_normal<S: Set, T: Series, const N: usize>(
    x: Pack<S, T, N>,
    bias: Pack<S, T, N>,
) -> Pack<S, T, N> {
    let (one, least, rounder) = (x.number(1.0), x.number(FRAC_1_SQRT_2), x.number(rounder::<T>()));
    // x = 2ᵏ (1 + f), with 1 + f between √½ and √2.
    let moved = x.bits_add(one.bits_sub(least));
    let k = moved.shift_right(T::FRACTION).bits_add(rounder) - (rounder + bias);
    let f = moved.and(x.bits((1 << T::FRACTION) - 1)).bits_add(least) - one;
    // ln(1 + f) = 2 artanh(s), and 2s = f - s f keeps the rounding of s out of the first term.
    let s = f / (f + x.number(2.0));
    let z = s * s;
    let rest = s.mul_add(z.polynomial(T::LOG).mul_add(z, -f), k * x.number(T::LN_2_REST));
    k.mul_add(x.number(LN_2), f + rest)
}

/// An angle `x`, with `|x| = k π/2 + r`.
struct Angle<S: Set, T: Series, const N: usize> {
    x: Pack<S, T, N>,
    /// The last bit of `k`, in the place of the sign.
    odd: Pack<S, T, N>,
    /// The bit before it, likewise.
    opposite: Pack<S, T, N>,
    sin_r: Pack<S, T, N>,
    cos_r: Pack<S, T, N>,
}

impl<S: Set, T: Series, const N: usize> Angle<S, T, N> {
    #[inline(always)]
    fn of(x: Pack<S, T, N>) -> Self {
        let rounder = x.number(rounder::<T>());
        let turns = x.abs().mul_add(x.number(FRAC_2_PI), rounder);
        let k = turns - rounder;
        let (second, third) = (x.number(-T::FRAC_PI_2_REST[0]), x.number(-T::FRAC_PI_2_REST[1]));
        let exact = k.mul_add(x.number(-FRAC_PI_2), x.abs());
        let r = k.mul_add(second, exact);
        let tail = k.mul_add(third, k.mul_add(second, exact - r));
        let z = r * r;
        let sign = 8 * size_of::<T>() as u32 - 1;
        Self {
            x,
            odd: turns.shift_left(sign),
            opposite: turns.shift_left(sign - 1),
            sin_r: r + z.polynomial(T::SIN).mul_add(z * r, tail),
            cos_r: z.polynomial(T::COS).mul_add(z, -(r * tail)) + x.number(1.0),
        }
    }

    #[inline(always)]
    fn sin(&self) -> Pack<S, T, N> {
        self.finish(Op::Sin, self.odd.if_signed(self.cos_r, self.sin_r), self.opposite.xor(self.x))
    }

    #[inline(always)]
    fn cos(&self) -> Pack<S, T, N> {
        let sign = self.opposite.xor(self.odd);
        self.finish(Op::Cos, self.odd.if_signed(self.sin_r, self.cos_r), sign)
    }

    #[inline(always)]
    fn finish(&self, op: Op, unsigned: Pack<S, T, N>, sign: Pack<S, T, N>) -> Pack<S, T, N> {
        let y = unsigned.xor(sign.and(sign.number(-0.0)));
        if self.x.abs().all_less(y.number(T::LARGEST_ANGLE)) {
            return y;
        }
        by_library(op, self.x, y, T::LARGEST_ANGLE)
    }
}
