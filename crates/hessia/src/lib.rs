//! Fits physics models to data, with exact derivatives, on SIMD cores and GPUs.
