//! Functions that carry their own derivatives.

use std::hash::{Hash, Hasher};

use super::{Real, Traced};
use crate::graph::{Kind, Node};
use crate::passes::inline::inline;

/// A function written in the kernel language, with a rule for its derivatives.
///
/// Differentiation uses `partials` and never looks into `body`, so the body may switch between
/// approximations or use bit tricks. Declare each one as a `static`.
pub struct Function {
    /// What messages call it.
    pub name: &'static str,
    /// The outputs, from the arguments.
    pub body: fn(arguments: &[Real]) -> Vec<Real>,
    /// The derivative of one output by each argument. It may call this function or others. A
    /// second derivative is the derivative of this expression, which must be accurate too.
    pub partials: fn(arguments: &[Real], output: usize) -> Vec<Real>,
}

impl Function {
    /// The first output.
    pub fn call(&'static self, arguments: &[Real]) -> Real {
        self.output(0, arguments)
    }

    /// One of the outputs, which has the type of the first argument.
    pub fn output(&'static self, output: usize, arguments: &[Real]) -> Real {
        let operands: Vec<Node> = arguments.iter().map(|x| x.node()).collect();
        Real::from_node(Node::new(Kind::Call(self, output), operands[0].ty(), &operands))
    }

    /// Every output, in primitive operations.
    pub(crate) fn inlined(&self, operands: &[Node]) -> Vec<Node> {
        let arguments: Vec<Real> = operands.iter().map(|&x| Real::from_node(x)).collect();
        let cast = |y: Real| Node::apply(crate::Op::Cast(operands[0].ty()), &[y.node()]);
        inline(&(self.body)(&arguments).into_iter().map(cast).collect::<Vec<_>>())
    }
}

impl std::fmt::Debug for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

static DETACHED: Function =
    Function { name: "detached", body: |x| x.to_vec(), partials: |_, _| vec![0.0.into()] };

impl Real {
    /// The same value, which differentiation takes for a constant.
    pub fn detached(self) -> Self {
        DETACHED.call(&[self])
    }

    pub(crate) fn is_detached(self) -> bool {
        self.node().kind() == Kind::Call(&DETACHED, 0)
    }
}
