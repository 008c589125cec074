//! Traced complex numbers.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::Real;

/// A pair of traced numbers, with complex arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Complex {
    /// The real part.
    pub re: Real,
    /// The imaginary part.
    pub im: Real,
}

impl<T: Into<Real>> From<T> for Complex {
    fn from(re: T) -> Self {
        Self::new(re, 0.0)
    }
}

impl Complex {
    /// `re + i im`.
    pub fn new(re: impl Into<Real>, im: impl Into<Real>) -> Self {
        Self { re: re.into(), im: im.into() }
    }

    /// The complex conjugate.
    pub fn conj(self) -> Self {
        Self::new(self.re, -self.im)
    }

    /// `i` times it.
    pub fn times_i(self) -> Self {
        Self::new(-self.im, self.re)
    }

    /// The squared modulus.
    pub fn norm_squared(self) -> Real {
        self.re.squared() + self.im.squared()
    }

    /// `1 / self`, for a modulus whose square is representable.
    pub fn recip(self) -> Self {
        self.conj() * self.norm_squared().recip()
    }

    /// The exponential.
    pub fn exp(self) -> Self {
        Self::new(self.im.cos(), self.im.sin()) * self.re.exp()
    }
}

impl<T: Into<Complex>> Add<T> for Complex {
    type Output = Self;
    fn add(self, other: T) -> Self {
        let other = other.into();
        Self::new(self.re + other.re, self.im + other.im)
    }
}

impl<T: Into<Complex>> Sub<T> for Complex {
    type Output = Self;
    fn sub(self, other: T) -> Self {
        let other = other.into();
        Self::new(self.re - other.re, self.im - other.im)
    }
}

impl<T: Into<Complex>> Mul<T> for Complex {
    type Output = Self;
    fn mul(self, other: T) -> Self {
        let Self { re, im } = other.into();
        Self::new(self.re * re - self.im * im, self.re * im + self.im * re)
    }
}

impl<T: Into<Complex>> Div<T> for Complex {
    type Output = Self;
    fn div(self, other: T) -> Self {
        self.mul(other.into().recip())
    }
}

impl Neg for Complex {
    type Output = Self;
    fn neg(self) -> Self {
        Self::new(-self.re, -self.im)
    }
}
