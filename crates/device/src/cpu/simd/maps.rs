//! The operations that need no more than a plain loop, which the compiler turns into vectors.

use hessia_kernel::Type::{Bool, F32, F64, U32, U64};
use hessia_kernel::{Array, Op, Type};

use super::{Pass, Set};
use crate::cpu::frame::{Frame, Lane, Mask};
use crate::cpu::tape::{Call, Place, Routine};

/// The lanes in one round of a loop.
pub const CHUNK: usize = 16;

/// The chunks of an operand. A word is one chunk that is read again and again, so one loop serves
/// both kinds of place.
struct Chunks<T> {
    next: *const [T; CHUNK],
    stride: usize,
}

impl<T: Lane> Chunks<T> {
    #[inline(always)]
    fn new(frame: &Frame<'_>, place: Place, spare: &mut Option<[T; CHUNK]>) -> Self {
        if place.is_tile() {
            Self { next: frame.tile(place), stride: 1 }
        } else {
            Self { next: spare.insert([frame.word(place); CHUNK]), stride: 0 }
        }
    }

    /// # Safety
    ///
    /// The spare chunk is alive, and a tile has another chunk of `T`s.
    #[inline(always)]
    unsafe fn take(&mut self) -> [T; CHUNK] {
        let chunk = self.next;
        self.next = chunk.wrapping_add(self.stride);
        // SAFETY: the caller vouches for it.
        unsafe { chunk.read() }
    }
}

/// Sets each lane of the result to `f` of the lane's number and of the operands.
#[inline(always)]
fn sweep<S: Set, A: Lane, B: Lane, C: Lane, R: Lane>(
    simd: S,
    frame: &Frame<'_>,
    call: &Call,
    f: impl Fn(usize, A, B, C) -> R,
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let mut spare = (None, None, None);
            let mut a = Chunks::new(frame, call.operands[0], &mut spare.0);
            let mut b = Chunks::new(frame, call.operands[1], &mut spare.1);
            let mut c = Chunks::new(frame, call.operands[2], &mut spare.2);
            let results = frame.tile::<[R; CHUNK]>(call.results[0]);
            for chunk in 0..frame.valid.div_ceil(CHUNK) {
                // SAFETY: by the tape invariant the tiles have these types and this many chunks.
                let (a, b, c) = unsafe { (a.take(), b.take(), c.take()) };
                let mut result = [R::from_word(0); CHUNK];
                for k in 0..CHUNK {
                    result[k] = f(chunk * CHUNK + k, a[k], b[k], c[k]);
                }
                // SAFETY: likewise, and a result is not a column.
                unsafe { results.add(chunk).write(result) };
            }
        },
    );
}

/// The routine that computes `$value` from up to three operands.
macro_rules! map {
    ($simd:ident, |$a:ident: $A:ty| $value:expr) => {
        map!($simd, |$a: $A, _b: ()| $value)
    };
    ($simd:ident, |$a:ident: $A:ty, $b:ident: $B:ty| $value:expr) => {
        map!($simd, |$a: $A, $b: $B, _c: ()| $value)
    };
    ($simd:ident, |$a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty| $value:expr) => {
        Box::new(move |frame: &Frame<'_>, call: &Call| {
            sweep(
                $simd,
                frame,
                call,
                #[inline(always)]
                |_, $a: $A, $b: $B, $c: $C| $value,
            )
        })
    };
}

pub fn routine<S: Set>(simd: S, pass: Pass) -> Routine {
    match pass {
        Pass::Copy(ty) | Pass::Apply(Op::Reinterpret(_), ty) => match ty {
            F64 | U64 => map!(simd, |a: u64| a),
            F32 | U32 => map!(simd, |a: u32| a),
            Bool => map!(simd, |a: Mask| a),
        },
        Pass::Apply(Op::Select, F64 | U64) => select::<S, u64>(simd),
        Pass::Apply(Op::Select, F32 | U32) => select::<S, u32>(simd),
        Pass::Apply(Op::Select, Bool) => select::<S, Mask>(simd),
        Pass::Apply(Op::Cast(to), from) => cast(simd, from, to),
        Pass::Apply(op, ty) => apply(simd, op, ty),
        Pass::Item => Box::new(move |frame: &Frame<'_>, call: &Call| {
            let first = frame.first;
            sweep(simd, frame, call, move |lane, (), (), ()| (first + lane) as u64);
        }),
        Pass::Lookup { buffer, index: U64 } => lookup::<S, u64>(simd, buffer),
        Pass::Lookup { buffer, .. } => lookup::<S, u32>(simd, buffer),
        Pass::SinCos(_) => unreachable!("it is an elementary function"),
    }
}

fn select<S: Set, T: Lane>(simd: S) -> Routine {
    map!(simd, |a: Mask, b: T, c: T| if a.is_set() { b } else { c })
}

