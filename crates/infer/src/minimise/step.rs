//! The best step of a model within a radius, its limits and its walls: an active-set method.

use super::ball;
use super::face::Face;
use super::model::Model;
use crate::linalg::{add_scaled, dot, norm, times};

#[derive(Clone, Debug)]
pub struct Step {
    pub change: Vec<f64>,
    /// The predicted fall of the cost.
    pub gain: f64,
    /// The walls that stop the step, each with its Lagrange multiplier.
    pub walls: Vec<(usize, f64)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Limit(usize),
    Wall(usize),
}

struct Search<'a> {
    model: &'a Model,
    radius: f64,
    step: Vec<f64>,
    held: Vec<bool>,
    walls: Vec<usize>,
}

/// With an infinite radius this is Newton's step, which needs positive curvature along the way.
pub fn best_step(model: &Model, radius: f64) -> Option<Step> {
    let n = model.gradient.len();
    let is_pressed = |(&g, &(low, high)): (&f64, &(f64, f64))| {
        low == high || (low == 0.0 && g > 0.0) || (high == 0.0 && g < 0.0)
    };
    let held: Vec<bool> = model.gradient.iter().zip(&model.room).map(is_pressed).collect();
    let step = vec![0.0; n];
    let walls: Vec<usize> =
        (0..model.cuts.len()).rev().filter(|&k| model.cuts[k].slack(&step) <= 0.0).collect();
    let mut search = Search { model, radius, step, held, walls };

    if search.walls.is_empty() && !search.held.contains(&true) {
        let (change, _) = ball::lowest(&model.gradient, &model.matrix, radius)?;
        if model.allows(&change) {
            return Some(Step { gain: model.gain(&change), change, walls: Vec::new() });
        }
    }
    search.run()
}

