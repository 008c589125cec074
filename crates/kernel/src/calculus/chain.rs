//! Uniform functions of the arguments, and the chain rule through them.

use super::assembly::Assembly;
use super::{Arguments, Derivatives, Wanted};
use crate::passes::differentiate::Differentiator;
use crate::{Real, Routine, Traced};

/// Uniform values with their first and second derivatives, computed on the host.
#[derive(Clone, Debug)]
pub struct Chain {
    count: usize,
    varying: Vec<usize>,
    values: Routine,
    /// The output and argument of each value of `slopes`.
    pattern: Vec<(usize, usize)>,
    slopes: Routine,
    /// The Hessian of `Σ gₖ outputₖ`, where the `gₖ` follow the arguments.
    curvature: Assembly,
}

impl Chain {
    /// Compiles uniform `outputs`, up to the `highest` derivatives that will be wanted.
    pub fn new(outputs: &[Real], arguments: &Arguments, highest: Wanted) -> Self {
        let count = arguments.count();
        let (varying, variables) = arguments.varying();
        let mut differentiator = Differentiator::new(&variables);
        let (mut pattern, mut slopes) = (Vec::new(), Vec::new());
        for (output, value) in outputs.iter().enumerate() {
            for (variable, term) in differentiator.gradient(value.node()).iter() {
                pattern.push((output, varying[*variable]));
                slopes.push(term.scale);
            }
        }
        // An output that nothing depends on may be NaN, on the side of a choice that is not taken.
        let weighted = |(g, &y): (Real, &Real)| g.equals(0.0).select(0.0, g * y);
        let weighted: Real = (count..).map(Real::argument).zip(outputs).map(weighted).sum();
        let outers = match highest {
            Wanted::Hessian => differentiator.hessian(weighted.node()),
            _ => Vec::new(),
        };
        let curvature = Assembly::new(&mut differentiator.products, &[], &outers, &mut Vec::new());
        let (values, slopes) = (Routine::new(outputs), Routine::new(&slopes));
        Self { count, varying, values, pattern, slopes, curvature }
    }

    /// The outputs.
    pub fn values(&self, arguments: &[f64]) -> Vec<f64> {
        self.values.run(arguments)
    }

    /// One output, with its derivatives.
    pub fn output(&self, output: usize, arguments: &[f64], wanted: Wanted) -> Derivatives {
        let values = self.values(arguments);
        let mut outer = Derivatives::zero(values.len(), wanted);
        outer.value = values[output];
        if let Some(slope) = outer.gradient.get_mut(output) {
            *slope = 1.0;
        }
        self.pull_back(&outer, arguments, wanted)
    }

    /// The derivatives by the arguments, from those by the outputs.
    pub fn pull_back(&self, outer: &Derivatives, arguments: &[f64], wanted: Wanted) -> Derivatives {
        let mut result =
            Derivatives { value: outer.value, ..Derivatives::zero(self.count, wanted) };
        if wanted == Wanted::Value {
            return result;
        }
        let slopes = self.slopes.run(arguments);
        let jacobian = || self.pattern.iter().zip(&slopes).map(|(&(k, i), &slope)| (k, i, slope));
        // An output that nothing depends on here may have any slope, NaN included.
        for (k, i, slope) in jacobian().filter(|&(k, ..)| outer.gradient[k] != 0.0) {
            result.gradient[i] += outer.gradient[k] * slope;
        }
        if wanted == Wanted::Gradient {
            return result;
        }
        let (count, outputs) = (self.count, outer.gradient.len());
        let mut half = vec![0.0; outputs * count];
        for (row, half) in outer.matrix.chunks(outputs.max(1)).zip(half.chunks_mut(count.max(1))) {
            for (l, j, slope) in jacobian().filter(|&(l, ..)| row[l] != 0.0) {
                half[j] += row[l] * slope;
            }
        }
        for (k, i, slope) in jacobian() {
            for j in (0..=i).filter(|j| half[k * count + j] != 0.0) {
                result.matrix[i * count + j] += slope * half[k * count + j];
                result.matrix[j * count + i] = result.matrix[i * count + j];
            }
        }
        if wanted == Wanted::Hessian {
            let extended = [&arguments[..count], &outer.gradient].concat();
            self.curvature.add_to(&mut result, |k| self.varying[k], &extended, &[1.0]);
        }
        result
    }

    /// The number of values that it computes.
    pub fn size(&self) -> usize {
        self.values.size() + self.slopes.size() + self.curvature.size()
    }
}
