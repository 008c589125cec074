//! Boxes.

mod cuboid;

super::models! {
    core_shell_parallelepiped,
    hollow_rectangular_prism,
    hollow_rectangular_prism_thin_walls,
    parallelepiped,
    rectangular_prism,
}
