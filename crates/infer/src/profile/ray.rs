//! Refits a cost with some parameters held along a line from its minimum.

use hessia_kernel::{Error, Result};

use crate::linalg::{Cholesky, add_scaled, dot, inverse, sandwich, submatrix, times};
use crate::minimise::{Ending, Goal, Point, Problem, Tangent, descend, enter};
use crate::names::{check_limits, position, values_with};
use crate::{Cost, FitResult};

/// The problem that gave `result`, its values, and the place in those of each of `result.names`.
pub fn problem_of<'a>(
    cost: &'a dyn Cost,
    result: &FitResult,
) -> Result<(Problem<'a>, Vec<f64>, Vec<usize>)> {
    let values = values_with(cost.parameters(), &result.all_values())?;
    let places = result.names.iter().map(|name| position(cost.parameters(), name));
    let places = places.collect::<Result<Vec<_>>>()?;
    let mut free = places.clone();
    free.sort_unstable();
    let order = places.iter().map(|place| free.partition_point(|other| other < place)).collect();
    let x = free.iter().map(|&i| values[i]).collect();
    Ok((Problem::new(cost, values, free), x, order))
}

/// What all the rays from one result share.
pub struct Minimum<'a> {
    problem: Problem<'a>,
    order: Vec<usize>,
    point: Point,
    /// The inverse curvature: zero for the parameters at limits.
    covariance: Vec<f64>,
    /// With weights: the variance of the gradient, and the sandwich covariance.
    weighted: Option<(Vec<f64>, Vec<f64>)>,
    /// The residual variance where that sets the scale, and otherwise one.
    variance: f64,
}

impl<'a> Minimum<'a> {
    pub fn new(cost: &'a dyn Cost, result: &FitResult) -> Result<Self> {
        if !result.valid {
            return Err(Error::Model(format!("a profile needs a valid fit. {}", result.message)));
        }
        let (mut problem, x, order) = problem_of(cost, result)?;
        let is_same = |point: &Point| {
            (point.value - result.nll).abs() <= 1e-9 * result.nll.abs() + 100.0 * point.noise
        };
        let Some(point) = problem.evaluate(x)?.ok().filter(is_same) else {
            return Err(Error::Model(
                "this result does not come from this cost. Fit the cost first.".into(),
            ));
        };
        let n = point.x.len();
        let residual =
            problem.residual_variance(point.value).filter(|_| problem.summary.unknown_variance);
        let variance = residual.unwrap_or(1.0);
        // On a wall the curvature need not be positive. Rays then start from cruder guesses.
        let covariance = Tangent::new(&mut problem, &point, 1.0)?.inverse(&point.matrix);
        let covariance = covariance.unwrap_or_else(|| vec![0.0; n * n]);
        let weighted = problem.gradient_variance(&point.x)?.map(|spread| {
            let weighted = sandwich(&covariance, &spread, n);
            (spread, weighted)
        });
        Ok(Self { problem, order, point, covariance, weighted, variance })
    }

    pub fn check_points(&self, index: usize, points: &[f64]) -> Result<()> {
        let parameter = &self.problem.cost.parameters()[self.problem.free[self.order[index]]];
        points.iter().try_for_each(|&point| check_limits(parameter, point))
    }

    /// `directionᵀ block⁻¹ direction`, with the block of `covariance` that belongs to `held`.
    fn stiffness(&self, covariance: &[f64], held: &[usize], direction: &[f64]) -> Option<f64> {
        let block = submatrix(covariance, self.point.x.len(), held);
        Some(dot(direction, &times(&inverse(&block, held.len())?, direction)))
    }

    /// The factor by which weights widen the variance along a ray.
    fn widening(&self, held: &[usize], direction: &[f64]) -> Result<f64> {
        let Some((spread, weighted)) = &self.weighted else { return Ok(1.0) };
        let ratio = |plain: &[f64], weighted: &[f64]| {
            Some(
                self.stiffness(plain, held, direction)?
                    / self.stiffness(weighted, held, direction)?,
            )
        };
        let n = self.point.x.len();
        let beyond_limits = || {
            let plain = inverse(&self.point.matrix, n)?;
            ratio(&plain, &sandwich(&plain, spread, n))
        };
        ratio(&self.covariance, weighted).or_else(beyond_limits).ok_or_else(|| {
            Error::Model(format!(
                "the profile of \"{}\" cannot be rescaled for the weights, since the cost has no \
                 positive curvature across the boundary that the fit ended on.",
                self.problem.name(held[0])
            ))
        })
    }
}

