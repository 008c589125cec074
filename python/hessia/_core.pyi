import os
from collections.abc import Sequence
from typing import Self, TypeAlias, final

from typing_extensions import disjoint_base

from hessia.arguments import Floats
from hessia.columns import Columns

VERSION: str

def suggestion(name: str, candidates: Sequence[str]) -> str: ...
def devices() -> list[tuple[str, str, bool]]: ...
def unavailable() -> list[tuple[str, str]]: ...
def set_threads(count: int) -> None: ...
def threads() -> int: ...
def add_library_folder(folder: str) -> None: ...
def fit_each(costs: Sequence[Cost]) -> list[FitResult]: ...

@final
class Expr:
    def __new__(cls, number: float) -> Self: ...
    @staticmethod
    def call(name: str, operands: Sequence[Expr]) -> Expr: ...
    @staticmethod
    def functions() -> list[str]: ...
    def observables(self) -> list[Observable]: ...

@final
class Parameter:
    identity: int
    name: str
    value: float
    limits: tuple[float, float]
    fixed: bool
    def __new__(cls, name: str, value: float, limits: tuple[float, float], fixed: bool) -> Self: ...
    def expression(self) -> Expr: ...

@final
class Observable:
    identity: int
    name: str
    ranges: list[tuple[float, float]]
    unit: str
    def __new__(cls, name: str, ranges: Sequence[tuple[float, float]], unit: str) -> Self: ...
    def expression(self) -> Expr: ...

@final
class Pdf:
    observables: list[Observable]
    conditions: list[Observable]
    parameters: list[Parameter]
    extended: bool
    warnings: list[str]
    @staticmethod
    def curve(name: str, x: Observable, arguments: Sequence[Expr]) -> Pdf: ...
    @staticmethod
    def polynomial(
        x: Observable, coefficients: Sequence[Expr], offset: Expr, lowest_degree: int
    ) -> Pdf: ...
    @staticmethod
    def multivariate_polynomial(
        x: Sequence[Observable], coefficients: Sequence[Expr], degree: int, offsets: Sequence[Expr]
    ) -> Pdf: ...
    @staticmethod
    def histogram(x: Observable, contents: Sequence[Expr], edges: Sequence[float]) -> Pdf: ...
    @staticmethod
    def formula(x: Sequence[Observable], expression: Expr) -> Pdf: ...
    @staticmethod
    def sum(
        components: Sequence[Pdf],
        yields: Sequence[Expr] | None,
        fractions: Sequence[Expr] | None,
        recursive: bool,
        common_norm: bool,
    ) -> Pdf: ...
    @staticmethod
    def product(factors: Sequence[Pdf]) -> Pdf: ...
    def with_yield(self, events: Expr) -> Pdf: ...
    def density(
        self, data: Columns, values: Sequence[float], device: str, logarithm: bool
    ) -> Floats: ...
    def probability(
        self,
        region: Sequence[tuple[str, Sequence[tuple[float, float]]]],
        values: Sequence[float],
        given: Columns,
    ) -> float: ...
    def sample(
        self, count: int | None, seed: int, device: str, values: Sequence[float], given: Columns
    ) -> list[Floats]: ...
    def quantiles(self, u: Floats, values: Sequence[float], device: str) -> Floats: ...
    def expected(self, values: Sequence[float]) -> float | None: ...
    def coefficients(self, values: Sequence[float]) -> Floats: ...

@disjoint_base
class Cost:
    parameters: list[Parameter]
    limits: list[tuple[float, float]]
    devices: list[str]
    rows: int
    @staticmethod
    def sum(costs: Sequence[Cost]) -> Cost: ...
    @staticmethod
    def constraint(parameter: Parameter, mean: float, sigma: float) -> Cost: ...
    @staticmethod
    def correlated_constraint(
        parameters: Sequence[Parameter], means: Sequence[float], covariance: Sequence[float]
    ) -> Cost: ...
    def split(self, names: Sequence[str], label: str) -> Cost: ...
    def value(self, values: Sequence[float]) -> float: ...
    def gradient(self, values: Sequence[float]) -> Floats | None: ...
    def hessian(self, values: Sequence[float]) -> Floats | None: ...
    def fit(
        self, start: Sequence[tuple[str, float]], fixed: Sequence[tuple[str, float]]
    ) -> FitResult: ...

