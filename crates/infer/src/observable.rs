//! The columns of data that models are functions of.

use std::sync::Arc;

use hessia_kernel::{Bool, Error, Real, Result};

/// A data column and its fit range: one closed interval, or a union of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Observable(Arc<Definition>);

#[derive(Debug, PartialEq)]
struct Definition {
    name: String,
    ranges: Vec<(f64, f64)>,
    unit: String,
}

impl Observable {
    /// An observable between two limits, either of which may be infinite.
    pub fn new(name: &str, low: f64, high: f64) -> Result<Self> {
        Self::union(name, &[(low, high)], "")
    }

    /// An observable on a union of `ranges`, which may overlap. `unit` is for labels only.
    pub fn union(name: &str, ranges: &[(f64, f64)], unit: &str) -> Result<Self> {
        if name.is_empty() {
            return Err(Error::Model("an observable needs a name.".into()));
        }
        let ranges = Self::joined(ranges)
            .map_err(|fault| Error::Model(format!("observable \"{name}\" {fault}.")))?;
        Ok(Self(Arc::new(Definition { name: name.into(), ranges, unit: unit.into() })))
    }

    /// The union of `ranges` as ascending intervals that do not meet, or what is wrong with them.
    pub fn joined(ranges: &[(f64, f64)]) -> std::result::Result<Vec<(f64, f64)>, String> {
        let wrong = |(low, high): &&(f64, f64)| low.is_nan() || high.is_nan() || low >= high;
        if let Some((low, high)) = ranges.iter().find(wrong) {
            return Err(format!(
                "has the range ({low}, {high}). Its low end must be below its high end"
            ));
        }
        let mut joined = ranges.to_vec();
        joined.sort_by(|a, b| a.0.total_cmp(&b.0));
        joined.dedup_by(|later, earlier| {
            let meets = later.0 <= earlier.1;
            if meets {
                earlier.1 = earlier.1.max(later.1);
            }
            meets
        });
        if joined.is_empty() { Err("has no range. Give at least one".into()) } else { Ok(joined) }
    }

    /// The name of its column.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its unit, or nothing.
    pub fn unit(&self) -> &str {
        &self.0.unit
    }

    /// Its intervals, ascending and apart.
    pub fn ranges(&self) -> &[(f64, f64)] {
        &self.0.ranges
    }

    /// The lowest and highest values in its ranges.
    pub fn span(&self) -> (f64, f64) {
        (self.ranges()[0].0, self.ranges()[self.ranges().len() - 1].1)
    }

    /// Whether `x` is a finite number in its ranges.
    #[inline]
    pub fn contains(&self, x: f64) -> bool {
        x.is_finite() && self.ranges().iter().any(|&(low, high)| low <= x && x <= high)
    }

    /// [`Observable::contains`] for a traced value.
    pub fn holds(&self, x: Real) -> Bool {
        let inside = self.ranges().iter().map(|&(low, high)| x.ge(low) & x.le(high));
        inside.fold(false.into(), |any: Bool, inside| any | inside) & x.is_finite()
    }

    /// Its ranges, as messages show them.
    pub fn describe_ranges(&self) -> String {
        let each = self.ranges().iter().map(|(low, high)| format!("[{low}, {high}]"));
        each.collect::<Vec<_>>().join(" and ")
    }
}

/// A point as messages show it: `x = 1.5, y = 2`.
pub fn describe_point(observables: &[Observable], point: &[f64]) -> String {
    let short = |x: f64| format!("{x:.6e}").parse().unwrap_or(x);
    let each = observables.iter().zip(point).map(|(o, &x)| format!("{} = {}", o.name(), short(x)));
    each.collect::<Vec<_>>().join(", ")
}
