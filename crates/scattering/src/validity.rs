//! The limits and conditions that a model's parameters must meet.

use hessia_infer::{Invalid, Margin, Tracer, Wall};
use hessia_kernel::{Chain, Error, Real, Result, Wanted};

use crate::recipe::{Recipe, Term};
use crate::term::Traced;

/// How far past a closed condition rounding may carry a margin.
const ROUNDING: f64 = 1e-12;

pub(crate) struct Validity {
    /// What each margin demands, and whether it may be zero.
    demands: Vec<(String, bool)>,
    margins: Chain,
    /// Where the margins start that mean nothing unless the earlier ones hold.
    first_derived: usize,
    /// The margins that are lower limits of sizes.
    floors: Vec<usize>,
}

impl Validity {
    pub(crate) fn new(recipe: &Recipe, terms: &[Traced<'_>], tracer: &Tracer<'_>) -> Result<Self> {
        let mut all: Vec<(Real, String, bool)> = Vec::new();
        let mut floors = Vec::new();
        let sizes = |term: &'_ Term| {
            term.form
                .slots
                .iter()
                .flatten()
                .filter(|given| given.slot.dispersed)
                .map(|given| given.name.clone())
                .collect::<Vec<_>>()
        };
        let sizes: Vec<String> = recipe.terms.iter().flat_map(sizes).collect();
        for (name, value, (low, high)) in
            recipe.values.iter().filter(|(_, value, _)| value.number().is_none())
        {
            let value = tracer.trace(value);
            floors.extend((*low == 0.0 && sizes.contains(name)).then_some(all.len()));
            all.extend(low.is_finite().then(|| (value - *low, format!("{name} >= {low}"), true)));
            all.extend(
                high.is_finite().then(|| (*high - value, format!("{name} <= {high}"), true)),
            );
        }
        let (shapes, derived): (Vec<_>, Vec<_>) =
            terms.iter().map(|term| term.conditions().into()).unzip::<Vec<_>, Vec<_>, _, _>();
        let first_derived = all.len() + shapes.iter().map(Vec::len).sum::<usize>();
        let conditions = shapes.into_iter().chain(derived).flatten();
        all.extend(conditions.map(|c| (c.margin, c.text.to_owned(), c.closed)));
        let margins: Vec<Real> = all.iter().map(|(margin, ..)| *margin).collect();
        let demands = all
            .into_iter()
            .map(|(_, text, closed)| (format!("{} needs {text}", recipe.expression), closed))
            .collect();
        let validity = Self {
            demands,
            margins: Chain::new(&margins, &recipe.symbols.arguments(), Wanted::Gradient),
            first_derived,
            floors,
        };
        if recipe.symbols.parameters.is_empty() {
            validity.demand(&[])?;
        }
        Ok(validity)
    }

    /// Why `values` are not allowed, if they are not.
    pub(crate) fn check(&self, values: &[f64]) -> Option<Invalid> {
        let (mut reason, mut walls) = (None, Vec::new());
        let margins = self.margins.values(values);
        for (key, ((text, closed), &margin)) in self.demands.iter().zip(&margins).enumerate() {
            if key == self.first_derived && reason.is_some() {
                break;
            }
            if margin.is_nan() || if *closed { margin < -ROUNDING } else { margin <= 0.0 } {
                reason.get_or_insert_with(|| text.clone());
                let description = format!("{text}, and only just has that");
                let wall = |key| Wall {
                    key: vec![key],
                    place: Vec::new(),
                    closed: *closed,
                    description: description.clone(),
                };
                // A volume may vanish with no slope to show the way back. The sizes at zero show it.
                let is_flat = || self.margin(values, &wall(key)).gradient.iter().all(|&g| g == 0.0);
                if key >= self.first_derived && margin == 0.0 && is_flat() {
                    walls.extend(
                        self.floors.iter().copied().filter(|&k| margins[k] <= 0.0).map(wall),
                    );
                } else if !margin.is_nan() {
                    walls.push(wall(key));
                }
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
