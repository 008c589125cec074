//! Structure factors.

mod baxter;
mod yukawa_closure;

super::models! {
    hardsphere,
    hayter_msa,
    squarewell,
    stickyhardsphere,
    two_yukawa,
}
