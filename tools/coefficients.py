"""Derives the polynomial coefficients of the kernel's special functions.

Run it from anywhere: it rewrites crates/kernel/src/math/coefficients.rs.
"""

import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mpmath as mp

Number = Any
Table = tuple[str, str, list[Number] | Number]

TARGET = Path(__file__).parents[1] / "crates/kernel/src/math/coefficients.rs"
mp.mp.dps = 60


def economised(
    f: Callable[[Number], Number], low: Number, high: Number, tolerance: float
) -> list[Number]:
    """The shortest Chebyshev series within `tolerance` of f on [low, high], in powers of x."""
    count = 56
    centre, radius = (mp.mpf(high) + low) / 2, (mp.mpf(high) - low) / 2
    angles = [mp.pi * (j + 0.5) / count for j in range(count)]
    values = [f(centre + radius * mp.cos(angle)) for angle in angles]
    series = [mp.fdot(values, [mp.cos(k * a) for a in angles]) * 2 / count for k in range(count)]
    series[0] /= 2
    dropped = 0
    while (dropped := dropped + abs(series[-1])) < tolerance:
        series.pop()
    if len(series) > count - 4:
        raise ArithmeticError("the series has not converged")

    def times_t(p: list[Number]) -> list[Number]:
        return [(a - centre * b) / radius for a, b in zip([0, *p[:-1]], p, strict=True)]

    basis = [mp.mpf(1)] + [mp.mpf(0)] * (len(series) - 1)
    previous, total = times_t(basis), [0] * len(series)
    for c in series:
        total = [t + c * b for t, b in zip(total, basis, strict=True)]
        previous, basis = basis, [2 * a - b for a, b in zip(times_t(basis), previous, strict=True)]
    return total


def even(f: Callable[[Number], Number], limit: Number, tolerance: float) -> list[Number]:
    """An even function on [-limit, limit], in powers of x²."""
    return economised(lambda s: f(mp.sqrt(s)), 0, mp.mpf(limit) ** 2, tolerance)


def least_squares(samples: list[tuple[Number, Number, Number]], count: int) -> list[Number]:
    """The real polynomial nearest to complex samples, each a point, a value and a weight."""
    columns = [[weight * t**k for t, _, weight in samples] for k in range(count)]
    values = [weight * value for _, value, weight in samples]
    gram = mp.matrix([[mp.fdot(a, b, conjugate=True).real for a in columns] for b in columns])
    return list(mp.lu_solve(gram, [mp.fdot(values, b, conjugate=True).real for b in columns]))


def erfcx(x: Number) -> Number:
    """exp(x²) erfc(x)."""
    return mp.exp(x * x) * mp.erfc(x)


def elementary() -> Iterator[Table]:
    """Exponentials and inverse trigonometric functions near zero."""
    yield (
        "EXPREL",
        "`(eˣ − 1 − x) / x²` for `|x| ≤ 1`, in powers of `x`.",
        economised(lambda x: (mp.expm1(x) - x) / x**2, -1, 1, 2e-17),
    )
    yield (
        "LN_EXPREL",
        "`(ln((eˣ − 1) / x) − x/2) / x²` for `|x| ≤ 2`, in powers of `x²`.",
        even(lambda x: (mp.log(mp.expm1(x) / x) - x / 2) / x**2, 2, 2e-18),
    )
    for name, f, limit in ("sinh", mp.sinh, 1), ("atan", mp.atan, 1), ("asin", mp.asin, 0.5):
        yield (
            name.upper(),
            f"`({name} x − x) / x³` for `|x| ≤ {limit}`, in powers of `x²`.",
            even(lambda x, f=f: (f(x) - x) / x**3, limit, 5e-17 / limit**2),
        )


def error_function() -> Iterator[Table]:
    """The error function near zero, and its scaled complement everywhere."""
    yield (
        "ERF",
        "`erf(x) / x` for `|x| ≤ 1`, in powers of `x²`.",
        even(lambda x: mp.erf(x) / x, 1, 3e-17),
    )
    pole = 4
    yield "ERFCX_POLE", "The `K` of [`ERFCX`].", pole

    def scaled(t: Number) -> Number:
        x = pole * (1 + t) / (1 - t)
        return (x + pole) * erfcx(x)

    yield (
        "ERFCX",
        "`(x + K) erfcx(x)` for `x ≥ 0`, in powers of `(x − K) / (x + K)`.",
        economised(scaled, -1, 1, 3e-17),
    )


def faddeeva(pole: float = 5.0, count: int = 36) -> Iterator[Table]:
    """The remainders of Faddeeva's function above a strip and of Dawson's integral within it."""
    strip, c, kappa = mp.mpf(1) / 8, 1 / mp.sqrt(mp.pi), 1 / mp.mpf(2 * pole**2)
    yield "FADDEEVA_STRIP", "The `Im z` from which [`FADDEEVA`] holds.", strip
    yield "FADDEEVA_POLE", "The `K` of [`FADDEEVA`].", pole
    # The error of an analytic function is greatest on the edge of its region.
    samples = []
    for j in range(3 * count):
        zeta = mp.mpc(strip, pole * mp.tan(mp.pi / 2 * (j + 0.5) / (3 * count)))
        s, w = pole / (zeta + pole), erfcx(zeta)
        head = 1 + s + (1 - kappa) * s**2 + (1 - 3 * kappa) * s**3
        second = 2 * w + 4 * zeta * (zeta * w - c)
        on_real_part = c / pole * abs(s) ** 5 / w.real
        on_second = 4 * c * pole * abs(s**3 * (1 - s) ** 2 / second)
        remainder = (w * pole / (c * s) - head) / s**4
        samples.append((1 - 2 * s, remainder, on_real_part + on_second / 100))
    yield (
        "FADDEEVA",
        "The remainder `T` of Faddeeva's function, in powers of `1 − 2s`.",
        least_squares(samples, count),
    )
    square = mp.mpf(24)
    yield "DAWSON_POLE", "The `L²` of [`DAWSON`].", square

    def remainder_of_dawson(t: Number) -> Number:
        s = (1 - t) / 2
        x = mp.sqrt(square / s - square)
        dawson = mp.exp(-x * x) * mp.erfi(x) / (2 * c)
        return (2 * dawson * square / (x * s) - 1 - (1 + 1 / (2 * square)) * s) / s**2

    yield (
        "DAWSON",
        "The remainder `T` of Dawson's integral, in powers of `1 − 2s`.",
        economised(remainder_of_dawson, -1, 1, 1e-15),
    )


def main() -> None:
    """Writes every table."""
    lines = ["//! Polynomial coefficients, lowest power first. Written by `tools/coefficients.py`."]
    for group in elementary, error_function, faddeeva:
        for name, doc, value in group():
            if isinstance(value, list):
                kind, text = f"[f64; {len(value)}]", repr([float(c) for c in value])
            else:
                kind, text = "f64", repr(float(value))
            lines += ["", f"/// {doc}", f"pub const {name}: {kind} = {text};"]
    TARGET.write_text("\n".join(lines) + "\n", encoding="utf-8")
    subprocess.run(["rustfmt", TARGET], check=True)  # noqa: S603, S607


if __name__ == "__main__":
    main()
