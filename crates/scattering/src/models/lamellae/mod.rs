//! Sheets and their stacks.

mod sheet;

super::models! {
    lamellar,
    lamellar_hg,
    lamellar_hg_stack_caille,
    lamellar_stack_caille,
    lamellar_stack_paracrystal,
}
