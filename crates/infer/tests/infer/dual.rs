//! Numbers that carry their first and second derivatives.

use std::ops::{Add, Div, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug)]
pub struct Dual<const N: usize> {
    pub value: f64,
    pub slope: [f64; N],
    pub bend: [[f64; N]; N],
}

impl<const N: usize> From<f64> for Dual<N> {
    fn from(value: f64) -> Self {
        Self { value, slope: [0.0; N], bend: [[0.0; N]; N] }
    }
}

impl<const N: usize> Dual<N> {
    pub fn variables(values: &[f64]) -> [Self; N] {
        std::array::from_fn(|i| {
            let mut variable = Self::from(values[i]);
            variable.slope[i] = 1.0;
            variable
        })
    }

    /// A function of this number, given its value and two derivatives.
    pub fn chain(self, value: f64, first: f64, second: f64) -> Self {
        let Self { slope, bend, .. } = self;
        let entry = |i: usize, j: usize| first * bend[i][j] + second * slope[i] * slope[j];
        let bend = std::array::from_fn(|i| std::array::from_fn(|j| entry(i, j)));
        Self { value, slope: slope.map(|s| first * s), bend }
    }

    pub fn exp(self) -> Self {
        let value = self.value.exp();
        self.chain(value, value, value)
    }

    pub fn ln(self) -> Self {
        self.chain(self.value.ln(), 1.0 / self.value, -self.value.powi(-2))
    }

    pub fn squared(self) -> Self {
        self * self
    }
}

impl<const N: usize, T: Into<Self>> Add<T> for Dual<N> {
    type Output = Self;
    fn add(mut self, other: T) -> Self {
        let other = other.into();
        self.value += other.value;
        for i in 0..N {
            self.slope[i] += other.slope[i];
            (0..N).for_each(|j| self.bend[i][j] += other.bend[i][j]);
        }
        self
    }
}

impl<const N: usize, T: Into<Self>> Mul<T> for Dual<N> {
    type Output = Self;
    fn mul(self, other: T) -> Self {
        let (a, b) = (self, other.into());
        let mut product = Self::from(a.value * b.value);
        for i in 0..N {
            product.slope[i] = a.slope[i] * b.value + a.value * b.slope[i];
            for j in 0..N {
                let cross = a.slope[i] * b.slope[j] + a.slope[j] * b.slope[i];
                product.bend[i][j] = a.bend[i][j] * b.value + a.value * b.bend[i][j] + cross;
            }
        }
        product
    }
}

impl<const N: usize> Neg for Dual<N> {
    type Output = Self;
    fn neg(self) -> Self {
        self * -1.0
    }
}

impl<const N: usize, T: Into<Self>> Sub<T> for Dual<N> {
    type Output = Self;
    fn sub(self, other: T) -> Self {
        self.add(-other.into())
    }
}

impl<const N: usize, T: Into<Self>> Div<T> for Dual<N> {
    type Output = Self;
    fn div(self, other: T) -> Self {
        let other = other.into();
        let inverse = 1.0 / other.value;
        self * other.chain(inverse, -inverse * inverse, 2.0 * inverse.powi(3))
    }
}
