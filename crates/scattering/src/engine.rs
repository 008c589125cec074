//! Evaluates a model and its derivatives at a list of `q`.
//!
//! Each term that integrates has a kernel for its moments, whose items are summed for each `q`.
//! A last kernel joins the terms.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hessia_device::Choice;
use hessia_infer::Tracer;
use hessia_kernel::{Array, Buffer, Device, Real, Result, Routine, in_single_precision, trace};

use crate::jets::{self, Stores};
use crate::plan::{self, Layout, Plan, quantised};
use crate::recipe::Recipe;
use crate::term::Traced;
use crate::{Options, Precision};

/// The most items in the plans that one term keeps.
const KEPT_ITEMS: usize = 1 << 20;

/// What is computed at each `q`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Quantity {
    /// The jet of the intensity, of this order.
    Intensity(usize),
    /// `⟨F²⟩` and `⟨F⟩`.
    Amplitudes,
}

/// The `q` and the demands that a plan was made for, and the plan.
type Kept = (Vec<f64>, Vec<f64>, Arc<Plan>);

/// The orders of one term's rules, and the plans that were last used.
struct Planner {
    layout: Layout,
    demands: Routine,
    recent: Mutex<Vec<Kept>>,
}

/// The kernels for one [`Quantity`].
struct Pass {
    /// For each planner.
    moments: Vec<Stores>,
    join: Stores,
    /// Whether the last output of `join` tells which `q` have converged.
    has_flags: bool,
}

pub(crate) struct Engine {
    pub(crate) recipe: Recipe,
    pub(crate) options: Options,
    planners: Vec<Planner>,
    passes: [OnceLock<Pass>; 4],
    /// The names of the devices that have had work, with the latest last.
    devices: Mutex<Vec<String>>,
    /// The device that joins the terms.
    joiner: Arc<dyn Device>,
}

/// The parts of a quantity at each `q`.
pub(crate) struct Evaluated {
    pub(crate) parts: Vec<Vec<f64>>,
    /// The positions of the `q` that miss their tolerance.
    pub(crate) missed: Vec<usize>,
}

