//! Structure factors.

mod baxter;

super::models! {
    hardsphere,
    squarewell,
    stickyhardsphere,
}
