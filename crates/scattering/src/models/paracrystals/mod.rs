//! Cubic lattices with disorder.

mod lattice;

super::models! {
    bcc_paracrystal,
    fcc_paracrystal,
    sc_paracrystal,
}
