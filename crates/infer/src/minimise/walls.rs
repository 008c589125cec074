//! Linearises walls, and brings points back from beyond them.

use hessia_kernel::{Result, watch};

use super::model::{Model, destination};
use super::problem::Attempt;
use super::{Point, Problem};
use crate::linalg::{Cholesky, add_scaled, dot, norm};

/// How far inside a closed wall steps aim, in standard errors.
pub const HAIR: f64 = 1e-9;

/// A point this near a wall is on it.
pub const TOUCHING: f64 = 3e-8;

/// A wall as a plane in scaled coordinates.
pub struct Cut {
    /// Of unit length, pointing to the allowed side. Zero if the wall cannot be moved towards.
    pub normal: Vec<f64>,
    /// From the wall to the point; negative beyond it.
    pub distance: f64,
    /// The distance that a step must leave.
    pub keep: f64,
    /// The rounding error of `distance`.
    pub rounding: f64,
    /// The wall's margin at unit distance.
    pub steepness: f64,
}

impl Cut {
    pub fn slack(&self, step: &[f64]) -> f64 {
        self.distance - self.keep + dot(&self.normal, step)
    }
}

/// The problem's walls, linearised at `x`.
pub fn cuts(problem: &mut Problem, x: &[f64], scale: &[f64]) -> Result<Vec<Cut>> {
    let walls = std::mem::take(&mut problem.walls);
    let cut = |wall| {
        let margin = problem.margin(x, wall)?;
        let mut normal: Vec<f64> = margin.gradient.iter().zip(scale).map(|(a, d)| a / d).collect();
        // A held parameter cannot lead back from the wall.
        let held = normal.iter_mut().zip(&problem.limits).filter(|(_, (low, high))| low == high);
        held.for_each(|(part, _)| *part = 0.0);
        let steepness = norm(&normal);
        if !(steepness.is_normal() && margin.value.is_finite()) {
            normal.fill(0.0);
            return Ok(Cut {
                normal,
                distance: f64::INFINITY,
                keep: 0.0,
                rounding: 0.0,
                steepness: 1.0,
            });
        }
        normal.iter_mut().for_each(|part| *part /= steepness);
        let terms: f64 = margin.gradient.iter().zip(x).map(|(a, x)| (a * x).abs()).sum();
        let rounding = 8.0 * f64::EPSILON * terms / steepness;
        Ok(Cut { normal, distance: margin.value / steepness, keep: 0.0, rounding, steepness })
    };
    let cuts = walls.iter().map(cut).collect();
    problem.walls = walls;
    cuts
}

/// Evaluates `x`, after backing out of any walls that it is beyond.
///
/// `sizes` are the changes of the parameters that count as equally large.
pub fn enter(problem: &mut Problem, mut x: Vec<f64>, sizes: Option<&[f64]>) -> Result<Attempt> {
    let first = match problem.evaluate(x.clone())? {
        Ok(point) => return Ok(Ok(point)),
        Err(invalid) => invalid,
    };
    let size = |i: usize| sizes.map_or_else(|| problem.typical_size(&x, i), |sizes| sizes[i]);
    let scale: Vec<f64> = (0..x.len()).map(|i| 1.0 / size(i)).collect();
    let (mut met, mut depth, mut found) = (first.walls.clone(), f64::INFINITY, None);
    for round in 0..60 {
        watch::check()?;
        if met.is_empty() {
            break;
        }
        met.iter().for_each(|wall| _ = problem.remember(wall));
        let mut cuts = cuts(problem, &x, &scale)?;
        if round == 0 {
            // Well inside, since events next to a wall make the cost steep there.
            depth = 0.5 * cuts.iter().map(|cut| -cut.distance).fold(0.02, f64::max);
        }
        let mut step = None;
        while step.is_none() && depth > 1e-13 {
            cuts.iter_mut().for_each(|cut| cut.keep = depth + cut.rounding);
            step = shortest_step(problem, &x, &scale, &cuts, None);
            depth *= if step.is_some() { 0.6 } else { 0.25 };
        }
        let next = step.map(|step| destination(problem, &x, &step, &scale));
        let Some(next) = next.filter(|next| *next != x) else { break };
        x = next;
        match problem.evaluate(x.clone())? {
            Ok(point) => {
                found = Some(point);
                break;
            }
            Err(invalid) => met = invalid.walls,
        }
    }
    problem.walls.retain(|wall| wall.closed);
    Ok(found.ok_or(first))
}

