//! Cubic lattices with disorder.

super::models! {}
