"""Derives the polynomial coefficients of the kernel's special functions.

Run it from anywhere: it rewrites crates/kernel/src/math/coefficients.rs.
"""

import textwrap
from collections.abc import Callable, Iterator
from functools import partial, reduce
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


def pinned(p: list[Number], value: float) -> list[float]:
    """The polynomial, moved by a rounding error so that Horner's rule gives `value` at −1."""
    rest = [float(c) for c in p[1:]]
    return [value + reduce(lambda total, c: c - total, reversed(rest)), *rest]


def least_squares(samples: list[tuple[Number, Number, Number]], count: int) -> list[Number]:
    """The real polynomial nearest to complex samples, each a point, a value and a weight."""
    columns = [[weight * t**k for t, _, weight in samples] for k in range(count)]
    values = [weight * value for _, value, weight in samples]
    gram = mp.matrix([[mp.fdot(a, b, conjugate=True).real for a in columns] for b in columns])
    return list(mp.lu_solve(gram, [mp.fdot(values, b, conjugate=True).real for b in columns]))


def cubic_rest(f: Callable[[Number], Number], x: Number) -> Number:
    """What multiplies x³ in an odd function that starts as x."""
    return (f(x) - x) / x**3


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
            even(partial(cubic_rest, f), limit, 5e-17 / limit**2),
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
        pinned(economised(scaled, -1, 1, 3e-17), pole),
    )


def faddeeva(pole: float = 5.0, count: int = 38) -> Iterator[Table]:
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
        on_real_part = c / pole * abs(s) ** 5 / w.real
        on_second = 4 * c * pole * abs(s**3 * (1 - s) ** 2) * (1 + abs(zeta) ** 2) / w.real
        remainder = (w * pole / (c * s) - head) / s**4
        samples.append((1 - 2 * s, remainder, on_real_part + on_second / 1000))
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


def normal_quantile() -> Iterator[Table]:
    """The normal quantile x, in terms of logarithms of the probability p."""

    def size(v: Number) -> Number:
        return mp.findroot(lambda x: mp.log(mp.ncdf(-x)) + v, mp.sqrt(2 * v))

    def centre(t: Number) -> Number:
        offset = mp.sqrt(-mp.expm1(-t - 3)) / 2
        return size(-mp.log(0.5 - offset)) / offset

    def tail(t: Number) -> Number:
        return size(mp.exp(t + 4)) / mp.exp(t / 2 + 2)

    yield (
        "QUANTILE_CENTRE",
        "`x / (p − ½)` for `w = −ln(4p(1 − p)) ≤ 6`, in powers of `w − 3`.",
        economised(centre, -3, 3, 1e-16),
    )
    yield (
        "QUANTILE_TAIL",
        "`|x| / √v` for `7 ≤ v = −ln p ≤ 750`, in powers of `ln v − 4`.",
        economised(tail, mp.log(7) - 4, mp.log(750) - 4, 5e-17),
    )


def gamma() -> Iterator[Table]:
    """The gamma function and its relatives, with their zeros divided out."""
    yield "BERNOULLI", "`B₂, B₄, …`", [mp.bernoulli(2 * k) for k in range(1, 11)]
    yield (
        "RECIPROCAL_GAMMA",
        "`(1 / Γ(1 + x) − 1) / (x (x − 1))` for `0 ≤ x ≤ 1`, in powers of `x`.",
        economised(lambda x: (mp.rgamma(1 + x) - 1) / (x * (x - 1)), 0, 1, 5e-17),
    )

    def mapped(f: Callable[[Number], Number]) -> list[Number]:
        return economised(lambda t: f(3 * (1 + t) / (1 - t)), -0.5, mp.mpf(7) / 13, 1e-17)

    where = "for `1 ≤ x ≤ 10`, in powers of `(x − 3) / (x + 3)`."
    yield (
        "LN_GAMMA",
        f"`ln Γ(x) / ((x − 1) (x − 2))` {where}",
        mapped(lambda x: mp.loggamma(x) / ((x - 1) * (x - 2))),
    )
    zero = mp.findroot(mp.digamma, 1.5)
    yield "DIGAMMA_ZERO", "The positive zero `x₀` of `ψ`, as a sum.", [zero, zero - float(zero)]
    yield "DIGAMMA", f"`ψ(x) / (x − x₀)` {where}", mapped(lambda x: mp.digamma(x) / (x - zero))


