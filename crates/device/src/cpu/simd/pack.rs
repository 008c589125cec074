//! Several vectors of floats that are worked on together, which hides each one's latency.

use fearless_simd::prelude::*;

use super::Set;
use crate::cpu::frame::Lane;

/// `f64` or `f32`.
pub trait Float: Lane + SimdFloatElement + Into<f64> {
    /// The bits after the binary point.
    const FRACTION: u32;
    /// The exponent of the largest power of two, which is also the bias of exponents.
    const BIAS: u64;
    /// Lanes with all bits set and then with none, as many of each as the longest pack has lanes.
    const EDGE: &'static [Self; 2 * LONGEST];

    fn nearest(x: f64) -> Self;
}

/// The lanes in a strip of `f32`s on AVX-512.
const LONGEST: usize = 192;

macro_rules! floats {
    ($($ty:ident)*) => {$(
        impl Float for $ty {
            const FRACTION: u32 = $ty::MANTISSA_DIGITS - 1;
            const BIAS: u64 = $ty::MAX_EXP as u64 - 1;
            const EDGE: &'static [Self; 2 * LONGEST] = &{
                let mut edge = [0.0; 2 * LONGEST];
                edge.split_at_mut(LONGEST).0.copy_from_slice(&[$ty::from_bits(!0); LONGEST]);
                edge
            };

            #[inline(always)]
            fn nearest(x: f64) -> Self {
                x as Self
            }
        }
    )*};
}

floats!(f64 f32);

type Vector<S, T> = <T as SimdFloatElement>::Native<S>;

/// `N` vectors of `T`s.
#[derive(Clone, Copy)]
pub struct Pack<S: Set, T: Float, const N: usize>(pub [Vector<S, T>; N]);

/// A pack like `$pack` whose vector `$k` is `$vector`. A closure would not be sure to be inlined
/// into the function that enables the instruction set.
macro_rules! each {
    ($pack:expr, |$k:ident| $vector:expr) => {{
        let mut result = $pack;
        for $k in 0..N {
            result.0[$k] = $vector;
        }
        result
    }};
}

macro_rules! operators {
    ($($trait:ident $method:ident $sign:tt),*) => {$(
        impl<S: Set, T: Float, const N: usize> std::ops::$trait for Pack<S, T, N> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                each!(self, |k| self.0[k] $sign other.0[k])
            }
        }
    )*};
}

operators!(Add add +, Sub sub -, Mul mul *, Div div /);

impl<S: Set, T: Float, const N: usize> std::ops::Neg for Pack<S, T, N> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        each!(self, |k| -self.0[k])
    }
}

/// Methods that treat the bits of floats as unsigned integers.
macro_rules! on_bits {
    ($($method:ident $sign:tt),*; $($shift:ident $shift_sign:tt),*) => {
        $(
            #[inline(always)]
            pub fn $method(self, other: Self) -> Self {
                each!(self, |k| SimdFloat::from_bits(self.0[k].to_bits() $sign other.0[k].to_bits()))
            }
        )*
        $(
            #[inline(always)]
            pub fn $shift(self, places: u32) -> Self {
                each!(self, |k| SimdFloat::from_bits(self.0[k].to_bits() $shift_sign places))
            }
        )*
    };
}

impl<S: Set, T: Float, const N: usize> Pack<S, T, N> {
    const VECTOR: usize = Vector::<S, T>::LEN;
    pub const LANES: usize = N * Self::VECTOR;

    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self([SimdBase::splat(simd, value); N])
    }

    /// A pack of this kind with `value` in every lane.
    #[inline(always)]
    pub fn number(self, value: f64) -> Self {
        Self::splat(self.0[0].token(), T::nearest(value))
    }

    /// A pack of this kind with these bits in every lane.
    #[inline(always)]
    pub fn bits(self, bits: u64) -> Self {
        Self::splat(self.0[0].token(), T::from_word(bits))
    }

    /// # Safety
    ///
    /// `LANES` values can be read at `from`.
    #[inline(always)]
    pub unsafe fn load(simd: S, from: *const T) -> Self {
        // SAFETY: the caller vouches for it.
        let lanes = unsafe { std::slice::from_raw_parts(from, Self::LANES) };
        each!(Self::splat(simd, T::default()), |k| {
            SimdBase::from_slice(simd, &lanes[k * Self::VECTOR..][..Self::VECTOR])
        })
    }

    /// # Safety
    ///
    /// `LANES` values can be written at `to`.
    #[inline(always)]
    pub unsafe fn store(self, to: *mut T) {
        // SAFETY: the caller vouches for it.
        let lanes = unsafe { std::slice::from_raw_parts_mut(to, Self::LANES) };
        for k in 0..N {
            self.0[k].store_slice(&mut lanes[k * Self::VECTOR..][..Self::VECTOR]);
        }
    }

    /// Zero from lane `count` on, whatever was there.
    #[inline(always)]
    pub fn first(self, count: usize) -> Self {
        let edge = &T::EDGE[LONGEST - count.min(Self::LANES)..][..Self::LANES];
        // SAFETY: the slice has `LANES` values.
        self.and(unsafe { Self::load(self.0[0].token(), edge.as_ptr()) })
    }

    /// `self * factor + term`, rounded once.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        if S::FUSED {
            each!(self, |k| self.0[k].mul_add(factor.0[k], term.0[k]))
        } else {
            each!(self, |k| emulated_mul_add::<S, T>(self.0[k], factor.0[k], term.0[k]))
        }
    }

    /// `Σ coefficients[k] selfᵏ`.
    #[inline(always)]
    pub fn polynomial(self, coefficients: &[T]) -> Self {
        let simd = self.0[0].token();
        let [lower @ .., next, highest] = coefficients else { unreachable!("it has a degree") };
        let mut sum = Self::splat(simd, *highest).mul_add(self, Self::splat(simd, *next));
        // If the compiler can unroll this loop, it finishes one vector before it starts the next.
        for &coefficient in std::hint::black_box(lower).iter().rev() {
            sum = sum.mul_add(self, Self::splat(simd, coefficient));
        }
        sum
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        each!(self, |k| self.0[k].abs())
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        each!(self, |k| self.0[k].sqrt())
    }

    /// `then` where `self < other`, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
        each!(self, |k| self.0[k].simd_lt(other.0[k]).select(then.0[k], otherwise.0[k]))
    }

    /// `then` where the sign bit is set, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn if_signed(self, then: Self, otherwise: Self) -> Self {
        each!(self, |k| self.0[k].is_sign_negative().select(then.0[k], otherwise.0[k]))
    }

    /// Whether `self < other` in every lane.
    #[inline(always)]
    pub fn all_less(self, other: Self) -> bool {
        let mut less = self.0[0].simd_lt(other.0[0]);
        for k in 1..N {
            less &= self.0[k].simd_lt(other.0[k]);
        }
        less.all_true()
    }

    /// Whether no lane has its sign bit set.
    #[inline(always)]
    pub fn none_signed(self) -> bool {
        let mut bits = self.0[0].to_bits();
        for k in 1..N {
            bits |= self.0[k].to_bits();
        }
        Vector::<S, T>::from_bits(bits).is_sign_negative().all_false()
    }

    on_bits!(bits_add +, bits_sub -, and &, or |, xor ^; shift_left <<, shift_right >>);
}

/// The emulation is long, so there is one copy of it.
#[inline(never)]
fn emulated_mul_add<S: Set, T: Float>(
    a: Vector<S, T>,
    b: Vector<S, T>,
    c: Vector<S, T>,
) -> Vector<S, T> {
    a.mul_add_precise(b, c)
}