impl Search<'_> {
    fn run(&mut self) -> Option<Step> {
        let n = self.step.len();
        let mut best = Step { change: self.step.clone(), gain: 0.0, walls: Vec::new() };
        let mut released = None;
        for _ in 0..20 + 3 * (n + self.model.cuts.len()) {
            let face = self.face();
            let (mut direction, shift) = self.towards_lowest(&face)?;
            let (mut share, mut stop) = self.reach(&direction);
            if share == 0.0 && self.radius.is_finite() {
                // With negative curvature, the lowest point of the face may lie beyond a stop
                // while the allowed side falls too.
                let other = if stop == released {
                    Some(self.downhill(&face))
                } else {
                    let back: Vec<f64> = direction.iter().map(|d| -d).collect();
                    let is_saddle = norm(&self.step) == 0.0
                        && self.model.gain(&back) > 0.999 * self.model.gain(&direction);
                    is_saddle.then_some(back)
                };
                if let Some(other) = other.filter(|other| self.reach(other).0 > 0.0) {
                    (share, stop) = self.reach(&other);
                    direction = other;
                }
            }
            add_scaled(&mut self.step, share, &direction);
            let mut force = self.slope();
            add_scaled(&mut force, shift, &self.step);
            let multipliers = face.multipliers(&force);
            let walls: Vec<_> = self.walls.iter().copied().zip(multipliers).collect();
            match stop {
                Some(Stop::Limit(i)) => {
                    let (low, high) = self.model.room[i];
                    self.step[i] = if direction[i] < 0.0 { low } else { high };
                    self.held[i] = true;
                }
                Some(Stop::Wall(k)) => self.walls.push(k),
                None => {}
            }
            let gain = self.model.gain(&self.step);
            if gain >= best.gain || self.radius.is_infinite() {
                best =
                    Step { change: self.step.clone(), gain: gain.max(0.0), walls: walls.clone() };
            }
            if stop.is_none() {
                released = self.release(force, &walls);
                if released.is_none() {
                    return Some(best);
                }
            } else if stop == released && share == 0.0 {
                return Some(best);
            }
        }
        // An unfinished search is still a step down, but no measure of the distance left.
        self.radius.is_finite().then_some(best)
    }

    fn face(&mut self) -> Face {
        let mut face = Face::new((0..self.step.len()).filter(|&i| !self.held[i]).collect());
        self.walls.retain(|&k| face.add(&self.model.cuts[k].normal, 1e-11));
        face
    }

    fn slope(&self) -> Vec<f64> {
        let mut slope = times(&self.model.matrix, &self.step);
        add_scaled(&mut slope, 1.0, &self.model.gradient);
        slope
    }

    /// The way from the step so far to the lowest point of the face, and that point's shift.
    fn towards_lowest(&self, face: &Face) -> Option<(Vec<f64>, f64)> {
        let n = self.step.len();
        let mut along = face.gather(&self.step);
        face.project(&mut along);
        let mut centre = self.step.clone();
        add_scaled(&mut centre, -1.0, &face.scatter(&along, n));
        let radius = (self.radius.powi(2) - dot(&centre, &centre)).max(dot(&along, &along)).sqrt();
        if face.loose.len() == face.normals.len() || radius == 0.0 {
            return Some((vec![0.0; n], 0.0));
        }
        let mut slope = times(&self.model.matrix, &centre);
        add_scaled(&mut slope, 1.0, &self.model.gradient);
        let mut slope = face.gather(&slope);
        face.project(&mut slope);
        let (mut lowest, shift) =
            ball::lowest(&slope, &face.restrict(&self.model.matrix, n), radius)?;
        add_scaled(&mut lowest, -1.0, &along);
        face.project(&mut lowest);
        Some((face.scatter(&lowest, n), shift))
    }

    /// The steepest way down the face, as far as the model falls inside the radius.
    fn downhill(&self, face: &Face) -> Vec<f64> {
        let mut slope = face.gather(&self.slope());
        face.project(&mut slope);
        let steepness = norm(&slope).max(f64::MIN_POSITIVE);
        slope.iter_mut().for_each(|part| *part /= -steepness);
        let unit = face.scatter(&slope, self.step.len());
        let ahead = dot(&unit, &self.step);
        let spare = (self.radius.powi(2) - dot(&self.step, &self.step)).max(0.0);
        let curvature = dot(&unit, &times(&self.model.matrix, &unit)).max(f64::MIN_POSITIVE);
        let length = ((ahead * ahead + spare).sqrt() - ahead).min(steepness / curvature);
        unit.iter().map(|part| part * length).collect()
    }

    /// The share of `direction` that is allowed, and what stops the rest.
    fn reach(&self, direction: &[f64]) -> (f64, Option<Stop>) {
        let mut first = (1.0, None);
        for (i, &d) in direction.iter().enumerate().filter(|(_, d)| **d != 0.0) {
            let (low, high) = self.model.room[i];
            let share = ((if d < 0.0 { low } else { high } - self.step[i]) / d).max(0.0);
            if share < first.0 {
                first = (share, Some(Stop::Limit(i)));
            }
        }
        let parallel = 1e-10 * norm(direction);
        for (k, cut) in self.model.cuts.iter().enumerate() {
            let approach = -dot(&cut.normal, direction);
            let share = cut.slack(&self.step).max(0.0) / approach;
            if approach > parallel && share < first.0 && !self.walls.contains(&k) {
                first = (share, Some(Stop::Wall(k)));
            }
        }
        first
    }

    /// Lets go of the stop that pulls hardest, if any pulls rather than pushes.
    fn release(&mut self, mut force: Vec<f64>, walls: &[(usize, f64)]) -> Option<Stop> {
        let mut worst = (-1e-13 * norm(&force), None);
        for &(k, multiplier) in walls {
            add_scaled(&mut force, -multiplier, &self.model.cuts[k].normal);
            if multiplier < worst.0 {
                worst = (multiplier, Some(Stop::Wall(k)));
            }
        }
        for (i, &(low, high)) in self.model.room.iter().enumerate() {
            let push = if self.step[i] <= low { force[i] } else { -force[i] };
            if self.held[i] && low < high && push < worst.0 {
                worst = (push, Some(Stop::Limit(i)));
            }
        }
        match worst.1? {
            Stop::Limit(i) => self.held[i] = false,
            Stop::Wall(k) => self.walls.retain(|&other| other != k),
        }
        worst.1
    }
}
