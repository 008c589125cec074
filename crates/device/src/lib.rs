//! Runs Hessia's kernels on SIMD cores, CUDA and OpenCL.
