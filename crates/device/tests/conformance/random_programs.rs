//! Seeded random programs, which find the faults of scheduling, fusion and register allocation.

use hessia_kernel::Type::{Bool, F32, F64, U32, U64};
use hessia_kernel::{Int, Kernel, Node, Op, Real, Traced, Type, branch, fold, trace};

use crate::harness::{Inputs, Random, agrees_with_scalar};
use crate::operations::{exact_operations, store};

const TYPES: [Type; 7] = [F64, F64, F64, F32, U32, U64, Bool];

struct Author {
    random: Random,
    values: Vec<Node>,
}

impl Author {
    /// An earlier value, and most often a recent one, so that chains form.
    fn value(&mut self, ty: Type) -> Node {
        let fitting: Vec<Node> =
            self.values.iter().rev().copied().filter(|v| v.ty() == ty).collect();
        let reach = [1, 4, fitting.len()][self.random.below(3)];
        fitting[self.random.below(reach.min(fitting.len()))]
    }

    fn ty(&mut self) -> Type {
        TYPES[self.random.below(TYPES.len())]
    }

    fn operation(&mut self) -> Node {
        let ty = self.ty();
        let mut ops = exact_operations(ty);
        // The bits of a NaN differ between devices.
        ops.retain(|op| !(ty.is_float() && matches!(op, Op::Reinterpret(_))));
        if ty.is_float() {
            ops.extend([Op::Add, Op::Sub, Op::Mul, Op::Mul, Op::MulAdd].repeat(3));
        }
        let op = ops[self.random.below(ops.len())];
        let operand = |k| self.value(if (op, k) == (Op::Select, 0) { Bool } else { ty });
        Node::apply(op, &(0..op.arity()).map(operand).collect::<Vec<_>>())
    }

    fn repetition(&mut self, depth: usize) -> Node {
        let count = Int::from_node(self.value(U32)) & 3;
        let start = [self.ty(), self.ty(), F64].map(|ty| self.value(ty));
        let [a, b, c] = fold(count, start, |index, state| {
            let outside = self.values.len();
            self.values.push(index.node());
            self.values.extend(state);
            self.write(12, depth + 1);
            let next = state.map(|state| self.value(state.ty()));
            self.values.truncate(outside);
            next
        });
        self.values.extend([a, b]);
        c
    }

    fn write(&mut self, length: usize, depth: usize) {
        for _ in 0..length {
            let value = match self.random.below(16) {
                0 if depth < 2 => self.repetition(depth),
                1 | 2 => {
                    let ty = self.ty();
                    branch(Traced::from_node(self.value(Bool)), self.value(ty), self.value(ty))
                }
                _ => self.operation(),
            };
            self.values.push(value);
        }
    }
}

/// The results of one random program.
fn results(seed: u64) -> Vec<Node> {
    let (x, y, a, item) = (Real::column(0), Real::column(1), Real::argument(0), Int::item());
    let reals = [a, a * a, 0.75.into(), a.to_f32(), x.to_f32(), y.to_f32(), x, y].map(Real::node);
    let integers = [3.into(), a.to_u32(), item.to_u32(), item, y.to_bits()].map(Int::node);
    let truths = [a.gt(1.0), item.lt(200), x.lt(y)].map(Traced::node);
    let mut author =
        Author { random: Random(seed), values: [&reals[..], &integers, &truths].concat() };
    author.write(70, 0);
    TYPES.map(|ty| author.value(ty)).into()
}

#[test]
fn random_programs_agree() {
    let mut random = Random(11);
    let buffers = [(); 2].map(|()| random.column(531, -2.0, 2.0));
    let inputs = Inputs { items: 531, arguments: &[2.5], buffers: &buffers, bins: &[] };
    for batch in 0..4 {
        let kernel = trace(|| {
            let values = (10 * batch..10 * (batch + 1)).flat_map(results);
            Kernel::new(&values.map(store).collect::<Vec<_>>())
        });
        let kernel = if batch % 2 == 0 { kernel.contracted() } else { kernel };
        agrees_with_scalar(&kernel, &[inputs, Inputs { items: 7, arguments: &[0.5], ..inputs }]);
    }
}
