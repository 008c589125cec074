//! The limits and conditions that a model's parameters must meet.

use hessia_infer::{Invalid, Margin, Tracer, Wall};
use hessia_kernel::{Chain, Error, Real, Result, Wanted};

use crate::recipe::Recipe;
use crate::term::Traced;

/// How far past a closed condition rounding may carry a margin.
const ROUNDING: f64 = 1e-12;

pub(crate) struct Validity {
    /// What each margin demands, and whether it may be zero.
    demands: Vec<(String, bool)>,
    margins: Chain,
}

impl Validity {
    pub(crate) fn new(recipe: &Recipe, terms: &[Traced<'_>], tracer: &Tracer<'_>) -> Result<Self> {
        let mut all: Vec<(Real, String, bool)> = Vec::new();
        for (name, value, (low, high)) in
            recipe.values.iter().filter(|(_, value, _)| value.number().is_none())
        {
            let value = tracer.trace(value);
            all.extend(low.is_finite().then(|| (value - *low, format!("{name} >= {low}"), true)));
            all.extend(
                high.is_finite().then(|| (*high - value, format!("{name} <= {high}"), true)),
            );
        }
        all.extend(
            terms
                .iter()
                .flat_map(Traced::conditions)
                .map(|c| (c.margin, c.text.to_owned(), c.closed)),
        );
        let margins: Vec<Real> = all.iter().map(|(margin, ..)| *margin).collect();
        let demands = all
            .into_iter()
            .map(|(_, text, closed)| (format!("{} needs {text}", recipe.expression), closed))
            .collect();
        let validity = Self {
            demands,
            margins: Chain::new(&margins, &recipe.symbols.arguments(), Wanted::Gradient),
        };
        if recipe.symbols.parameters.is_empty() {
            validity.demand(&[])?;
        }
        Ok(validity)
    }

    /// Why `values` are not allowed, if they are not.
    pub(crate) fn check(&self, values: &[f64]) -> Option<Invalid> {
        let (mut reason, mut walls) = (None, Vec::new());
        for (key, ((text, closed), margin)) in
            self.demands.iter().zip(self.margins.values(values)).enumerate()
        {
            if margin.is_nan() || if *closed { margin < -ROUNDING } else { margin <= 0.0 } {
                reason.get_or_insert_with(|| text.clone());
                let description = format!("{text}, and only just has that");
                walls.extend((!margin.is_nan()).then(|| Wall {
                    key: vec![key],
                    place: Vec::new(),
                    closed: *closed,
                    description,
                }));
            }
        }
        reason.map(|reason| Invalid { reason, walls })
    }

    pub(crate) fn demand(&self, values: &[f64]) -> Result<()> {
        self.check(values)
            .map_or(Ok(()), |invalid| Err(Error::Model(format!("{}.", invalid.reason))))
    }

    pub(crate) fn margin(&self, values: &[f64], wall: &Wall) -> Margin {
        let margin = self.margins.output(wall.key[0], values, Wanted::Gradient);
        Margin { value: margin.value, gradient: margin.gradient }
    }
}
