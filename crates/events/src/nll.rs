//! The likelihood of individual events.

use std::borrow::Cow;
use std::sync::Arc;

use hessia_device::Choice;
use hessia_infer::{
    Cost, Culprit, Data, Evaluation, Expr, Invalid, Jet, Margin, Order, Parameter, Summary, Wall,
    Yields, describe_point, thinned,
};
use hessia_kernel::quadrature::Settled;
use hessia_kernel::{
    Array, Buffer, Derivatives, Device, Error, Real, Result, Scaled, Summand, Total, Wanted, trace,
};

use crate::Pdf;
use crate::tracing::Tracing;
use crate::validity::{Samples, Validity};

/// The choices that an [`UnbinnedNll`] offers.
#[derive(Clone, Debug, Default)]
pub struct NllOptions<'a> {
    /// The column of event weights, which may be negative.
    pub weights: Option<&'a str>,
    /// Whether rows with a missing value are left out. Otherwise they are an error.
    pub drop_missing: bool,
    /// Where the sum over events runs.
    pub device: Choice,
}

/// `-Σ w ln p` or, for an extended model with `ν` events in the fit range, `ν - Σ w ln(ν p)`.
///
/// No constant is added: in particular not `ln n!`.
pub struct UnbinnedNll {
    model: Pdf,
    device: Arc<dyn Device>,
    /// The observables, then the weights if there are any.
    columns: Vec<Buffer>,
    cached: Vec<Buffer>,
    validity: Validity,
    samples: Samples,
    total: Total,
    culprit: Culprit,
    /// The sum of the absolute weights, which sets the rounding error.
    magnitude: f64,
    /// The sum of the weights.
    observed: f64,
    dropped: usize,
    summary: Summary,
}

/// The term of one event, and the expected number of events.
fn summand(model: &Pdf, t: &mut Tracing<'_>, weight: Option<Real>) -> Result<Summand> {
    let expected = model.traced_yield(t)?;
    let intensity = match expected {
        None => model.traced_density(t)?,
        // A sum of yields needs no normalising, and so stays defined when they are all zero.
        Some(events) if model.shape().norm(model, t)? == events.into() => model.raw(t)?,
        Some(events) => model.traced_density(t)? * Scaled::exp(events.ln()),
    };
    let constant = expected.unwrap_or(0.0.into());
    t.require(constant, true, || "the total yield".into())?;
    let term = -t.checked(intensity).ln();
    let term = weight.map_or(term, |weight| weight * term);
    Ok(Summand { term, constant, residual: weight.map(|_| term) })
}

impl UnbinnedNll {
    /// The cost of `model` for the rows of `data` that are in its range. It copies them.
    pub fn new(model: &Pdf, data: &Data<'_>, options: &NllOptions<'_>) -> Result<Self> {
        let symbols = model.symbols();
        let weights = options.weights.map(|name| Ok((name, data.column(name)?))).transpose()?;
        let rows = data.select(&symbols.observables, weights.as_slice(), options.drop_missing)?;
        if rows.count == 0 && !model.is_extended() {
            return Err(Error::Data(
                "the data have no events, so there is no shape to fit.".into(),
            ));
        }
        let (at, width, count) = (symbols.observables.len(), rows.columns.len(), rows.count);
        let magnitude =
            rows.columns.get(at).map_or(count as f64, |w| w.iter().map(|w| w.abs()).sum());
        let observed = rows.columns.get(at).map_or(count as f64, |w| w.iter().sum());
        let any_zero = rows.columns.get(at).is_some_and(|w| w.contains(&0.0));
        let samples =
            Samples::new(model, &rows.columns.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let warnings = [rows.warnings("events"), model.warnings()].concat();
        trace(|| {
            let mut t = Tracing::for_fit(symbols, width - at)?;
            let mut summand = summand(model, &mut t, weights.map(|_| Real::column(at)))?;
            if any_zero {
                // An event without weight counts for nothing, even where the density is zero.
                summand.term = Real::column(at).equals(0.0).select(0.0, summand.term);
                summand.residual = Some(summand.term);
            }
            let validity = Validity::new(model, t, width)?;
            let device = options.device.open(summand.fit_seconds(count))?;
            let columns = rows.columns.into_iter().map(|column| device.upload(Array::F64(column)));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            let mut buffers = columns.clone();
            buffers.resize(validity.integrals.buffers(), columns[0].clone());
            let arguments = validity.integrals.arguments();
            let summand = summand.cached(&*device, count, &mut buffers)?;
            Ok(Self {
                model: model.clone(),
                cached: buffers.split_off(validity.integrals.buffers()),
                total: Total::new(summand, arguments, Wanted::Hessian, device.clone()),
                culprit: Culprit::new(summand.term, arguments.count(), at),
                summary: Summary {
                    rows: count,
                    devices: vec![device.name()],
                    warnings,
                    ..Summary::default()
                },
                dropped: rows.outside + rows.missing,
                device,
                columns,
                validity,
                samples,
                magnitude,
                observed,
            })
        })
    }

    /// The model.
    pub fn model(&self) -> &Pdf {
        &self.model
    }

    /// The number of events kept.
    pub fn events(&self) -> usize {
        self.summary.rows
    }

    /// The number of rows left out.
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// The number of values in its compiled code.
    pub fn size(&self) -> usize {
        self.total.size()
    }

    /// Column `k` of the events kept: the observables, the conditions, then any weights.
    pub(crate) fn column(&self, k: usize) -> Result<Option<Cow<'_, [f64]>>> {
        let Some(buffer) = self.columns.get(k) else { return Ok(None) };
        Ok(Some(match self.device.download(buffer)? {
            Cow::Borrowed(Array::F64(column)) => column.into(),
            array => array.into_owned().into_f64().into(),
        }))
    }

