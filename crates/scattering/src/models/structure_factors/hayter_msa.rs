use super::baxter::{
    core_factor, damped_means, forward_factor, hard_contact, liquid_extent, odd_factor,
};
use crate::models::prelude::*;

model! {
    /// Charged spheres in an electrolyte, in the rescaled mean spherical approximation.
    ///
    /// Beyond contact, `U/kT = Z² l_B exp[−κ(r − 2R)] / [(1 + κR)² r]`, where `l_B` is the Bjerrum
    /// length. The salt and the spheres' own monovalent counterions both screen:
    /// `κ² = 4π l_B (Z n_spheres + 2 n_salt)`. Where the approximation would make `g(r)` negative
    /// at contact, the core grows, at the same number density and potential, until it is zero.
    /// That solution is unique and always exists. Without charge it is `hardsphere`.
    ///
    /// Hayter and Penfold, *Mol. Phys.* 42, 109 (1981). Hansen and Hayter, *Mol. Phys.* 46, 651
    /// (1982). It is solved through the screening parameter of Ginoza, *Mol. Phys.* 71, 145 (1990).
    HayterMsa("hayter_msa") {
        /// The radius of the charged sphere
        radius_effective: Real = length(20.75),
        /// The fraction of the volume that the spheres fill
        volfraction: Real = number(0.0192).within(0.0, 0.74),
        /// The magnitude of a sphere's charge
        charge: Real = number(19.0).within(1e-6, 200.0).unit("e"),
        /// Of the solution
        temperature: Real = number(318.16).within(0.0, 450.0).unit("K"),
        /// The concentration of added 1:1 salt
        concentration_salt: Real = positive(0.0).unit("mol/L"),
        /// The solvent's relative permittivity
        dielectconst: Real = number(71.08),
    }
}

/// `e²/(4πε₀k)` in Å K, from CODATA 2022.
const BJERRUM: f64 = 167_100.946_8;

/// The number in 1 Å³ at 1 mol/L.
const MOLAR: f64 = 6.022_140_76e-4;

impl HayterMsa {
    fn fluid(&self) -> Fluid {
        let radius = self.radius_effective;
        let bjerrum = BJERRUM / (self.dielectconst * self.temperature);
        let counterions = self.charge * self.volfraction / ball_volume(radius);
        let ions = counterions + 2.0 * MOLAR * self.concentration_salt;
        // The floor keeps S(0) and the derivatives finite where there are no ions at all.
        let z = (16.0 * PI * bjerrum * ions * radius.squared() + 1e-30).sqrt();
        let repulsion = bjerrum / (2.0 * radius) * (self.charge / (1.0 + 0.5 * z)).squared();
        Fluid { radius, eta: self.volfraction, z, repulsion }.rescaled()
    }
}

impl Physics for HayterMsa {
    fn intensity(&self, q: Q) -> Real {
        self.fluid().structure(q.norm)
    }

    fn extent(&self) -> Extent {
        liquid_extent(self.fluid().radius)
    }

    fn conditions(&self) -> Vec<Condition> {
        vec![
            Condition::above(self.radius_effective, 0.0, "radius_effective > 0"),
            Condition::above(1.0, self.volfraction, "volfraction < 1"),
            Condition::above(self.temperature, 0.0, "temperature > 0"),
            Condition::above(self.dielectconst, 0.0, "dielectconst > 0"),
        ]
    }
}

/// Hard spheres that repel as `U/kT = repulsion · exp[−z(r − 1)]/r`, with `r` in diameters.
///
/// One number `Γ ≥ 0` fixes the solution. With `w = 2Γ(Γ + z)`, Baxter's factor has the Laplace
/// transform `[(s + z + 2Γ) Φ₀(s) + w Φ₁(s)] / (s + z)`, where `Φ₀` is that of hard spheres and
/// `Φ₁` that of [`odd_factor`]. The closure is `w (Φ₀(z) + Γ Φ₁(z))² = 12η repulsion`, and `g` at
/// contact is lower than for hard spheres by `w/12η`.
#[derive(Clone, Copy)]
struct Fluid {
    radius: Real,
    eta: Real,
    z: Real,
    repulsion: Real,
}

impl Fluid {
    fn detached(self) -> Self {
        let [radius, eta, z, repulsion] =
            [self.radius, self.eta, self.z, self.repulsion].map(Real::detached);
        Self { radius, eta, z, repulsion }
    }

    /// `Φ₀(z)` and `Φ₁(z)`.
    fn transforms(self) -> [Real; 2] {
        let Self { eta, z, .. } = self;
        let [level, bulge] = damped_means(z);
        let crowding = eta / (1.0 - eta);
        let even = eta * forward_factor(eta, 0.0.into()) * bulge + 3.0 * crowding * level;
        [1.0 + even + 0.5 * z * crowding * bulge, level + crowding * bulge]
    }

