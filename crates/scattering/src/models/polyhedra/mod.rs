//! Polyhedra.

super::models! {}
