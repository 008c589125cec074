//! A density that is flat inside each bin.

use hessia_infer::{Expr, Observable};
use hessia_kernel::quadrature::Range;
use hessia_kernel::{Error, Int, Real, Result, Scaled};

use super::{Parts, Pdf, Shape, independent};
use crate::tracing::Tracing;

/// Each bin's content divided by its width, and zero outside the `edges`.
///
/// A bin holds its lower edge, and the last holds its upper edge too.
pub fn histogram(
    x: &Observable,
    contents: impl IntoIterator<Item = impl Into<Expr>>,
    edges: &[f64],
) -> Result<Pdf> {
    let (contents, observables): (Vec<Expr>, _) =
        (contents.into_iter().map(Into::into).collect(), std::slice::from_ref(x));
    let fault = if contents.is_empty() || edges.len() != contents.len() + 1 {
        Some(format!(
            "needs one edge more than contents, and has {} and {}",
            edges.len(),
            contents.len()
        ))
    } else if let Some(k) =
        edges.windows(2).position(|e| !(e[0] < e[1] && (e[1] - e[0]).is_finite()))
    {
        Some(format!(
            "needs finite, rising edges, and bin {k} runs from {} to {}",
            edges[k],
            edges[k + 1]
        ))
    } else {
        let bad = contents.iter().position(|c| c.number().is_some_and(|c| !c.is_finite()));
        bad.map(|k| format!("has the content {} in bin {k}", contents[k]))
    };
    if let Some(fault) = fault {
        return Err(Error::Model(format!("Histogram({}) {fault}.", x.name())));
    }
    independent("the contents of Histogram", &contents, observables)?;
    let parts = Parts { observables, arguments: &contents, ..Parts::default() };
    Pdf::new("Histogram", Histogram { contents: contents.clone(), edges: edges.into() }, parts)
}

struct Histogram {
    contents: Vec<Expr>,
    edges: Vec<f64>,
}

impl Histogram {
    fn heights(&self, t: &mut Tracing<'_>) -> Vec<Real> {
        let contents = t.values(&self.contents);
        contents.iter().for_each(|content| t.nonnegative_if(content.ge(0.0)));
        contents
            .iter()
            .zip(self.edges.windows(2))
            .map(|(&content, e)| content / (e[1] - e[0]))
            .collect()
    }

    /// The number of the bin of `x`, or of the nearest, by bisection.
    fn bin(&self, x: Real) -> Int {
        let last = self.contents.len() as u32 - 1;
        (0..u32::BITS - last.leading_zeros()).rev().fold(0.into(), |bin: Int, bit| {
            let higher = (bin + (1 << bit)).min(last);
            Real::table(&self.edges, higher).le(x).select_int(higher, bin)
        })
    }
}

impl Shape for Histogram {
    fn raw(&self, this: &Pdf, t: &mut Tracing<'_>) -> Result<Scaled> {
        let (x, heights) = (t.column(&this.observables()[0]), self.heights(t));
        let bin = self.bin(x);
        let numbers: Vec<f64> =
            heights.iter().map(|height| height.number().unwrap_or(0.0)).collect();
        let moving = heights.iter().zip(0..).filter(|(height, _)| height.number().is_none());
        let height = moving.fold(Real::table(&numbers, bin), |sum, (&h, k)| {
            sum + h * bin.equals(k).select(1.0, 0.0)
        });
        let inside = x.ge(self.edges[0]) & x.le(self.edges[self.contents.len()]);
        let empty: Vec<f64> =
            heights.iter().map(|height| f64::from(height.number() == Some(0.0))).collect();
        let filled = if empty.contains(&1.0) {
            inside & Real::table(&empty, bin).equals(0.0)
        } else {
            inside
        };
        Ok(Scaled::select(filled, height.into(), 0.0.into()))
    }

    fn mass(&self, _this: &Pdf, t: &mut Tracing<'_>, region: &[Range]) -> Result<Scaled> {
        let overlap = |e: &[f64]| -> Real {
            region[0]
                .intervals
                .iter()
                .map(|(low, high)| high.clamp(e[0], e[1]) - low.clamp(e[0], e[1]))
                .sum()
        };
        let bins = self.heights(t).into_iter().zip(self.edges.windows(2));
        Ok(bins.map(|(height, edges)| height * overlap(edges)).sum::<Real>().into())
    }
}
