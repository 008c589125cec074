"""Tabulates the kernel's special functions and their derivatives with mpmath.

Run it from anywhere: it rewrites crates/kernel/tests/math/reference.txt. Derivatives are finite
differences in high precision, so they share no formula with the code under test.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import mpmath as mp

Number = Any
Function = Callable[..., Number]

TARGET = Path(__file__).parents[1] / "crates/kernel/tests/math/reference.txt"


def differences(f: Function, point: Sequence[float]) -> list[Number]:
    """The value, the gradient and the Hessian's upper triangle, at the working precision."""
    axes = range(len(point))
    steps = [mp.mpf(min(abs(x), 1) or 1) / 2**90 for x in point]

    def at(*moves: tuple[int, int]) -> Number:
        shifts = [sum(sign for axis, sign in moves if axis == k) for k in axes]
        return f(*(x + shift * step for x, shift, step in zip(point, shifts, steps, strict=True)))

    value = at()
    up, down = ([at((k, sign)) for k in axes] for sign in (1, -1))
    result = [value, *((up[k] - down[k]) / (2 * steps[k]) for k in axes)]
    for j, k in combinations_with_replacement(axes, 2):
        if j == k:
            change = up[k] + down[k] - 2 * value
        else:
            change = sum(s * t * at((j, s), (k, t)) for s in (1, -1) for t in (1, -1)) / 4
        result.append(change / (steps[j] * steps[k]))
    return result


def derivatives(f: Function, point: Sequence[float]) -> list[float]:
    """`differences`, with as many digits as it takes for each of them to count."""
    decades = max(abs(math.log10(abs(x) or 1)) for x in point)
    for digits in 110, 450:
        with mp.workdps(digits + int(4 * decades)):
            result = differences(f, point)
            if all(abs(y) > abs(result[0]) * mp.mpf(10) ** (80 - digits) for y in result):
                break
    return [float(y) for y in result]


def over_x(f: Function, power: int = 1) -> Function:
    """f(x) / x^power, for an f that makes this 1 at zero."""
    return lambda x: f(x) / x**power if x else mp.mpf(1)


def ln_normal_cdf(x: Number) -> Number:
    """The logarithm of Φ(x)."""
    return mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x))


def ln_normal_mass(a: Number, b: Number) -> Number:
    """ln(Φ(b) − Φ(a))."""
    if a < 0 < b:
        return mp.log1p(-mp.ncdf(a) - mp.ncdf(-b))
    return mp.log(abs(mp.ncdf(-abs(a)) - mp.ncdf(-abs(b))))


def normal_quantile(p: Number) -> Number:
    """The x at which Φ(x) = p, by Newton's method on ln Φ."""
    if p >= 0.5:
        return -normal_quantile(1 - p) if p > 0.5 else mp.mpf(0)
    x = -mp.sqrt(-2 * mp.log(2 * p))
    for _ in range(14):
        mass = mp.ncdf(x)
        x -= mp.log(mass / p) * mass / mp.npdf(x)
    return x


def faddeeva(x: Number, y: Number) -> Number:
    """w(x + iy)."""
    z = mp.mpc(x, y)
    return mp.exp(-z * z) * mp.erfc(-1j * z)


def gamma_p(a: Number, x: Number) -> Number:
    """P(a, x), by DLMF 8.5.1."""
    return x**a * mp.exp(-x) * mp.rgamma(a + 1) * mp.hyp1f1(1, a + 1, x, maxterms=10**6)


def around(*switches: float) -> list[float]:
    """Points on both sides of each change of method."""
    return [x * factor for x in switches for factor in (0.999, 1.001)]


SMALL = [1e-30, -1e-9, 0.003, -0.3]
WAVES = [0, *SMALL, 1.1, -4.4, *around(8), -13.0, 100.7, 1e6 + 0.3, 1e15]
GAMMAS = [1e-30, 0.003, 0.5, *around(1, 10), 1.46, 2.000001, 3.7, -1e-9, -0.3, -1.001, -6.7, -100.2]