fn lookup<S: Set, I: Lane + Into<u64>>(simd: S, buffer: usize) -> Routine {
    fn gather<S: Set, I: Lane + Into<u64>, T: Lane>(
        simd: S,
        frame: &Frame<'_>,
        call: &Call,
        table: &[T],
    ) {
        let last = table.len().checked_sub(1).expect("a table has an entry") as u64;
        sweep(simd, frame, call, move |_, index: I, (), ()| {
            // SAFETY: the index is at most that of the last entry.
            *unsafe { table.get_unchecked(index.into().min(last) as usize) }
        });
    }
    Box::new(move |frame: &Frame<'_>, call: &Call| match frame.arrays[buffer] {
        Array::F64(table) => gather::<S, I, _>(simd, frame, call, table),
        Array::F32(table) => gather::<S, I, _>(simd, frame, call, table),
        Array::U32(table) => gather::<S, I, _>(simd, frame, call, table),
        Array::U64(table) => gather::<S, I, _>(simd, frame, call, table),
    })
}

fn apply<S: Set>(simd: S, op: Op, ty: Type) -> Routine {
    macro_rules! ordered {
        ($T:ty, $($pattern:pat => $routine:expr,)*) => {
            match op {
                Op::Min => map!(simd, |a: $T, b: $T| if a < b { a } else { b }),
                Op::Max => map!(simd, |a: $T, b: $T| if a > b { a } else { b }),
                Op::Less => map!(simd, |a: $T, b: $T| Mask::from(a < b)),
                Op::LessEqual => map!(simd, |a: $T, b: $T| Mask::from(a <= b)),
                Op::Equal => map!(simd, |a: $T, b: $T| Mask::from(a == b)),
                $($pattern => $routine,)*
                _ => panic!("{op:?} takes no {ty:?}"),
            }
        };
    }
    macro_rules! integer {
        ($T:ty, $Wide:ty) => {
            ordered! { $T,
                Op::Add => map!(simd, |a: $T, b: $T| a.wrapping_add(b)),
                Op::Sub => map!(simd, |a: $T, b: $T| a.wrapping_sub(b)),
                Op::Mul => map!(simd, |a: $T, b: $T| a.wrapping_mul(b)),
                Op::Div => map!(simd, |a: $T, b: $T| a.checked_div(b).unwrap_or(0)),
                Op::And => map!(simd, |a: $T, b: $T| a & b),
                Op::Or => map!(simd, |a: $T, b: $T| a | b),
                Op::Xor => map!(simd, |a: $T, b: $T| a ^ b),
                Op::Not => map!(simd, |a: $T| !a),
                Op::ShiftLeft => map!(simd, |a: $T, b: $T| a.wrapping_shl(b as u32)),
                Op::ShiftRight => map!(simd, |a: $T, b: $T| a.wrapping_shr(b as u32)),
                Op::MulHigh => map!(simd, |a: $T, b: $T| {
                    ((<$Wide>::from(a) * <$Wide>::from(b)) >> <$T>::BITS) as $T
                }),
            }
        };
    }
    match (ty, op) {
        (F64, _) => ordered!(f64, Op::Floor => map!(simd, |a: f64| a.floor()),),
        (F32, _) => ordered!(f32, Op::Floor => map!(simd, |a: f32| a.floor()),),
        (U64, _) => integer!(u64, u128),
        (U32, _) => integer!(u32, u64),
        (Bool, Op::And) => map!(simd, |a: Mask, b: Mask| Mask(a.0 & b.0)),
        (Bool, Op::Or) => map!(simd, |a: Mask, b: Mask| Mask(a.0 | b.0)),
        (Bool, Op::Xor) => map!(simd, |a: Mask, b: Mask| Mask(a.0 ^ b.0)),
        (Bool, Op::Not) => map!(simd, |a: Mask| Mask(!a.0)),
        (Bool, _) => panic!("{op:?} takes no {ty:?}"),
    }
}

fn cast<S: Set>(simd: S, from: Type, to: Type) -> Routine {
    match (from, to) {
        (F64, F32) => map!(simd, |a: f64| a as f32),
        (F64, U32) => map!(simd, |a: f64| saturated(a)),
        (F64, U64) => map!(simd, |a: f64| a as u64),
        (F32, F64) => map!(simd, |a: f32| f64::from(a)),
        (F32, U32) => map!(simd, |a: f32| saturated(a.into())),
        (F32, U64) => map!(simd, |a: f32| a as u64),
        (U32, F64) => map!(simd, |a: u32| f64::from(a)),
        (U32, F32) => map!(simd, |a: u32| a as f32),
        (U32, U64) => map!(simd, |a: u32| u64::from(a)),
        (U64, F64) => map!(simd, |a: u64| a as f64),
        (U64, F32) => map!(simd, |a: u64| a as f32),
        (U64, U32) => map!(simd, |a: u64| a as u32),
        _ => panic!("there is no cast from {from:?} to {to:?}"),
    }
}

/// `x as u32`, in a form that the compiler turns into vectors.
#[inline(always)]
fn saturated(x: f64) -> u32 {
    let largest = f64::from(u32::MAX);
    let x = if x > 0.0 { x } else { 0.0 };
    let x = if x < largest { x } else { largest };
    (x.floor() + (1u64 << 52) as f64).to_bits() as u32
}
