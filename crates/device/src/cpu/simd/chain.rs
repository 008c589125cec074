//! Runs of arithmetic, interpreted on a strip of lanes that stays in vector registers.
//!
//! A value that only the next link reads is never stored. That fuses polynomials, linear
//! combinations, products and the sums that they end in, with no list of patterns.

use std::hint::black_box;

use fearless_simd::prelude::*;

use super::Set;
use super::pack::{Float, Pack};
use crate::cpu::frame::Frame;
use crate::cpu::tape::{Form, Link, Place};

/// The vectors in a strip: as many as leave room in sixteen registers, since finding a link's code
/// and operands costs the same for any number.
pub const VECTORS: usize = 12;

type Strip<S, T> = Pack<S, T, VECTORS>;

pub fn run<S: Set, T: Float>(simd: S, frame: &Frame<'_>, links: &[Link]) {
    simd.vectorize(
        #[inline(always)]
        || {
            let frame = *frame;
            let mut x = Strip::<S, T>::splat(simd, T::default());
            for start in frame.starts(Strip::<S, T>::LANES) {
                frame.prefetch();
                let cursor = Cursor { simd, frame, start };
                for link in links {
                    x = cursor.follow(link, x);
                }
            }
        },
    );
}

/// A strip of the frame's tiles.
#[derive(Clone, Copy)]
struct Cursor<'a, S> {
    simd: S,
    frame: Frame<'a>,
    start: usize,
}

impl<S: Set> Cursor<'_, S> {
    #[inline(always)]
    fn read<T: Float>(&self, place: Place, is_tile: bool) -> Strip<S, T> {
        if is_tile {
            // SAFETY: by the tape invariant it is a tile of `T`s, whose lanes are whole strips.
            unsafe { Pack::load(self.simd, self.frame.tile::<T>(place).add(self.start)) }
        } else {
            Pack::splat(self.simd, self.frame.word(place))
        }
    }

    #[inline(always)]
    fn follow<T: Float>(&self, link: &Link, mut x: Strip<S, T>) -> Strip<S, T> {
        if link.load.is_tile() {
            x = self.read(link.load, true);
        }
        // The tests of `link.code` are compiled into one table of jumps.
        macro_rules! cases {
            ($done:lifetime, $($form:ident($($b:ident $(, $c:ident)?)?) => $value:expr;)*) => {
                $(cases!(@ $done, $form($($b $(, $c)?)?), $value);)*
            };
            (@ $done:lifetime, $form:ident(), $value:expr) => {
                cases!(@ $done, $form, _b: false, _c: false, $value)
            };
            (@ $done:lifetime, $form:ident($b:ident), $value:expr) => {
                cases!(@ $done, $form, $b: false, _c: false, $value);
                cases!(@ $done, $form, $b: true, _c: false, $value);
            };
            (@ $done:lifetime, $form:ident($b:ident, $c:ident), $value:expr) => {
                cases!(@ $done, $form, $b: false, $c: false, $value);
                cases!(@ $done, $form, $b: true, $c: false, $value);
                cases!(@ $done, $form, $b: false, $c: true, $value);
                cases!(@ $done, $form, $b: true, $c: true, $value);
            };
            (@ $done:lifetime, $form:ident, $b:ident: $bt:expr, $c:ident: $ct:expr, $value:expr) => {
                if link.code == Form::$form.code($bt, $ct) {
                    let ($b, $c) = (self.read::<T>(link.b, $bt), self.read::<T>(link.c, $ct));
                    break $done $value;
                }
            };
        }
        x = 'done: {
            cases! { 'done,
                Add(b) => x + b;
                Sub(b) => x - b;
                SubFrom(b) => b - x;
                Mul(b) => x * b;
                Div(b) => x / b;
                DivInto(b) => b / x;
                Square() => x * x;
                Neg() => -x;
                Abs() => x.abs();
                Sqrt() => x.sqrt();
                MulAdd(b, c) => x.mul_add(b, c);
                MulSub(b, c) => x.mul_add(b, -c);
                NegMulAdd(b, c) => (-x).mul_add(b, c);
                AddProduct(b, c) => b.mul_add(c, x);
                SubFromProduct(b, c) => b.mul_add(c, -x);
                SubProduct(b, c) => (-b).mul_add(c, x);
                Sum() => self.add_to_sum(link.sum, x, None);
            }
            // These read their operand only once they know whether to mask it.
            if link.code == Form::Dot.code(true, false) {
                break 'done self.add_to_sum(link.sum, x, Some((link.b, true)));
            }
            if link.code == Form::Dot.code(false, false) {
                break 'done self.add_to_sum(link.sum, x, Some((link.b, false)));
            }
            x
        };
        if link.store.is_tile() {
            // SAFETY: as in `read`, and the tiles that are written are not columns.
            unsafe { x.store(self.frame.tile::<T>(link.store).add(self.start)) }
        }
        x
    }

    /// Adds the valid lanes of `x`, or of its product with `factor`, to a sum. Returns `x`, in the valid lanes.
    #[inline(always)]
    fn add_to_sum<T: Float>(
        &self,
        sum: u32,
        mut x: Strip<S, T>,
        factor: Option<(Place, bool)>,
    ) -> Strip<S, T> {
        if size_of::<T>() != size_of::<f64>() {
            return x;
        }
        let valid = self.frame.valid - self.start;
        let total = if valid >= Strip::<S, T>::LANES {
            match factor {
                Some((b, is_tile)) => total(x, Some(self.read(b, is_tile))),
                None => total(x, None),
            }
        } else {
            x = x.first(valid);
            // If the compiler sees the same loads in both arms, it makes them early and spills them.
            match factor {
                Some((b, is_tile)) => total(x, Some(self.read(black_box(b), is_tile).first(valid))),
                None => total(x, None),
            }
        };
        // SAFETY: `T` is `f64`, and by the tape invariant the frame has a vector for this sum.
        unsafe {
            let sum = self.frame.sums.cast::<T>().add(sum as usize * Pack::<S, T, 1>::LANES);
            (Pack::load(self.simd, sum) + total).store(sum);
        }
        x
    }
}

/// The sum of the vectors of `x`, or of its product with `factor`.
#[inline(always)]
fn total<S: Set, T: Float>(x: Strip<S, T>, factor: Option<Strip<S, T>>) -> Pack<S, T, 1> {
    // The registers that a strip leaves free, each with a chain of its own.
    let mut parts = [x.0[0]; 4];
    for k in 0..VECTORS {
        parts[k % 4] = match factor {
            Some(factor) if k < 4 => x.0[k] * factor.0[k],
            Some(factor) => x.0[k].mul_add(factor.0[k], parts[k % 4]),
            None if k < 4 => x.0[k],
            None => x.0[k] + parts[k % 4],
        };
    }
    Pack([(parts[0] + parts[1]) + (parts[2] + parts[3])])
}
