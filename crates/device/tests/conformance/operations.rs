//! Every operation on every type, with operands that are columns, uniforms and constants.

use hessia_kernel::Type::{Bool, F32, F64, U32, U64};
use hessia_kernel::{Array, Int, Kernel, Node, Op, Real, Sink, Traced, Type, Word, trace};

use crate::harness::{Inputs, Random, Subject, agrees_with_scalar, on_each_device, ulps};

const TRANSCENDENTAL: [Op; 4] = [Op::Exp, Op::Log, Op::Sin, Op::Cos];

/// The operations on `ty` whose results are defined to the bit.
pub fn exact_operations(ty: Type) -> Vec<Op> {
    use Op::*;
    let logic = [And, Or, Xor, Not];
    let (twin, own) = match ty {
        Bool => return [&logic[..], &[Select]].concat(),
        F64 | F32 => {
            let own = vec![Neg, Abs, Floor, Sqrt, MulAdd, MulSub, NegMulAdd];
            (if ty == F64 { U64 } else { U32 }, own)
        }
        U64 | U32 => {
            let own = [&logic[..], &[ShiftLeft, ShiftRight, MulHigh]].concat();
            (if ty == U64 { F64 } else { F32 }, own)
        }
    };
    let shared = [Add, Sub, Mul, Div, Min, Max, Less, LessEqual, Equal, Select, Reinterpret(twin)];
    let casts = [F64, F32, U32, U64].into_iter().filter(|&to| to != ty).map(Cast);
    shared.into_iter().chain(own).chain(casts).collect()
}

fn special_values(ty: Type) -> Vec<Word> {
    if !ty.is_float() {
        let mask = if ty == U64 { u64::MAX } else { u32::MAX.into() };
        let small = [0, 1, 2, 3, 31, 32, 33, 63, 64, 65, (1 << 24) + 1, 1 << 31, (1 << 32) - 1];
        // The last is rounded wrongly on a way to `f32` that passes through `f64`.
        let large = [1 << 32, (1 << 53) + 1, 1 << 63, u64::MAX, (1 << 60) + (1 << 36) + 1];
        return small.into_iter().chain(large).map(|word| word & mask).collect();
    }
    let [largest, normal] = if ty == F64 {
        [f64::MAX, f64::MIN_POSITIVE]
    } else {
        [f32::MAX, f32::MIN_POSITIVE].map(f64::from)
    };
    let powers = [31, 32, 52, 63, 64].map(|power| 2f64.powi(power));
    let sizes = [0.0, 0.5, 1.0, 2.5, ty.number(1), normal, largest, f64::INFINITY, 4294967295.5];
    let signed = sizes.into_iter().chain(powers).flat_map(|x| [x, -x]);
    signed.chain([f64::NAN]).map(|x| ty.word(x)).collect()
}

fn random_value(ty: Type, random: &mut Random) -> Word {
    let bits = random.word() >> if matches!(ty, F64 | U64) { 0 } else { 32 };
    match (ty.is_float(), random.below(3)) {
        (_, 0) => bits,
        (true, 1) => ty.word(random.between(-4.0, 4.0)),
        (true, _) => ty.word(random.between(-1.0, 45.0).exp()),
        (false, _) => bits >> random.below(64),
    }
}

/// A value of type `ty` made of the lowest bits of an integer.
fn from_bits(ty: Type, bits: Int) -> Node {
    match ty {
        F64 => Real::from_bits(bits.to_u64()).node(),
        F32 => Real::from_bits(bits.to_u32()).node(),
        U64 => bits.to_u64().node(),
        U32 => bits.to_u32().node(),
        Bool => (bits & 1).equals(1).node(),
    }
}

/// A sink that stores a value of any type.
pub fn store(value: Node) -> Sink<Node> {
    let number = || hessia_kernel::Bool::from_node(value).select_int(1, 0).node();
    Sink::Store(if value.ty() == Bool { number() } else { value })
}

fn check_exact_operations(ty: Type) {
    let stored = if ty == Bool { U32 } else { ty };
    let mut random = Random(1);
    let special = special_values(stored);
    let n = special.len();
    // Every pair of special values meets, then come random ones.
    let pick = |column: usize, row: usize| [row % n, row / n, (row + 5 * (row / n)) % n][column];
    let items = n * n + 700;
    let mut column = |k: usize| {
        let word = |row| match row < n * n {
            true => special[pick(k, row)],
            false => random_value(stored, &mut random),
        };
        Array::from_words(stored, (0..items).map(word))
    };
    let buffers = [column(0), column(1), column(2)];
    let kernel = trace(|| {
        let column = |k: usize, ty| match ty {
            Bool => from_bits(Bool, Int::item() >> k as u32),
            _ => Node::column(k, ty),
        };
        let uniform = |k, ty| from_bits(ty, Real::argument(k).to_bits());
        let constant = |k: usize, ty: Type| Node::constant(ty, ty.word([7.0, 3.3, 37.0][k]));
        let mut sinks = Vec::new();
        for op in exact_operations(ty) {
            // Each bit of `varying` makes one operand a column.
            for varying in 1..1 << op.arity() {
                for fixed in [&uniform as &dyn Fn(usize, Type) -> Node, &constant] {
                    let operand = |k: usize| {
                        let ty = if (op, k) == (Op::Select, 0) { Bool } else { ty };
                        if varying >> k & 1 == 1 { column(k, ty) } else { fixed(k, ty) }
                    };
                    let operands: Vec<Node> = (0..op.arity()).map(operand).collect();
                    sinks.push(store(Node::apply(op, &operands)));
                }
            }
        }
        sinks.sort_by_key(Sink::values);
        sinks.dedup();
        Kernel::new(&sinks)
    });
    let arguments: Vec<[f64; 3]> =
        (0..n).map(|k| [k, k + 1, 3 * k].map(|k| f64::from_bits(special[k % n]))).collect();
    let inputs = Inputs { items, buffers: &buffers, ..Inputs::default() };
    let runs: Vec<_> = arguments.iter().map(|arguments| Inputs { arguments, ..inputs }).collect();
    agrees_with_scalar(&kernel, &runs);
}