/// The outcome of a refit at one distance along a ray.
pub enum Visit {
    /// The profile's rise above the minimum, and its derivative with respect to the distance.
    Reached {
        rise: f64,
        slope: f64,
    },
    /// Walls leave no room for the other parameters.
    Forbidden,
    /// The cost is invalid, and knows of no wall.
    Undefined(Error),
    Failed(Error),
}

pub struct Ray<'m, 'c> {
    minimum: &'m mut Minimum<'c>,
    held: Vec<usize>,
    direction: Vec<f64>,
    limits: Vec<(f64, f64)>,
    /// The distance to the first limit.
    pub length: f64,
    /// The change in `2 · cost` that one standard error makes.
    variance: f64,
    /// The refits so far, by distance, with the minimum first.
    visited: Vec<(f64, Point)>,
}

impl<'m, 'c> Ray<'m, 'c> {
    /// `along` gives each held parameter's place in the result, and its change for unit distance.
    pub fn new(minimum: &'m mut Minimum<'c>, along: &[(usize, f64)]) -> Result<Self> {
        let (held, direction): (Vec<_>, Vec<_>) =
            along.iter().map(|&(i, d)| (minimum.order[i], d)).unzip();
        let limits: Vec<_> = held.iter().map(|&i| minimum.problem.limits[i]).collect();
        let mut length = f64::INFINITY;
        for ((&i, &d), &(low, high)) in held.iter().zip(&direction).zip(&limits) {
            if d != 0.0 {
                length = length.min((if d < 0.0 { low } else { high } - minimum.point.x[i]) / d);
            }
        }
        let variance = minimum.variance * minimum.widening(&held, &direction)?;
        if variance == 0.0 {
            // An exact fit without sigma leaves no room at all.
            length = 0.0;
        }
        let visited = vec![(0.0, minimum.point.clone())];
        Ok(Self { minimum, held, direction, limits, length, variance, visited })
    }

    /// The values of the held parameters at `distance`.
    pub fn place(&self, distance: f64) -> Vec<f64> {
        let value = |((&i, &d), &(low, high)): ((&usize, &f64), &(f64, f64))| {
            let (origin, limit) = (self.minimum.point.x[i], if d < 0.0 { low } else { high });
            if d != 0.0 && distance >= (limit - origin) / d {
                limit
            } else {
                (origin + d * distance).clamp(low, high)
            }
        };
        self.held.iter().zip(&self.direction).zip(&self.limits).map(value).collect()
    }

    /// The distance at which the quadratic model has risen by `sigmas` standard errors.
    pub fn guess(&self, sigmas: f64) -> f64 {
        let Minimum { point, covariance, problem, .. } = &*self.minimum;
        let own = submatrix(&point.matrix, point.x.len(), &self.held);
        let curvature = self.minimum.stiffness(covariance, &self.held, &self.direction);
        let curvature = curvature
            .unwrap_or_else(|| dot(&self.direction, &times(&own, &self.direction)).max(0.0));
        let (slope, twice) = (self.along(&point.gradient).abs(), sigmas * sigmas * self.variance);
        let distance = twice / (slope + (slope * slope + curvature * twice).sqrt());
        if distance.is_finite() { distance } else { problem.typical_size(&point.x, self.held[0]) }
    }

    /// Whether the cost has shown walls, which make slopes less exact.
    pub fn has_walls(&self) -> bool {
        !self.minimum.problem.walls.is_empty()
    }

    /// Like [`Self::visit`], but takes shorter strides if a long one goes wrong.
    pub fn approach(&mut self, distance: f64) -> Result<Visit> {
        let mut visit = self.visit(distance)?;
        for _ in 0..4 {
            if matches!(visit, Visit::Reached { .. }) {
                break;
            }
            let halfway = 0.5 * (self.nearest(distance).0 + distance);
            if !matches!(self.visit(halfway)?, Visit::Reached { .. }) {
                break;
            }
            visit = self.visit(distance)?;
        }
        Ok(visit)
    }

    /// Refits with the held parameters at `distance`.
    pub fn visit(&mut self, distance: f64) -> Result<Visit> {
        let place = self.place(distance);
        for (&i, &value) in self.held.iter().zip(&place) {
            self.minimum.problem.limits[i] = (value, value);
        }
        let visit = self.refit(distance, &place);
        for (&i, &limits) in self.held.iter().zip(&self.limits) {
            self.minimum.problem.limits[i] = limits;
        }
        visit
    }