/// Runs `work` inside a trace, on the traced terms of `recipe`.
pub(crate) fn traced<T>(
    recipe: &Recipe,
    options: &Options,
    work: impl FnOnce(&[Traced<'_>], &Tracer<'_>) -> T,
) -> T {
    let spread = !matches!(options.device, Choice::Auto | Choice::Cpu);
    trace(|| {
        let tracer = Tracer::new(&recipe.symbols);
        let terms: Vec<_> = recipe
            .terms
            .iter()
            .map(|term| Traced::new(term, &tracer, options.tolerance, spread))
            .collect();
        work(&terms, &tracer)
    })
}

impl Planner {
    fn plan(&self, q: &[f64], demands: &[f64], choice: &Choice, repeats: f64) -> Result<Arc<Plan>> {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((.., plan)) =
            recent.iter().rev().find(|known| known.1 == demands && known.0 == q)
        {
            return Ok(plan.clone());
        }
        let plan = Arc::new(self.layout.plan(q, demands, choice, repeats)?);
        recent.push((q.to_vec(), demands.to_vec(), plan.clone()));
        while recent.len() > 32
            || recent.iter().map(|known| known.2.weights.len()).sum::<usize>() > KEPT_ITEMS
        {
            recent.remove(0);
        }
        Ok(plan)
    }
}

impl Engine {
    pub(crate) fn new(
        recipe: Recipe,
        options: Options,
        terms: Vec<(Layout, Routine)>,
    ) -> Result<Self> {
        let device = options.device.open(0.0)?;
        let joiner =
            if terms.len() == recipe.terms.len() { Choice::Cpu.open(0.0)? } else { device.clone() };
        let planner = |(layout, demands)| Planner { layout, demands, recent: Mutex::default() };
        let planners = terms.into_iter().map(planner).collect();
        Ok(Self {
            recipe,
            options,
            planners,
            passes: Default::default(),
            devices: Mutex::new(vec![device.name()]),
            joiner,
        })
    }

    pub(crate) fn devices(&self) -> Vec<String> {
        self.devices.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn record(&self, device: String) {
        let mut devices = self.devices.lock().unwrap_or_else(PoisonError::into_inner);
        devices.retain(|known| *known != device);
        devices.push(device);
    }

    fn compile(&self, quantity: Quantity, terms: &[Traced<'_>], tracer: &Tracer<'_>) -> Pass {
        let parameters = self.recipe.symbols.parameters.iter().enumerate();
        let free: Vec<Real> =
            parameters.filter(|(_, p)| !p.is_fixed()).map(|(k, _)| Real::argument(k)).collect();
        let order = if let Quantity::Intensity(order) = quantity { order } else { 0 };
        let (q, mut columns, mut moments) =
            (Real::column(plan::Q), (1..).map(Real::column), Vec::new());
        let mut sums = Vec::new();
        for term in terms {
            let (mut values, is_sturdy) = term.moments(quantity == Quantity::Amplitudes);
            if term.layout.is_some() {
                let mut parts = jets::expand(&values, &free, order);
                let mut stored = Vec::new();
                for part in parts.iter_mut().filter(|part| part.number() != Some(0.0)) {
                    stored.push(std::mem::replace(part, columns.next().expect("they are endless")));
                }
                let is_single = is_sturdy && self.options.precision == Precision::F32;
                moments.push(Stores::new(&if is_single {
                    in_single_precision(&stored)
                } else {
                    stored
                }));
                values = parts
                    .chunks(parts.len() / values.len())
                    .map(|jet| jets::contract(jet, &free))
                    .collect();
            }
            sums.push(values);
        }
        let mut outputs = if quantity == Quantity::Amplitudes {
            sums[0].iter().map(|&sum| sum / terms[0].ensemble.smooth_total(1.0.into())).collect()
        } else {
            let mut intensities =
                terms.iter().zip(&sums).map(|(term, sums)| term.intensity(q, sums));
            let product = |(scale, count): &(_, usize)| {
                tracer.trace(scale) * intensities.by_ref().take(*count).product::<Real>()
            };
            let sum: Real = self.recipe.products.iter().map(product).sum();
            jets::expand(
                &[tracer.trace(&self.recipe.scale) * sum + tracer.trace(&self.recipe.background)],
                &free,
                order,
            )
        };
        let converged = terms
            .iter()
            .map(|term| term.converged(q))
            .reduce(|a, b| a & b)
            .filter(|all| all.known() != Some(true));
        outputs.extend(converged.map(|converged| converged.select(1.0, 0.0)));
        Pass { moments, join: Stores::new(&outputs), has_flags: converged.is_some() }
    }

    fn pass(&self, quantity: Quantity) -> &Pass {
        let slot = if let Quantity::Intensity(order) = quantity { order } else { 3 };
        let compile = || {
            traced(&self.recipe, &self.options, |terms, tracer| {
                self.compile(quantity, terms, tracer)
            })
        };
        self.passes[slot].get_or_init(compile)
    }

    pub(crate) fn evaluate(
        &self,
        quantity: Quantity,
        q: &[f64],
        values: &[f64],
    ) -> Result<Evaluated> {
        let pass = self.pass(quantity);
        // Derivatives mean a fit, which evaluates the model many times.
        let repeats = if matches!(quantity, Quantity::Intensity(1..)) { 30.0 } else { 1.0 };
        let mut columns = vec![q.to_vec()];
        for (planner, moments) in self.planners.iter().zip(&pass.moments) {
            let demands: Vec<f64> =
                planner.demands.run(values).into_iter().map(quantised).collect();
            let (first, mut rest) = (columns.len(), q);
            loop {
                let plan = planner.plan(rest, &demands, &self.options.device, repeats)?;
                let stores =
                    moments.run(&plan.device, plan.weights.len(), values, &plan.buffers)?;
                columns.resize(first + stores.len(), Vec::new());
                for (sums, items) in columns[first..].iter_mut().zip(&stores) {
                    let mut start = 0;
                    sums.extend(plan.ends.iter().map(|&end| {
                        let own = std::mem::replace(&mut start, end)..end;
                        items[own.clone()]
                            .iter()
                            .zip(&plan.weights[own])
                            .map(|(x, w)| x * w)
                            .sum::<f64>()
                    }));
                }
                self.record(plan.device.name());
                rest = &rest[plan.ends.len()..];
                if rest.is_empty() {
                    break;
                }
            }
        }
        let upload = |column| self.joiner.upload(Array::F64(column));
        let buffers = columns.into_iter().map(upload).collect::<Result<Vec<Buffer>>>()?;
        let mut parts = pass.join.run(&self.joiner, q.len(), values, &buffers)?;
        let flags = pass.has_flags.then(|| parts.pop()).flatten().unwrap_or_default();
        Ok(Evaluated { parts, missed: (0..flags.len()).filter(|&k| flags[k] == 0.0).collect() })
    }
}