/// Evaluates a trial point, moved back onto any known family of closed walls that it crosses.
///
/// A step along a curved wall always ends a little beyond it, so shortening would not help.
pub fn evaluate_inside(
    problem: &mut Problem,
    mut x: Vec<f64>,
    scale: &[f64],
    model: &Model,
) -> Result<Attempt> {
    let mut attempts = 0;
    loop {
        let hair = HAIR * model.sigma * 2f64.powi((attempts - 3).max(0));
        for _ in 0..8 {
            let mut cuts = cuts(problem, &x, scale)?;
            if cuts.iter().all(|cut| cut.distance >= if attempts > 0 { 0.5 * hair } else { 0.0 }) {
                break;
            }
            cuts.iter_mut().for_each(|cut| cut.keep = hair + cut.rounding);
            // Measured by the cost's own curvature, the correction spoils the step least.
            let metric = Cholesky::new(&model.matrix, x.len(), 1e-10);
            let Some(step) = shortest_step(problem, &x, scale, &cuts, metric.as_ref()) else {
                break;
            };
            x = destination(problem, &x, &step, scale);
        }
        let invalid = match problem.evaluate(x.clone())? {
            Ok(point) => return Ok(Ok(point)),
            Err(invalid) => invalid,
        };
        let mut can_correct = !invalid.walls.is_empty();
        for wall in &invalid.walls {
            can_correct &= wall.closed && !problem.remember(wall);
        }
        attempts += 1;
        if !can_correct || attempts >= 12 {
            return Ok(Err(invalid));
        }
    }
}

/// The shortest step that satisfies the cuts and the limits, if there is one.
///
/// It takes on the worst violation, and drops conditions whose multipliers turn negative.
fn shortest_step(
    problem: &Problem,
    x: &[f64],
    scale: &[f64],
    cuts: &[Cut],
    metric: Option<&Cholesky>,
) -> Option<Vec<f64>> {
    let n = x.len();
    let tolerance = cuts.iter().map(|cut| 0.1 * cut.keep).fold(f64::INFINITY, f64::min);
    let mut step = vec![0.0; n];
    // Each is a unit normal in the metric's coordinates, and the step wanted along it.
    let mut active: Vec<(Vec<f64>, f64)> = Vec::new();
    for _ in 0..20 + 3 * (n + cuts.len()) {
        let mut worst = (tolerance, None);
        for cut in cuts {
            if -cut.slack(&step) > worst.0 {
                worst = (-cut.slack(&step), Some(cut.normal.clone()));
            }
        }
        for (i, &(low, high)) in problem.limits.iter().enumerate() {
            for (limit, sign) in [(low, 1.0), (high, -1.0)] {
                let excess = sign * ((limit - x[i]) * scale[i] - step[i]);
                if excess > worst.0 {
                    worst =
                        (excess, Some((0..n).map(|j| if j == i { sign } else { 0.0 }).collect()));
                }
            }
        }
        let (excess, Some(mut normal)) = worst else { return Some(step) };
        let wanted = excess + dot(&normal, &step);
        metric.inspect(|metric| metric.forward(&mut normal));
        let length = norm(&normal);
        active.push((normal.iter().map(|part| part / length).collect(), wanted / length));

        let multipliers = loop {
            let products = active.iter().flat_map(|a| active.iter().map(|b| dot(&a.0, &b.0)));
            let mut found: Vec<f64> = active.iter().map(|condition| condition.1).collect();
            Cholesky::new(&products.collect::<Vec<_>>(), active.len(), 1e-13)?.solve(&mut found);
            match (0..found.len()).min_by(|&a, &b| found[a].total_cmp(&found[b])) {
                Some(k) if found[k] < 0.0 => active.remove(k),
                _ => break found,
            };
        };
        step.fill(0.0);
        active
            .iter()
            .zip(multipliers)
            .for_each(|(a, multiplier)| add_scaled(&mut step, multiplier, &a.0));
        metric.inspect(|metric| metric.backward(&mut step));
    }
    None
}

/// Adds the curvature of the walls that hold `point` to its matrix, making it the Lagrangian's.
///
/// `forces` are the walls' places in the pool, with the multipliers of their margins.
pub fn bend(
    problem: &mut Problem,
    point: &mut Point,
    forces: &[(usize, f64)],
    scale: &[f64],
    sigma: f64,
) -> Result<()> {
    let n = point.x.len();
    for &(k, force) in forces {
        let wall = problem.walls[k].clone();
        let here = problem.margin(&point.x, &wall)?.gradient;
        let mut x = point.x.clone();
        for i in 0..n {
            let nudge = (1e-5 * sigma / scale[i]).max(1e-10 * x[i].abs());
            x[i] += if x[i] + nudge > problem.limits[i].1 { -nudge } else { nudge };
            let there = problem.margin(&x, &wall)?.gradient;
            for j in 0..n {
                let half = 0.5 * force * (there[j] - here[j]) / (x[i] - point.x[i]);
                if half.is_finite() {
                    point.matrix[i * n + j] -= half;
                    point.matrix[j * n + i] -= half;
                }
            }
            x[i] = point.x[i];
        }
    }
    Ok(())
}