    /// The `Γ` that lowers `g` at contact by `drop`.
    fn gamma_for(self, drop: Real) -> Real {
        let w = 12.0 * self.eta * drop;
        w / (self.z + (self.z.squared() + 2.0 * w).sqrt())
    }

    /// The same fluid with a larger core, and the logarithm of the factor by which its repulsion
    /// falls. `η/(1 − η)` grows by `exp(3t)`, so that no `t` overfills space.
    fn grown(self, t: Real) -> (Self, Real) {
        let ln_scale = t - ln_1p(self.eta * exp_m1(3.0 * t)) / 3.0;
        let scale = ln_scale.exp();
        let fall = ln_scale + self.z * exp_m1(ln_scale);
        let (radius, eta, z) = (self.radius * scale, self.eta * scale.powi(3), self.z * scale);
        (Self { radius, eta, z, repulsion: self.repulsion * (-fall).exp() }, fall)
    }

    /// After growth by `t`, the logarithm of the repulsion over that which makes `g` zero at
    /// contact. It falls steadily with `t`.
    fn excess(self, t: Real) -> Real {
        let (fluid, fall) = self.grown(t);
        let [phi0, phi1] = fluid.transforms();
        let contact = hard_contact(fluid.eta);
        let bearable = contact * (phi0 + fluid.gamma_for(contact) * phi1).squared();
        (self.repulsion / bearable).ln() - fall
    }

    /// With the least core for which `g` is not negative at contact.
    fn rescaled(self) -> Self {
        // Seven suffice for η from 1e-14, z from 1e-7 to 1e4, and repulsions up to 1e8.
        const ROUNDS: u32 = 10;
        const STEP: f64 = 1e-7;
        let fixed = self.detached();
        // Growth stops before U falls to kT, by distance or by screening, or else by crowding:
        // the repulsion that the cores bear rises as the sixth power of η/(1 − η).
        let depth = fixed.repulsion.max(1.0).ln();
        let crowded = (depth / 6.0 - (fixed.eta / (1.0 - fixed.eta)).ln()) / 3.0;
        let start = depth.min(ln_1p(depth / fixed.z)).min(crowded).max(0.0);
        let [root, slope, _] = fold(ROUNDS, [start, 1.0.into(), 1.0.into()], |_, state| {
            let [t, _, moved] = state;
            let excess = fixed.excess(t);
            let slope = (fixed.excess(t + STEP) - excess) / STEP;
            let next = (t - excess / slope).max(0.0);
            let next = [next, slope, (next - t).abs()];
            std::array::from_fn(|k| branch(moved.gt(1e-9), next[k], state[k]))
        });
        let newton = |t: Real| t - self.excess(t) / slope;
        self.grown(branch(root.gt(0.0), newton(newton(root)), 0.0.into())).0
    }

    /// The root of the closure.
    fn gamma(self) -> Real {
        const ROUNDS: u32 = 6;
        let newton = |fluid: Self, gamma: Real| {
            let [phi0, phi1] = fluid.transforms();
            let (product, factor) = (gamma * (gamma + fluid.z), phi0 + gamma * phi1);
            let slope = factor * ((2.0 * gamma + fluid.z) * factor + 2.0 * product * phi1);
            gamma - (product * factor.squared() - 6.0 * fluid.eta * fluid.repulsion) / slope
        };
        // The quartic rises and is convex, so Newton's method descends to its root from a bound.
        let fixed = self.detached();
        let drop = fixed.repulsion / fixed.transforms()[0].squared();
        let bound = fixed.gamma_for(drop.min(hard_contact(fixed.eta)));
        let [root] = fold(ROUNDS, [bound], |_, [gamma]| [newton(fixed, gamma)]);
        newton(self, newton(self, root))
    }

    /// `S(q)`, with the squared modulus expanded so that the charge adds a term of its own.
    fn structure(self, q: Real) -> Real {
        let (x, gamma) = (q * self.radius, self.gamma());
        let [phi0, phi1] = self.transforms();
        let w = 12.0 * self.eta * self.repulsion / (phi0 + gamma * phi1).squared();
        let (core, odd) = (core_factor(x, self.eta, 0.0.into()), odd_factor(x, self.eta));
        let hard = core.norm_squared();
        let cross = (self.z + 2.0 * gamma) * core.re + 2.0 * x * core.im;
        let charged = w * (2.0 * hard + odd * (2.0 * cross + w * odd));
        let screen = 4.0 * x.squared() + self.z.squared();
        screen / (hard * screen + charged)
    }
}