# Each function with its points, which avoid the zeros of oscillating functions.
CASES: dict[str, tuple[Function, list[Any]]] = {
    "ln_1p": (mp.log1p, [0, *SMALL, -0.999999, 1, 50, 1e100]),
    "exp_m1": (mp.expm1, [0, *SMALL, *around(1, -1), -50, 700]),
    "exprel": (over_x(mp.expm1), [0, *SMALL, *around(1, -1), 30, 705, -800, -1e90]),
    "ln_exprel": (
        lambda x: mp.log(over_x(mp.expm1)(x)),
        [0, *SMALL, *around(2, -2), 30, -30, 800, -800, 1e20, -1e300],
    ),
    "cbrt": (lambda x: mp.sign(x) * mp.cbrt(abs(x)), [*SMALL, 27, -1e100]),
    "tan": (mp.tan, [*SMALL, 1.5707, -4, 1e6]),
    "atan": (mp.atan, [0, *SMALL, *around(1, -1), 7, -1e90]),
    "asin": (mp.asin, [0, *SMALL, *around(0.5, -0.5), 0.9, -1 + 1e-12]),
    "acos": (mp.acos, [0, *SMALL, *around(0.5, -0.5), -0.9, 1 - 1e-12]),
    "sinh": (mp.sinh, [0, *SMALL, *around(1, -1), 20, -700]),
    "cosh": (mp.cosh, [0, *SMALL, 1, 20, -700]),
    "tanh": (mp.tanh, [0, *SMALL, *around(0.5), -3, 20, -300]),
    "asinh": (mp.asinh, [0, *SMALL, 2, *around(1e9), -1e200]),
    "acosh": (mp.acosh, [1 + 1e-12, 1.1, 5, *around(1e9), 1e200]),
    "atanh": (mp.atanh, [0, *SMALL, 0.9, -1 + 1e-12]),
    "erf": (mp.erf, [0, *SMALL, *around(1, -1), 3, -5.9, 26.1]),
    "erfc": (mp.erfc, [0, *SMALL, 1, -2, 4.1, 11.3, 26.1, -26.1]),
    "erfcx": (lambda x: mp.exp(x * x) * mp.erfc(x), [0, *SMALL, 1, -2, 4.1, 30, 1e4, 1e30, -26.1]),
    "ln_normal_cdf": (ln_normal_cdf, [0, *SMALL, 1, -2, 8.3, 36.7, -40, -1e4, -1e30]),
    "normal_quantile": (
        normal_quantile,
        [1e-100, 1e-16, *around(6.2007e-4), 0.025, 0.3, 0.5 + 1e-9, 0.9, 0.9999, 1 - 2**-53],
    ),
    "ln_gamma": (lambda x: mp.loggamma(x).real, [*GAMMAS, 171, 1e30]),
    "gamma": (mp.gamma, [*GAMMAS, *around(24), 60.3, 170.1]),
    "digamma": (mp.digamma, [*GAMMAS, 1.4616321449683623, 171, 1e30]),
    "bessel_j0": (mp.j0, WAVES),
    "bessel_j1": (mp.j1, WAVES),
    **{f"bessel_j{n}": (partial(mp.besselj, n), WAVES) for n in (2, 5)},
    "bessel_j12": (partial(mp.besselj, 12), [0.003, -4.4, *around(12), 30]),
    "jinc": (over_x(lambda x: 2 * mp.j1(x)), WAVES),
    "sinc": (mp.sinc, [*WAVES, *around(1.5)]),
    "spherical_j1c": (over_x(lambda x: 3 * (mp.sin(x) - x * mp.cos(x)), 3), [*WAVES, *around(1.5)]),
    "sine_integral": (mp.si, WAVES),
    "pow": (
        mp.power,
        [(2, 0.3), (0.7, -4.2), (1, 5), (3, 0), (1.0001, 9000), (1e-30, 2.5), (1e10, 29.7),
         (1e-100, -0.7), *((x, 2) for x in around(math.exp(8)))],
    ),
    "hypot": (mp.hypot, [(3, -4), (-1e-9, 2), (1e200, 3e200), (-3e-200, 1e-200)]),
    "atan2": (mp.atan2, [(1, 2), (2, -1), (-1, -3), (-5, 0.1), (1e-9, 1), (1e-9, -1), (1e9, 3e9)]),
    "log_add_exp": (
        lambda a, b: mp.log(mp.exp(a) + mp.exp(b)),
        [(1, 1), (0.3, 2), (0, -50), (1000, 999), (-1000, -1300)],
    ),
    "ln_normal_mass": (
        ln_normal_mass,
        [(-1, 1), (-0.1, 2), (-3, 0.2), (0, 1), (-8, 9), (-30, 12), (10, 11), (40, 41),
         (-1e4, -9999), (1e4, 1e4 + 1e-5), (1e8, 2e8), (1, 1 + 1e-9), (-1e-12, 2e-12),
         *((-0.2, w - 0.2) for w in around(0.5)), *((20 - w, 20 + w) for w in around(1 / 80))],
    ),
    "faddeeva_re": (
        lambda x, y: faddeeva(x, y).real,
        [(0, 0), (0.4, 0), (5.5, 0), (20, 0), (6, 1e-14), (-12, 1e-30), (1400, 1e-9), (1e6, 0.01),
         *((x, y) for x in (0.3, -2.6, 7, 300) for y in around(0.125)),
         (0, 1), (1e-9, 2), (3, 3), (-9, 0.7), (1400, 1), (2, 1e4), (1e20, 3e20), (0.7, -1.2)],
    ),
    "faddeeva_im": (
        lambda x, y: faddeeva(x, y).imag,
        [(0.4, 0), (1e-9, 0.01), (-5.5, 0.1), (1400, 1e-9), (1e-9, 2), (3, 2), (-9, 0.7),
         (1400, 1), (2, 1e4), (0.7, -1.2)],
    ),
    "gamma_p": (
        gamma_p,
        [(0.5, 1e-20), (0.01, 0.3), (0.85, 0.5), (1, 1), (3, 40), (1.7, 300), (30, 2), (500, 480),
         (1e4, 1.01e4), *((0.3, x) for x in around(2)), *((6, x) for x in around(7)),
         *((a, 12) for a in around(10))],
    ),
}  # fmt: skip


def main() -> None:
    """Writes the table."""
    lines = ["# name arguments : value, gradient, Hessian. Written by tools/reference.py."]
    for name, (f, points) in CASES.items():
        for point in points:
            arguments = [float(x) for x in (point if isinstance(point, tuple) else [point])]
            row = [name, *arguments, ":", *derivatives(f, arguments)]
            lines.append(" ".join(map(str, row)))
    TARGET.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
