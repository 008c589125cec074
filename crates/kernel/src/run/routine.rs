//! Functions of the arguments alone, which run on the host.

use super::Array;
use super::scalar::Machine;
use crate::graph::{Kind, Node, reachable};
use crate::language::{Solver, Traced};
use crate::passes::{inline::inline, schedule::Scheduler, stage};
use crate::{Program, Sink, Word};

#[derive(Clone, Debug)]
enum Input {
    Argument(usize),
    /// One output of a solver, for the outputs of a routine.
    Solved(&'static Solver, usize, Box<Routine>),
}

/// Compiled uniform values.
#[derive(Clone, Debug)]
pub struct Routine {
    program: Program,
    /// Where each uniform of the program comes from.
    inputs: Vec<Input>,
    tables: Vec<Array>,
    outputs: Vec<usize>,
}

impl Routine {
    /// Compiles `outputs`, which must be uniform.
    pub fn new<T: Traced>(outputs: &[T]) -> Self {
        let outputs = inline(&outputs.iter().map(|y| y.node()).collect::<Vec<_>>());
        assert!(outputs.iter().all(|y| y.is_uniform()), "a routine has no items");
        let input = |node: Node| match node.kind() {
            Kind::Argument(position) => Some((node, Input::Argument(position))),
            Kind::Solve(solver, k) => {
                Some((node, Input::Solved(solver, k, Box::new(Self::new(&node.operands())))))
            }
            _ => None,
        };
        let nodes = reachable(&outputs, |node| !matches!(node.kind(), Kind::Solve(..)));
        let (uniforms, inputs): (Vec<Node>, _) = nodes.into_iter().filter_map(input).unzip();
        let (tables, entries) = stage::tables(&outputs, &uniforms);
        let sinks: Vec<_> = outputs.iter().map(|&y| Sink::Store(y)).collect();
        let mut program = Scheduler::new(&uniforms, &tables, 0).items(&sinks);
        let outputs = program.sinks().flat_map(Sink::values).collect();
        program.body.retain(|statement| !matches!(statement, crate::Statement::Emit(_)));
        Self { program, inputs, tables: entries, outputs }
    }

    /// The outputs, as words of their own types.
    pub(super) fn words(&self, arguments: &[f64]) -> Vec<Word> {
        let tables: Vec<&Array> = self.tables.iter().collect();
        let uniforms = self.inputs.iter().map(|input| match input {
            Input::Argument(position) => arguments[*position].to_bits(),
            Input::Solved(solver, k, inputs) => solver.run(*k, &inputs.run(arguments)).to_bits(),
        });
        let mut machine = Machine::new(&self.program, uniforms, &tables);
        machine.execute(&self.program.body);
        self.outputs.iter().map(|&register| machine.registers[register]).collect()
    }

    /// The outputs, as numbers. True is 1.
    pub fn run(&self, arguments: &[f64]) -> Vec<f64> {
        let typed = self.words(arguments).into_iter().zip(&self.outputs);
        typed.map(|(word, &register)| self.program.types[register].number(word)).collect()
    }

    /// The number of values that it computes on the way.
    pub fn size(&self) -> usize {
        self.program.types.len()
    }
}
