//! A worm-like chain with excluded volume: method 3 of Pedersen and Schurtenberger,
//! *Macromolecules* 29 (1996) 7602, as corrected by Chen, Butler and Magid, *Langmuir* 22 (2006)
//! 6539. It is a fit to simulations, made of pieces that do not all join smoothly.

use hessia_kernel::Bool;

use crate::models::prelude::*;

/// The Flory exponent.
const NU: f64 = 0.585;

/// A chain of more Kuhn lengths than this is a coil, and others are stiff.
const COIL: f64 = 4.0;

/// Beyond this many, the correction for stiffness falls faster with the length.
const LONG: f64 = 10.0;

/// An infinitely thin chain.
#[derive(Clone, Copy)]
pub(super) struct Worm {
    pub(super) length: Real,
    pub(super) kuhn_length: Real,
}

/// A function of `q`, with its derivative by `ln q`.
#[derive(Clone, Copy)]
struct Sloped {
    value: Real,
    slope: Real,
}

impl Worm {
    /// The intensity of a chain whose section has the mean squared amplitude `section`.
    pub(super) fn intensity(self, q: Real, section: Real) -> Real {
        PER_CM * self.length.squared() * self.scattering(q) * section
    }

    /// The coil's size rather than its length sets the narrowest feature.
    pub(super) fn extent(self, radius: Real) -> Extent {
        Extent::ball(2.0 * (self.gyration_radius() + radius))
    }

    pub(super) fn conditions(self) -> Vec<Condition> {
        vec![
            Condition::above(self.length, 0.0, "length > 0"),
            Condition::above(self.kuhn_length, 0.0, "kuhn_length > 0"),
        ]
    }

    pub(super) fn steps(self) -> Vec<Real> {
        [COIL, LONG].map(|segments| self.length - segments * self.kuhn_length).to_vec()
    }

    fn segments(self) -> Real {
        self.length / self.kuhn_length
    }

    fn is_coil(self) -> Bool {
        self.segments().gt(COIL)
    }

    fn gyration_radius(self) -> Real {
        let n = self.segments();
        let swelling = pow(1.0 + (n / 3.12).squared() + (n / 8.67).powi(3), 0.176 / 3.0);
        // Benoit and Doty's factor, `1 - 3/2n + 3/2n² - 3(1 - exp(-2n))/4n³`.
        let stiffness = self.is_coil().select(1.0, 12.0 * n * exp_remainder(4, 2.0 * n));
        (swelling * stiffness * self.length * self.kuhn_length / 6.0).sqrt()
    }

    /// The scattering function, which is one at `q = 0`. Beyond a joint it is that of a rod, plus
    /// two powers of `q` that keep the value and the slope continuous.
    fn scattering(self, q: Real) -> Real {
        let coil = self.is_coil();
        let joint = coil.select(3.1, (1.9 / self.gyration_radius()).max(3.0)) / self.kuhn_length;
        let (slow, fast) = (coil.select(4.12, 5.36), coil.select(4.42, 5.62));
        let rod = |q: Real| PI / (q * self.length);

        let at_joint = self.below_joint(joint);
        let (excess, slope) = (at_joint.value - rod(joint), at_joint.slope + rod(joint));
        let slow_part = (fast * excess + slope) / (fast - slow);
        let ln_ratio = (joint / q).ln();
        let powers =
            slow_part * (slow * ln_ratio).exp() + (excess - slow_part) * (fast * ln_ratio).exp();
        branch(q.le(joint), self.below_joint(q).value, rod(q) + powers)
    }

    fn below_joint(self, q: Real) -> Sloped {
        let (n, x) = (self.segments(), q * self.gyration_radius());
        let (stiff, coil, local) = (gaussian_coil(x), swollen_coil(x), local_stiffness(x));
        let weight = n.gt(LONG).select(3.06 * pow(n, -0.44), 1.0) / n;
        Sloped {
            value: branch(self.is_coil(), coil.value + weight * local.value, stiff.value),
            slope: branch(self.is_coil(), coil.slope + weight * local.slope, stiff.slope),
        }
    }
}

/// `Σ (-x)ᵏ / (k + order)!`: what is left of `exp(-x)` after `order` terms, over `(-x)^order`.
fn exp_remainder(order: u32, x: Real) -> Real {
    let inverse_factorial = |k: u32| 1.0 / (1..=k).map(f64::from).product::<f64>();
    let series: Vec<f64> = (order..order + 14).map(inverse_factorial).collect();
    let closed = (1..order).fold(exprel(-x), |rest, k| (inverse_factorial(k) - rest) / x);
    x.lt(0.5).select((-x).polynomial(&series), closed)
}

/// A Gaussian coil, at `x = q Rg`.
fn gaussian_coil(x: Real) -> Sloped {
    let value = debye(x.squared());
    Sloped { value, slope: 4.0 * (exprel(-x.squared()) - value) }
}

/// A flexible coil with excluded volume: Gaussian at small `x = q Rg`, and a series in
/// `x^(-1/ν)` at large.
fn swollen_coil(x: Real) -> Sloped {
    const SERIES: [f64; 4] = [0.0, 1.22, 0.4288, -1.651];
    const CENTRE: f64 = 1.523;
    const WIDTH: f64 = 0.1477;
    let weight = |x: Real| (1.0 + (-2.0 / WIDTH * (x - CENTRE)).exp()).recip();
    let blend = |x: Real, y: Real| {
        (1.0 - weight(x)) * debye(x.squared()) + weight(x) * y.polynomial(&SERIES)
    };
    let (y, w, gaussian) = (pow(x, -1.0 / NU), weight(x), gaussian_coil(x));

    // The series diverges toward zero, so it is left out wherever a 5% step finds a rise.
    let falls = blend(1.05 * x, 1.05_f64.powf(-1.0 / NU) * y).lt(blend(x, y));
    let series = falls.select(y.polynomial(&SERIES), 0.0);
    let slopes: [f64; 4] = std::array::from_fn(|k| -(k as f64) / NU * SERIES[k]);
    Sloped {
        value: (1.0 - w) * gaussian.value + w * series,
        slope: (1.0 - w) * gaussian.slope
            + w * falls.select(y.polynomial(&slopes), 0.0)
            + 2.0 / WIDTH * x * w * (1.0 - w) * (series - gaussian.value),
    }
}

/// Sharp and Bloomfield's first correction to a coil for the stiffness of its segments.
fn local_stiffness(x: Real) -> Sloped {
    let u = x.squared();
    let (decay, mean_decay) = ((-u).exp(), exprel(-u));
    Sloped {
        value: (4.0 - 11.0 * decay + 7.0 * mean_decay) / 15.0,
        slope: (22.0 * u * decay + 14.0 * (decay - mean_decay)) / 15.0,
    }
}