    fn is_weighted(&self) -> bool {
        self.columns.len() > self.model.symbols().observables.len()
    }

    fn sum(
        &self,
        settled: &Settled,
        wanted: Wanted,
        thinning: usize,
    ) -> Result<std::result::Result<Derivatives, Invalid>> {
        let buffers = self.validity.buffers(&*self.device, settled, &self.columns, &self.cached)?;
        let (buffers, rows): (Vec<&Buffer>, _) =
            (buffers.iter().collect(), thinned(self.events(), thinning));
        let total =
            settled.resolve(self.total.evaluate(wanted, rows, &settled.arguments, &buffers)?);
        if total.is_finite() {
            return Ok(Ok(total));
        }
        let Some((count, row)) =
            self.culprit.find(&*self.device, rows.0, &settled.arguments, &buffers)?
        else {
            return Ok(Err(Invalid {
                reason: "a derivative of the likelihood is not finite".into(),
                walls: Vec::new(),
            }));
        };
        let fault =
            if row[row.len() - 1].is_nan() { "negative or undefined" } else { "zero or infinite" };
        let more = if count > 1 { format!(" (and {} more)", count - 1) } else { String::new() };
        let place = describe_point(&self.model.symbols().observables, &row);
        let reason = format!("the density is {fault} at the event {place}{more}");
        Ok(Err(Invalid { reason, walls: self.validity.walls_at(&row, settled)? }))
    }

    fn derivatives(
        &self,
        values: &[f64],
        wanted: Wanted,
        thinning: usize,
    ) -> Result<std::result::Result<Derivatives, Invalid>> {
        match self.validity.settle(values, &self.samples, wanted)? {
            Ok(settled) => self.sum(&settled, wanted, thinning),
            Err(invalid) => Ok(Err(invalid)),
        }
    }
}

impl Cost for UnbinnedNll {
    fn parameters(&self) -> &[Parameter] {
        self.model.parameters()
    }

    fn evaluate(&self, values: &[f64], order: Order, thinning: usize) -> Result<Evaluation> {
        Ok(match self.derivatives(values, order.wanted(Wanted::Hessian), thinning)? {
            Ok(total) => {
                // An error in a normalisation is shared by all events, so it adds up linearly.
                let rounding = 8.0 * f64::EPSILON * (total.value.abs() + 4.0 * self.magnitude);
                Evaluation::Valid(Jet::new(total, rounding))
            }
            Err(invalid) => Evaluation::Invalid(invalid),
        })
    }

    fn margin(&self, values: &[f64], wall: &Wall) -> Result<Margin> {
        self.validity.margin(values, &self.samples, wall)
    }

    fn yields(&self) -> Vec<Yields> {
        let place = |expression: Expr| {
            let name = expression.parameter()?.name();
            self.parameters().iter().position(|parameter| parameter.name() == name)
        };
        let places: Option<Vec<usize>> = self.model.yields().into_iter().map(place).collect();
        places.map(|places| Yields { places, observed: self.observed }).into_iter().collect()
    }

    fn summary(&self) -> Summary {
        self.summary.clone()
    }

    fn gradient_variance(&self, values: &[f64]) -> Result<Option<Vec<f64>>> {
        let variance = || match self.derivatives(values, Wanted::Outer, 1)? {
            Ok(total) => Ok(total.matrix),
            Err(invalid) => {
                Err(Error::Model(format!("the weighted errors are undefined: {}.", invalid.reason)))
            }
        };
        self.is_weighted().then(variance).transpose()
    }
}
