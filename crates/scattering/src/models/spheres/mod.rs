//! Spheres, plain and layered.

mod layers;

super::models! {
    adsorbed_layer,
    binary_hard_sphere,
    core_multi_shell,
    core_shell_sphere,
    fuzzy_sphere,
    linear_pearls,
    micromagnetic_ff_3d,
    multilayer_vesicle,
    onion,
    polymer_micelle,
    raspberry,
    sphere,
    spherical_sld,
    superball,
    vesicle,
}
