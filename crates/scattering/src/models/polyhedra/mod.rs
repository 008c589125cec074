//! Polyhedra.

mod simplex;

super::models! {
    prism,
    tetrahedron,
    truncated_octahedron,
    truncated_tetrahedron,
}
