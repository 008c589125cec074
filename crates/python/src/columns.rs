//! Borrows NumPy's arrays as the engine's data.

use hessia::Data;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::engine::run;

/// A `hessia.columns.Columns`: named arrays, and perhaps a function that finds a row in its file.
#[derive(FromPyObject)]
pub struct Columns<'py> {
    arrays: Vec<(String, PyReadonlyArray1<'py, f64>)>,
    locate: Option<Py<PyAny>>,
}

impl Columns<'_> {
    /// Does `work` on the data, as [`run`] does.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Data<'_>) -> hessia::Result<T> + Send,
    ) -> PyResult<T> {
        let slices = self.arrays.iter().map(|(name, array)| Ok((&**name, array.as_slice()?)));
        let data = Data::new(slices.collect::<PyResult<Vec<_>>>()?);
        let Some(locate) = &self.locate else { return run(py, || work(&data)) };
        let place = |name: &str, row: usize| {
            Python::attach(|py| locate.call1(py, (name, row))?.extract::<String>(py))
                .unwrap_or_else(|_| format!("row {row} (counting from 0)"))
        };
        run(py, || work(&data.located(&place)))
    }
}
