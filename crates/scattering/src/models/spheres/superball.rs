use crate::models::prelude::*;

model! {
    /// A cube with rounded edges: `|x|²ᵖ + |y|²ᵖ + |z|²ᵖ ≤ (a/2)²ᵖ`.
    ///
    /// `F = Δρ ∫ exp(i q·r) d³r` over that solid, which is an octahedron at `p = 1/2`, a sphere at
    /// `p = 1`, and tends to a cube as `p` grows. The first effective radius is the radius of
    /// gyration about an axis, `√⟨x² + y²⟩`, which is `√(2/3)` of Guinier's.
    ///
    /// Dresen and others, *J. Phys. Chem. C* (2021), doi:10.1021/acs.jpcc.1c06082.
    Superball(
        "superball",
        angles = [0.0, 0.0, 0.0],
        radii = ["radius of gyration", "equivalent volume sphere", "half length_a"],
    ) {
        /// Of the superball
        sld: Real = sld(4.0),
        /// Of the solvent
        sld_solvent: Real = sld(1.0),
        /// The distance between opposite faces, a
        length_a: Real = size(50.0),
        /// The exponent p
        exponent_p: Real = positive(2.5).dispersed(),
    }
}

impl Superball {
    fn power(&self) -> Real {
        2.0 * self.exponent_p
    }

    /// `ln Γ(1 + k/n)`, where `n` is the power.
    fn ln_factorial(&self, k: f64) -> Real {
        ln_gamma(1.0 + k / self.power())
    }

    /// Where the curve `xⁿ + yⁿ = 1` meets the diagonal.
    fn corner(&self) -> Real {
        pow(0.5.into(), self.power().recip())
    }

    /// `∫ f(x, y, −dy/dx) dx` along that curve, from the axis to the diagonal, where `f` changes
    /// its phase by at most `wavenumber` over unit distance.
    fn along_arc(&self, wavenumber: Real, f: impl FnOnce(Real, Real, Real) -> Real) -> Real {
        let (n, corner) = (self.power(), self.corner());
        // x = corner tᵏ makes xⁿ smooth enough at the axis.
        let k = (4.0 / n).detached().floor() + 1.0;
        let speed = k * hypot(corner, corner.max(0.5));
        // A large power bends the curve within 1/n of the diagonal.
        let bend = (8.0 * n.sqrt()).min(n).min(400.0);
        integrate((speed * wavenumber).max(bend).max(2.0 * k), 7.0, |t| {
            let ln_t = t.ln();
            let (x, x_power) = (corner * (k * ln_t).exp(), 0.5 * (k * n * ln_t).exp());
            let y = ((1.0 - x_power).ln() * n.recip()).exp();
            k * x / t * f(x, y, y * x_power / (x * (1.0 - x_power)))
        })
    }

    /// The amplitude of a quarter of `|x|ⁿ + |y|ⁿ ≤ 1`, at the wave vector `(a, b)`: two strips
    /// that run to the arcs, less the square where they cross.
    fn section(&self, a: Real, b: Real, wavenumber: Real) -> Real {
        let strips = self.along_arc(wavenumber, |x, y, _| {
            y * ((a * x).cos() * sinc(b * y) + (b * x).cos() * sinc(a * y))
        });
        let corner = self.corner();
        strips - corner.squared() * sinc(a * corner) * sinc(b * corner)
    }
}

impl Physics for Superball {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Wedge(PI / 4.0)
    }

    // Each point of the arc gives two sections across c: a wide one at height x, and a narrow one
    // at height y.
    fn amplitude(&self, q: Q) -> Option<Real> {
        let half = 0.5 * self.length_a;
        let slice = |height: Real, width: Real| {
            let [a, b, across] = [q.a, q.b, q.across].map(|q| q * half * width);
            (q.c * half * height).cos() * width.squared() * self.section(a, b, across)
        };
        let octant = self.along_arc(q.norm * half, |x, y, slope| slice(x, y) + slope * slice(y, x));
        Some((self.sld - self.sld_solvent) * self.length_a.powi(3) * octant)
    }

    fn volume(&self) -> Real {
        self.length_a.powi(3) * (3.0 * self.ln_factorial(1.0) - self.ln_factorial(3.0)).exp()
    }

    fn extent(&self) -> Extent {
        // The diagonal in this many dimensions, unless the axes are longer.
        let across = |dimensions: f64| {
            self.length_a * pow(dimensions.into(), 0.5 - self.power().recip()).max(1.0)
        };
        Extent { azimuthal: across(2.0), ..Extent::ball(across(3.0)) }
    }

    fn radii(&self) -> Vec<Real> {
        let half = 0.5 * self.length_a;
        let of_cube =
            2.0 * self.ln_factorial(3.0) - self.ln_factorial(1.0) - self.ln_factorial(5.0);
        vec![half * (2.0 / 3.0 * of_cube.exp()).sqrt(), ball_radius(self.volume()), half]
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![Condition::above(self.exponent_p, 0.0, "exponent_p > 0")]
    }
}
