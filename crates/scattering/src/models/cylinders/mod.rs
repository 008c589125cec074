//! Cylinders, discs and chains.

mod rod;
mod worm;

super::models! {
    barbell,
    capped_cylinder,
    core_shell_bicelle,
    core_shell_bicelle_elliptical,
    core_shell_bicelle_elliptical_belt_rough,
    core_shell_cylinder,
    cylinder,
    elliptical_cylinder,
    flexible_cylinder,
    flexible_cylinder_elliptical,
    hollow_cylinder,
    pearl_necklace,
    pringle,
    stacked_disks,
}
