//! What each scattering model declares about itself.

use hessia::sas::{Definition, Slot, categories};
use pyo3::prelude::*;

#[pyclass(frozen, get_all, module = "hessia._core")]
#[derive(Clone)]
pub struct SasSlot {
    name: &'static str,
    description: &'static str,
    unit: &'static str,
    default: f64,
    limits: (f64, f64),
    dispersed: bool,
    whole: bool,
    row: Option<(usize, Option<&'static str>)>,
}

impl From<&Slot> for SasSlot {
    fn from(slot: &Slot) -> Self {
        let Slot { name, description, unit, default, limits, dispersed, whole, row, .. } = *slot;
        Self { name, description, unit, default, limits, dispersed, whole, row }
    }
}

#[pyclass(frozen, get_all, module = "hessia._core")]
pub struct SasDefinition {
    name: &'static str,
    category: &'static str,
    description: &'static str,
    slots: Vec<SasSlot>,
    radii: Vec<&'static str>,
}

/// All the models, category by category.
#[pyfunction]
pub fn sas_definitions() -> Vec<SasDefinition> {
    let describe = |category, model: &Definition| SasDefinition {
        name: model.name,
        category,
        description: model.description,
        slots: model.slots.iter().map(SasSlot::from).collect(),
        radii: model.radii.to_vec(),
    };
    let groups = categories().into_iter();
    groups.flat_map(|(of, models)| models.iter().map(move |model| describe(of, model))).collect()
}