    fn refit(&mut self, distance: f64, place: &[f64]) -> Result<Visit> {
        let (predicted, unmoved) = self.starts(distance, place);
        let sizes = self.sizes();
        let problem = &mut self.minimum.problem;
        let mut start = enter(problem, predicted.clone(), Some(&sizes))?;
        if start.is_err() && predicted != unmoved {
            start = enter(problem, unmoved, Some(&sizes))?;
        }
        let start = match start {
            Ok(point) => point,
            Err(invalid) if invalid.walls.is_empty() => {
                return Ok(Visit::Undefined(
                    self.error(place, &format!("cannot go on: {}", invalid.reason)),
                ));
            }
            Err(_) => return Ok(Visit::Forbidden),
        };
        // Least squares measures distances in residual variances, whatever its true scale.
        let own = problem
            .residual_variance(start.value)
            .map_or(1.0, |own| (self.variance / own).min(1.0));
        let (enough, steps) = (1e-5 * own, 1000 + 10 * start.x.len());
        let goal = Goal {
            enough,
            wanted: enough,
            variance: self.variance,
            steps,
            verify: false,
            report: false,
        };
        let found = descend(problem, start, goal)?;
        if !matches!(found.ending, Ending::Converged | Ending::Level) {
            return Ok(Visit::Failed(
                self.error(place, "cannot go on: the other parameters do not converge"),
            ));
        }

        let point = found.point;
        let change: Vec<f64> = found.next.iter().zip(&point.x).map(|(next, x)| next - x).collect();
        let mut slopes = times(&point.matrix, &change);
        add_scaled(&mut slopes, 1.0, &point.gradient);
        for (k, force) in found.forces {
            let wall = problem.walls[k].clone();
            add_scaled(&mut slopes, -force, &problem.margin(&point.x, &wall)?.gradient);
        }
        let rise = point.value - self.minimum.point.value;
        if rise < -1e-3 * self.variance - 10.0 * point.noise {
            let fall = -rise / self.variance;
            return Err(self.error(
                place,
                &format!("is {fall:.3} below the fit's minimum. Fit again, starting there"),
            ));
        }
        let left = if found.ending == Ending::Converged { found.edm } else { 0.0 };
        let (rise, slope) =
            ((rise - left).max(0.0) / self.variance, self.along(&slopes) / self.variance);
        self.visited.push((distance, point));
        Ok(Visit::Reached { rise, slope })
    }

    /// The nearest refit on the way to `distance`. One beyond it may lie in another valley.
    fn nearest(&self, distance: f64) -> &(f64, Point) {
        let is_usable = |visit: &&(f64, Point)| visit.0 <= 1.2 * distance;
        let gap = |visit: &(f64, Point)| (visit.0 - distance).abs();
        let usable = self.visited.iter().filter(is_usable);
        usable.min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(&self.visited[0])
    }

    /// The nearest refit moved to `place`: with the linear response of the rest, and without.
    fn starts(&self, distance: f64, place: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (problem, point) = (&self.minimum.problem, &self.nearest(distance).1);
        let n = point.x.len();
        let mut unmoved = point.x.clone();
        self.held.iter().zip(place).for_each(|(&i, &value)| unmoved[i] = value);
        let change: Vec<f64> = unmoved.iter().zip(&point.x).map(|(new, old)| new - old).collect();
        let rest: Vec<usize> = (0..n).filter(|&i| !problem.is_at_limit(&point.x, i)).collect();
        let mut predicted = unmoved.clone();
        if let Some(factor) = Cholesky::new(&submatrix(&point.matrix, n, &rest), rest.len(), 0.0) {
            let mut response: Vec<f64> =
                rest.iter().map(|&i| dot(&point.matrix[i * n..], &change)).collect();
            factor.solve(&mut response);
            for (&i, response) in rest.iter().zip(response) {
                let (low, high) = problem.limits[i];
                // Not quite to a limit, where the cost often loses its shape.
                predicted[i] -= response.clamp(0.9 * (point.x[i] - high), 0.9 * (point.x[i] - low));
            }
        }
        (predicted, unmoved)
    }

    fn sizes(&self) -> Vec<f64> {
        let Minimum { problem, point, covariance, .. } = &*self.minimum;
        let size = |i: usize| {
            let error = (self.variance * covariance[i * (point.x.len() + 1)]).sqrt();
            if error > 0.0 { error } else { problem.typical_size(&point.x, i) }
        };
        (0..point.x.len()).map(size).collect()
    }

    fn along(&self, gradient: &[f64]) -> f64 {
        self.held.iter().zip(&self.direction).map(|(&i, d)| gradient[i] * d).sum()
    }

    pub fn error(&self, place: &[f64], predicate: &str) -> Error {
        let setting =
            |(&i, value): (&usize, &f64)| format!("{} = {value}", self.minimum.problem.name(i));
        let settings: Vec<String> = self.held.iter().zip(place).map(setting).collect();
        Error::Model(format!("the profile at {} {predicate}.", settings.join(", ")))
    }
}
