//! Library code in the kernel language: special functions and random numbers.