#[test]
fn f64_operations_are_exact() {
    check_exact_operations(F64);
}

#[test]
fn f32_operations_are_exact() {
    check_exact_operations(F32);
}

#[test]
fn u64_operations_are_exact() {
    check_exact_operations(U64);
}

#[test]
fn u32_operations_are_exact() {
    check_exact_operations(U32);
}

#[test]
fn bool_operations_are_exact() {
    check_exact_operations(Bool);
}

fn transcendental_arguments(ty: Type) -> Array {
    let mut random = Random(2);
    let mut words = special_values(ty);
    let narrow = [(-1e-6, 1e-6), (0.999, 1.001), (-2.0, 2.0), (-110.0, 110.0), (-1e4, 1e4)];
    let limits = [(87.0, 89.5), (-105.0, -86.0), (707.0, 711.0), (-750.0, -700.0)];
    for (low, high) in narrow.into_iter().chain(limits).chain([(-1e6, 1e6), (-1e10, 1e10)]) {
        words.extend((0..4000).map(|_| ty.word(random.between(low, high))));
    }
    // Beside the zeros of the sine and cosine, the reduction of the argument cancels most digits.
    let turns = (1..2000).chain((0..4000).map(|k| random.below(2 << (k % 30))));
    words.extend(turns.map(|k| ty.word(k as f64 * std::f64::consts::FRAC_PI_2)));
    words.extend((0..1000).map(|k| random.word() >> (if ty == F64 { 12 } else { 41 } + k % 20)));
    words.extend((0..20_000).map(|_| random_value(ty, &mut random)));
    Array::from_words(ty, words.into_iter())
}

#[test]
fn transcendental_functions_are_within_two_ulps() {
    let [wide, narrow] = [F64, F32].map(transcendental_arguments);
    let buffers = [wide.clone(), narrow.clone(), wide.clone(), narrow.clone(), wide, narrow];
    // A sine and a cosine may take another path when they share their argument.
    let shared = TRANSCENDENTAL.into_iter().flat_map(|op| [(op, 0), (op, 1)]);
    let cases: Vec<_> =
        shared.chain([(Op::Sin, 2), (Op::Sin, 3), (Op::Cos, 4), (Op::Cos, 5)]).collect();
    let kernel = trace(|| {
        let sink = |&(op, k): &(Op, usize)| {
            Sink::Store(Node::apply(op, &[Node::column(k, buffers[k].ty())]))
        };
        Kernel::new(&cases.iter().map(sink).collect::<Vec<_>>())
    });
    let inputs = Inputs { items: buffers[0].len(), buffers: &buffers, ..Inputs::default() };
    let expected = Subject::reference(&kernel).run(inputs).stores;
    on_each_device(&kernel, |subject| {
        let found = subject.run(inputs).stores;
        for ((&(op, k), found), expected) in cases.iter().zip(found).zip(&expected) {
            let ty = expected.ty();
            for row in 0..inputs.items {
                let words = [buffers[k].word(row), found.word(row), expected.word(row)];
                let [x, found, expected] = words.map(|word| ty.number(word));
                assert!(
                    ulps(ty, words[1], words[2]) <= 2,
                    "{}: {op:?} of the {ty:?} {x:e} is {found:e}, not {expected:e}",
                    subject.label
                );
            }
        }
    });
}

#[test]
fn lookups_stop_at_the_last_entry() {
    let types = [F64, F32, U32, U64];
    let kernel = trace(|| {
        let item = Int::item();
        let fixed = [Real::argument(0).to_u32(), Int::from(2), Int::wide(1 << 40)];
        let varying = [item, item.to_u32(), item << 32, item << 62, !item.to_u32()];
        let mut sinks = vec![Sink::Store(Real::table(&[2.0, 3.0, 5.0], item).node())];
        for index in varying.into_iter().chain(fixed) {
            sinks.extend((0..4).map(|k| Sink::Store(Node::lookup(k, types[k], index))));
        }
        Kernel::new(&sinks)
    });
    let tables = [1, 37].map(|length| {
        types.map(|ty| Array::from_words(ty, (0..length).map(|k| ty.word(f64::from(k * k + 1)))))
    });
    let inputs = Inputs { items: 101, arguments: &[5.0], ..Inputs::default() };
    agrees_with_scalar(&kernel, &tables.each_ref().map(|buffers| Inputs { buffers, ..inputs }));
}
