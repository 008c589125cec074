//! The special functions and the random numbers.

mod functions;
mod limits;
mod random;
mod reference;
