//! Searches that run as ordinary Rust, once for each set of arguments.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};

use super::{Real, Traced};
use crate::Type;
use crate::graph::{Kind, Node};

/// A function that runs on the host, such as the search for a root. Declare each as a `static`.
///
/// Differentiation takes its outputs for constants. To differentiate a root implicitly, follow
/// it with two traced Newton steps: they leave its value, and make two derivatives exact.
pub struct Solver {
    /// What messages call it.
    pub name: &'static str,
    /// The outputs for these inputs. Those that it leaves out are NaN.
    pub solve: fn(inputs: &[f64]) -> Vec<f64>,
}

impl Solver {
    /// One of the outputs. It is NaN unless the inputs are uniform.
    pub fn output(&'static self, output: usize, inputs: &[Real]) -> Real {
        let inputs: Vec<Node> = inputs.iter().map(|x| x.node()).collect();
        Real::from_node(Node::new(Kind::Solve(self, output), Type::F64, &inputs))
    }

    /// One of the outputs, as a number. The last solution is kept, since each output and each
    /// kernel of a model asks for it again.
    pub(crate) fn run(&'static self, output: usize, inputs: &[f64]) -> f64 {
        type Solution = (&'static Solver, Vec<f64>, Vec<f64>);
        thread_local!(static LAST: RefCell<Option<Solution>> = const { RefCell::new(None) });
        let known = LAST.take().filter(|(solver, known, _)| *solver == self && known == inputs);
        let solution = known.unwrap_or_else(|| (self, inputs.to_vec(), (self.solve)(inputs)));
        let value = solution.2.get(output).copied().unwrap_or(f64::NAN);
        LAST.set(Some(solution));
        value
    }
}

impl std::fmt::Debug for Solver {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

impl PartialEq for Solver {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Solver {}

impl Hash for Solver {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
