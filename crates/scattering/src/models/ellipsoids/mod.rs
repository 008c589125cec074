//! Ellipsoids.

super::models! {}
