from oracle import Difference

DIFFERENCES = {
    "hayter_msa": Difference(
        "sasmodels has the physical constants of 1973, which move S by about 1e-5. At strong"
        " coupling its search gives NaN or a wrong root.",
        rtol=3e-5,
        adjust=lambda p: {**p, "temperature": max(p["temperature"], 250.0)},
    ),
    "two_yukawa": Difference(
        "sasmodels can pick an unphysical root under strong repulsion, and it moves a k or a"
        " z1 - z2 that is near zero.",
        adjust=lambda p: {**p, "k1": min(p["k1"], 6.0)},
    ),
}
