//! Costs written as closures, and other helpers.

use hessia_infer::{
    Cost, Evaluation, FitOptions, FitResult, Invalid, Jet, Margin, Order, Parameter, Summary, Wall,
    fit,
};
use hessia_kernel::Result;

use crate::dual::Dual;

pub const INF: f64 = f64::INFINITY;
pub const ONE_SIGMA: f64 = 0.682_689_492_137_085_9;

type Term<const N: usize> = Box<dyn Fn([Dual<N>; N], f64) -> Dual<N> + Send + Sync>;

/// The sum of a term, or of half its square, over `data`.
pub struct Toy<const N: usize> {
    parameters: Vec<Parameter>,
    data: Vec<f64>,
    term: Term<N>,
    /// Each a margin, the places where it applies, and whether it is closed.
    walls: Vec<(Term<N>, Vec<f64>, bool)>,
    pub weights: Option<Vec<f64>>,
    pub summary: Summary,
}

impl<const N: usize> Toy<N> {
    pub fn events(
        parameters: [Parameter; N],
        data: Vec<f64>,
        term: impl Fn([Dual<N>; N], f64) -> Dual<N> + Send + Sync + 'static,
    ) -> Self {
        let summary = Summary { rows: data.len(), ..Summary::default() };
        Self {
            parameters: parameters.into(),
            data,
            term: Box::new(term),
            walls: Vec::new(),
            weights: None,
            summary,
        }
    }

    pub fn new(
        parameters: [Parameter; N],
        cost: impl Fn([Dual<N>; N]) -> Dual<N> + Send + Sync + 'static,
    ) -> Self {
        Self::events(parameters, vec![0.0], move |p, _| cost(p))
    }

    /// Makes the terms residuals without errors.
    pub fn squares(mut self) -> Self {
        self.summary.residuals = Some(self.data.len());
        self.summary.unknown_variance = true;
        self
    }

    pub fn wall(
        mut self,
        places: &[f64],
        closed: bool,
        margin: impl Fn([Dual<N>; N], f64) -> Dual<N> + Send + Sync + 'static,
    ) -> Self {
        self.walls.push((Box::new(margin), places.to_vec(), closed));
        self
    }

    pub fn fit(&self) -> FitResult {
        fit(self, &FitOptions::default()).unwrap()
    }

    pub fn valid_fit(&self) -> FitResult {
        let result = self.fit();
        assert!(result.valid, "{result}");
        result
    }

    fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }
}

impl<const N: usize> Cost for Toy<N> {
    fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    fn evaluate(&self, values: &[f64], _order: Order, thinning: usize) -> Result<Evaluation> {
        let variables = Dual::variables(values);
        let mut walls = Vec::new();
        for (key, &(ref margin, ref places, closed)) in self.walls.iter().enumerate() {
            let margins = places.iter().map(|&place| (margin(variables, place).value, place));
            let (worst, place) = margins.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            if worst < 0.0 || (worst == 0.0 && !closed) {
                let description = "the margin is zero".into();
                walls.push(Wall { key: vec![key], place: vec![place], closed, description });
            }
        }
        if !walls.is_empty() {
            return Ok(Evaluation::Invalid(Invalid {
                reason: "the margin is negative".into(),
                walls,
            }));
        }
        let (mut total, mut size) = (Dual::from(0.0), 0.0);
        for (row, &x) in self.data.iter().enumerate().step_by(thinning) {
            let mut term = (self.term)(variables, x);
            if self.summary.residuals.is_some() {
                term = Dual { bend: [[0.0; N]; N], ..term }.squared() * 0.5;
            }
            let weight = self.weight(row) * thinning as f64;
            size += (term.value * weight).abs();
            total = total + term * weight;
        }
        let (gradient, matrix) = (total.slope.to_vec(), total.bend.concat());
        Ok(if total.value.is_finite() {
            Evaluation::Valid(Jet {
                value: total.value,
                rounding: size * f64::EPSILON,
                gradient,
                matrix,
            })
        } else {
            Evaluation::Invalid(Invalid { reason: "the cost is not finite".into(), walls })
        })
    }

    fn margin(&self, values: &[f64], wall: &Wall) -> Result<Margin> {
        assert_eq!(wall.key.len(), 1);
        let margin = self.walls[wall.key[0]].0(Dual::variables(values), wall.place[0]);
        Ok(Margin { value: margin.value, gradient: margin.slope.to_vec() })
    }

    fn summary(&self) -> Summary {
        self.summary.clone()
    }

    fn gradient_variance(&self, values: &[f64]) -> Result<Option<Vec<f64>>> {
        Ok(self.weights.as_ref().map(|weights| {
            let mut total = vec![0.0; N * N];
            for (&x, &weight) in self.data.iter().zip(weights) {
                let slope = ((self.term)(Dual::variables(values), x) * weight).slope;
                (0..N * N).for_each(|k| total[k] += slope[k / N] * slope[k % N]);
            }
            total
        }))
    }
}

pub fn free(name: &str, value: f64) -> Parameter {
    Parameter::free(name, value).unwrap()
}

pub fn bounded(name: &str, value: f64, low: f64, high: f64) -> Parameter {
    Parameter::bounded(name, value, low, high).unwrap()
}

#[track_caller]
pub fn close(found: f64, wanted: f64, tolerance: f64) {
    assert!((found - wanted).abs() <= tolerance, "{found} is not within {tolerance} of {wanted}");
}

pub fn grid(low: f64, high: f64, count: usize) -> Vec<f64> {
    (0..count).map(|k| low + (high - low) * k as f64 / (count - 1) as f64).collect()
}

/// A seeded linear congruential generator.
pub struct Random(pub u64);

impl Random {
    pub fn uniform(&mut self) -> f64 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((self.0 >> 11) as f64 + 0.5) / (1u64 << 53) as f64
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }
}