@final
class UnbinnedNll(Cost):
    dropped: int
    def __new__(
        cls, model: Pdf, data: Columns, weights: str | None, device: str, drop_missing: bool
    ) -> Self: ...

@final
class LeastSquares(Cost):
    def __new__(
        cls,
        expression: Expr,
        data: Columns,
        y: str,
        sigma: str | None,
        device: str,
        drop_missing: bool,
    ) -> Self: ...

@final
class Panel:
    low: Floats
    high: Floats
    y: Floats
    below: Floats
    above: Floats
    expected: Floats
    pulls: Floats
    curve_x: Floats
    curve_y: Floats
    components: list[tuple[str, Floats]]
    width: float | None
    weighted: bool
    @staticmethod
    def of_events(
        cost: UnbinnedNll, observable: str, values: Sequence[float], bins: int | list[float] | None
    ) -> Panel: ...
    @staticmethod
    def of_points(cost: LeastSquares, axis: int, values: Sequence[float]) -> Panel: ...

@final
class FitResult:
    valid: bool
    message: str
    nll: float
    edm: float
    chi2: float | None
    dof: int | None
    names: list[str]
    values: list[float]
    errors: list[float]
    fixed: list[tuple[str, float]]
    at_limit: list[str]
    flat: list[str]
    warnings: list[str]
    notes: list[str]
    devices: list[str]
    calls: tuple[int, int, int]
    covariance: Floats
    correlation: Floats
    def known_interval(self, name: str, cl: float) -> tuple[float, float] | None: ...
    def interval(self, cost: Cost, name: str, cl: float) -> tuple[float, float]: ...
    def points(self, cost: Cost, name: str, bound: float, count: int) -> list[float]: ...
    def profile(self, cost: Cost, name: str, at: Sequence[float]) -> list[float]: ...
    def scan(self, cost: Cost, name: str, at: Sequence[float]) -> list[float]: ...
    def contour(
        self, cost: Cost, names: tuple[str, str], cl: float, points: int
    ) -> list[list[float]]: ...
    def to_html(self) -> str: ...
    def to_json(self) -> str: ...
    @staticmethod
    def from_json(text: str) -> FitResult: ...
    @staticmethod
    def load(path: str | os.PathLike[str]) -> FitResult: ...

_Smearing: TypeAlias = tuple[Floats | None, Floats | None, Floats | None]

def sas_definitions() -> list[SasDefinition]: ...

@final
class SasSlot:
    name: str
    description: str
    unit: str
    default: float
    limits: tuple[float, float]
    dispersed: bool
    whole: bool
    row: tuple[int, str | None] | None

@final
class SasDefinition:
    name: str
    category: str
    description: str
    slots: list[SasSlot]
    radii: list[str]

@final
class SasModel:
    parameters: list[Parameter]
    defaults: list[tuple[str, float]]
    device: str
    def __new__(
        cls,
        expression: str,
        settings: Sequence[tuple[str, Expr | str | Sequence[float]]],
        tolerance: float,
        precision: str,
        device: str,
    ) -> Self: ...
    def plain_intensity(self, q: object, values: object) -> tuple[Floats, list[float]] | None: ...
    def intensity(
        self, q: Floats, smearing: _Smearing, values: Sequence[float]
    ) -> tuple[Floats, list[float]]: ...
    def jacobian(
        self, q: Floats, smearing: _Smearing, values: Sequence[float]
    ) -> tuple[Floats, list[float]]: ...
    def amplitudes(
        self, q: Floats, values: Sequence[float]
    ) -> tuple[tuple[Floats | None, Floats, float, float, float], list[float]]: ...
    def means(self, values: Sequence[float]) -> list[tuple[str, float, float]]: ...
    def profile(self, values: Sequence[float]) -> tuple[list[float], list[float]]: ...

@final
class ChiSquare(Cost):
    def __new__(
        cls,
        model: SasModel,
        columns: Sequence[Floats],
        smearing: _Smearing,
        name: str,
        notes: Sequence[str],
        q_range: tuple[float, float] | None,
    ) -> Self: ...
    def points(self) -> list[Floats]: ...
    def predict(self, values: Sequence[float]) -> Floats: ...
    def residuals(self, values: Sequence[float]) -> Floats: ...