def oscillating() -> Iterator[Table]:
    """Bessel functions and the sine integral."""

    def near(f: Callable[[Number], Number]) -> list[Number]:
        return pinned(economised(lambda t: f(mp.sqrt(32 * (t + 1))), -1, 1, 5e-18), 1)

    def far(f: Callable[[Number], Number], tolerance: float) -> list[Number]:
        return even(lambda r: f(1 / r), 0.125, tolerance)

    where = "for `|x| ≤ 8`, in powers of `x²/32 − 1`."
    yield "J0", f"`J₀(x)` {where}", near(mp.j0)
    yield "JINC", f"`2 J₁(x) / x` {where}", near(lambda x: 2 * mp.j1(x) / x)
    yield "SI", f"`Si(x) / x` {where}", near(lambda x: mp.si(x) / x)

    def hankel(n: int, x: Number) -> Number:
        return mp.hankel1(n, x) * mp.sqrt(x / 2) * mp.expj(mp.pi * (2 * n + 1) / 4 - x)

    def hankel_series(n: int) -> tuple[list[Number], list[Number]]:
        return far(lambda x: hankel(n, x).real, 4e-17), far(lambda x: x * hankel(n, x).imag, 3e-16)

    def auxiliary(x: Number) -> Number:
        return mp.e1(-1j * x) * mp.expj(-x)

    where = "for `x ≥ 8`, in powers of `1/x²`."
    for n in 0, 1:
        p, q = hankel_series(n)
        yield f"HANKEL_P{n}", f"Hankel's `P({n}, x) / √π` {where}", p
        yield f"HANKEL_Q{n}", f"Hankel's `x Q({n}, x) / √π` {where}", q
    # In powers of 1/x², these longer series would overflow single precision.
    f = even(lambda r: 8 / r * auxiliary(8 / r).imag, 1, 5e-16)
    g = even(lambda r: 64 / r**2 * auxiliary(8 / r).real, 1, 4e-15)
    yield "SI_F", "The auxiliary `x f(x)` for `x ≥ 8`, in powers of `64/x²`.", f
    yield "SI_G", "The auxiliary `x² g(x)` for `x ≥ 8`, in powers of `64/x²`.", g
    yield (
        "SPHERICAL_J1C",
        "`(3 j₁(x) / x − 1) / x²` for `|x| ≤ 1.5`, in powers of `x²`.",
        even(lambda x: (3 * (mp.sin(x) - x * mp.cos(x)) / x**3 - 1) / x**2, 1.5, 2e-17),
    )


def declaration(name: str, value: list[Number] | Number) -> list[str]:
    """The lines of Rust that declare a number or an array."""
    if not isinstance(value, list):
        return [f"pub const {name}: f64 = {float(value)!r};"]
    numbers = " ".join(f"{float(c)!r}," for c in value)
    rows = textwrap.wrap(numbers, 96, break_on_hyphens=False)
    head = ["#[rustfmt::skip]", f"pub const {name}: [f64; {len(value)}] = ["]
    return [*head, *(f"    {row}" for row in rows), "];"]


def main() -> None:
    """Writes every table."""
    lines = [
        "//! Polynomial coefficients, lowest power first. Written by `tools/coefficients.py`.",
        "",
        '#![allow(clippy::approx_constant, reason = "a fitted coefficient is not that constant")]',
    ]
    for group in elementary, error_function, faddeeva, normal_quantile, gamma, oscillating:
        for name, doc, value in group():
            lines += ["", f"/// {doc}", *declaration(name, value)]
    TARGET.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
