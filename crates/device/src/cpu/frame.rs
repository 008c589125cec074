//! The memory in which a tape runs on one tile.

use hessia_kernel::{Array, Word};

use super::prefetch::Upcoming;
use super::tape::Place;

/// What one lane of a tile holds.
pub trait Lane: Copy + 'static {
    fn from_word(word: Word) -> Self;
}

/// A `Bool` in a lane: all ones or all zeros.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Mask(pub i32);

impl From<bool> for Mask {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self(-i32::from(value))
    }
}

impl Mask {
    #[inline(always)]
    pub fn is_set(self) -> bool {
        self.0 < 0
    }
}

macro_rules! lanes {
    ($($ty:ty: |$word:pat_param| $value:expr;)*) => {$(
        impl Lane for $ty {
            #[inline(always)]
            fn from_word($word: Word) -> Self {
                $value
            }
        }
    )*};
}

lanes! {
    f64: |word| f64::from_bits(word);
    f32: |word| f32::from_bits(word as u32);
    u64: |word| word;
    u32: |word| word as u32;
    Mask: |word| (word != 0).into();
    (): |_| {};
}

/// Where an array's first entry is.
pub fn address(array: &Array) -> *const u8 {
    match array {
        Array::F64(values) => values.as_ptr().cast(),
        Array::F32(values) => values.as_ptr().cast(),
        Array::U32(values) => values.as_ptr().cast(),
        Array::U64(values) => values.as_ptr().cast(),
    }
}

/// The addresses of a tape's places, and the extent of the current tile.
///
/// A tile's lanes are initialised up to the next multiple of the tape's granule. Those from
/// `valid` on hold anything, and must not reach a sink or decide a jump.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub(super) tiles: *const *mut u8,
    pub(super) words: *mut Word,
    /// One vector for each sum.
    pub(super) sums: *mut f64,
    pub(super) upcoming: &'a Upcoming,
    pub arrays: &'a [&'a Array],
    /// The item in the first lane.
    pub first: usize,
    pub valid: usize,
}

impl Frame<'_> {
    /// The first lanes of the runs of `length` lanes that cover the valid ones.
    #[inline(always)]
    pub fn starts(&self, length: usize) -> impl Iterator<Item = usize> + use<> {
        (0..self.valid.div_ceil(length)).map(move |run| run * length)
    }

    /// Asks for a little more of the next tile's columns. Long loops call this as they go, so that
    /// the memory works while the processor does.
    #[inline(always)]
    pub fn prefetch(&self) {
        self.upcoming.request_next();
    }

    /// The first lane of a tile of the frame's tape.
    #[inline(always)]
    pub fn tile<T>(&self, place: Place) -> *mut T {
        // SAFETY: by the tape invariant, `tiles` has an entry for each of the tape's tiles.
        unsafe {
            std::hint::assert_unchecked(place.is_tile());
            self.tiles.add(place.number()).read().cast()
        }
    }

    /// The value in a word of the frame's tape.
    #[inline(always)]
    pub fn word<T: Lane>(&self, place: Place) -> T {
        // SAFETY: by the tape invariant, `words` has an entry for each of the tape's words.
        T::from_word(unsafe { self.words.add(place.number()).read() })
    }

    #[inline(always)]
    pub fn set_word(&self, place: Place, word: Word) {
        // SAFETY: as for `word`, and no reference to a word is ever made.
        unsafe { self.words.add(place.number()).write(word) }
    }

    /// The valid lanes of a tile.
    ///
    /// # Safety
    ///
    /// The tile has `T`'s width, and is not written while the slice lives.
    #[inline(always)]
    pub unsafe fn values<T: Lane>(&self, place: Place) -> &[T] {
        // SAFETY: the tile has at least `valid` initialised lanes; the caller vouches for the rest.
        unsafe { std::slice::from_raw_parts(self.tile(place), self.valid) }
    }
}
