use crate::models::prelude::*;

model! {
    /// A right prism on a regular polygon.
    ///
    /// `F = Δρ L sinc(q∥ L/2) · E/(i q⊥²) Σⱼ pⱼ sinc(tⱼ E/2) exp(i pⱼ h)`, where `E` is the polygon's
    /// edge, `h` its inradius, and `pⱼ` and `tⱼ` are the parts of `q⊥` across and along edge `j`.
    ///
    /// Wuttke, *J. Appl. Cryst.* 54 (2021) 580; Marcone et al., *J. Appl. Cryst.* 58 (2025) 543.
    Prism("prism") {
        /// Of the prism
        sld: Real = sld(126.0),
        /// Of the solvent
        sld_solvent: Real = sld(9.4),
        /// The number of the polygon's edges
        n_sides: Real = whole(5.0, 3.0, 50.0),
        /// The radius of the circle with the polygon's area
        radius_average: Real = size(500.0),
        /// Its full length
        length: Real = size(5000.0),
    }
}

impl Prism {
    fn sides(&self) -> usize {
        self.n_sides.number().expect("a count is a constant") as usize
    }

    fn is_even(&self) -> bool {
        self.sides().is_multiple_of(2)
    }

    /// The edges that stand for all: those of an even polygon come in opposite pairs.
    fn distinct_edges(&self) -> usize {
        if self.is_even() { self.sides() / 2 } else { self.sides() }
    }

    /// The angle at the centre between a corner and the middle of an edge.
    fn half_angle(&self) -> f64 {
        PI / self.sides() as f64
    }

    fn circumradius(&self) -> Real {
        let angle = 2.0 * self.half_angle();
        self.radius_average * (angle / angle.sin()).sqrt()
    }

    fn inradius(&self) -> Real {
        self.circumradius() * self.half_angle().cos()
    }

    /// `2Δρ V sinc(q∥ L/2)` times the mean over edges of `cos θ sinc(t E/2) term(cos θ, p h)`, where
    /// `θ` is the angle from the edge's normal to `q⊥`.
    fn over_edges(&self, q: Q, term: impl Fn(Real, Real) -> Real) -> Real {
        let off_axis = q.across.gt(0.0);
        let (x, y) = (off_axis.select(q.a / q.across, 1.0), off_axis.select(q.b / q.across, 0.0));
        let half_edge = self.circumradius() * self.half_angle().sin();
        let edge = |j: usize| {
            let (sin, cos) = (2.0 * self.half_angle() * j as f64).sin_cos();
            let (normal, along) = (x * cos + y * sin, y * cos - x * sin);
            let phase = normal * (q.across * self.inradius());
            normal * sinc(along * (q.across * half_edge)) * term(normal, phase)
        };
        let count = self.distinct_edges();
        let mean = (0..count).map(edge).sum::<Real>() * (2.0 * PI / count as f64);
        (self.sld - self.sld_solvent)
            * (self.radius_average.squared() * mean)
            * slab(q.c, self.length)
    }
}

impl Physics for Prism {
    fn symmetry(&self) -> Symmetry {
        Symmetry::Wedge(FRAC_PI_2 / self.distinct_edges() as f64)
    }

    fn amplitude(&self, q: Q) -> Option<Real> {
        Some(self.over_edges(q, |normal, phase| normal * sinc(phase)))
    }

    fn imaginary(&self, q: Q) -> Real {
        if self.is_even() {
            return 0.0.into();
        }
        // It vanishes at least as the cube of `reach`, so below the cut only rounding errors are left.
        let reach = q.across * self.inradius();
        let scale = reach.gt(1e-4).select(-reach.recip(), 0.0);
        self.over_edges(q, |_, phase| scale * phase.cos())
    }

    fn volume(&self) -> Real {
        PI * self.radius_average.squared() * self.length
    }

    fn extent(&self) -> Extent {
        let chord = if self.is_even() { 2.0 } else { 2.0 * (0.5 * self.half_angle()).cos() };
        Extent::cylinder(chord * self.circumradius(), self.length)
    }
}
