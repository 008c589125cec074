//! The cost of a scattering curve.

use std::sync::Arc;

use hessia::sas::{self, Measurement};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::{SasModel, Smearing};
use crate::cost::Cost;
use crate::engine::run;

type Column<'py> = Bound<'py, PyArray1<f64>>;

#[pyclass(frozen, extends = Cost, module = "hessia._core")]
pub struct ChiSquare(Arc<sas::ChiSquare>);

#[pymethods]
impl ChiSquare {
    /// `columns` are q, the intensity and its error.
    #[new]
    fn new(
        py: Python<'_>,
        model: &SasModel,
        columns: [PyReadonlyArray1<'_, f64>; 3],
        smearing: Smearing<'_>,
        name: &str,
        notes: Vec<String>,
        q_range: Option<(f64, f64)>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let measurement = Measurement {
            q: columns[0].as_slice()?,
            intensity: columns[1].as_slice()?,
            error: columns[2].as_slice()?,
            resolution: smearing.resolution()?,
            name,
            notes: &notes,
        };
        let cost = Arc::new(run(py, || sas::ChiSquare::new(&model.0, &measurement, q_range))?);
        Ok(PyClassInitializer::from(Cost(cost.clone())).add_subclass(Self(cost)))
    }

    /// The q, intensities and errors that are fitted.
    fn points<'py>(&self, py: Python<'py>) -> [Column<'py>; 3] {
        let points = self.0.points();
        [&points.q, &points.intensity, &points.error].map(|column| PyArray1::from_slice(py, column))
    }

    fn predict<'py>(&self, py: Python<'py>, values: Vec<f64>) -> PyResult<Column<'py>> {
        Ok(run(py, || self.0.predict(&values))?.into_pyarray(py))
    }

    fn residuals<'py>(&self, py: Python<'py>, values: Vec<f64>) -> PyResult<Column<'py>> {
        Ok(run(py, || self.0.residuals(&values))?.into_pyarray(py))
    }
}
