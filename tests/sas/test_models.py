"""What every model must do: match sasmodels, converge, and have exact derivatives."""

import numpy as np
import oracle
import pytest

import hessia as hs
from hessia import sas

Q = np.geomspace(1e-3, 0.5, 40)

#: The step and the joint of a worm-like chain that move with q, as its description states.
STEPS_THAT_MOVE_WITH_Q = {
    (name, f"{size}_pd"): 3e-4
    for name in ("flexible_cylinder", "flexible_cylinder_elliptical")
    for size in ("length", "kuhn_length")
}

#: Limits on q times the longest size, for the models whose nodes grow as its cube or faster.
GREATEST_PHASE = {"truncated_octahedron": 50, "prism": 50, "pringle": 12, "superball": 10}

each_model = pytest.mark.parametrize("name", oracle.NAMES)


def physical(name, seed):
    """The first random parameters, from `seed` on, that describe a possible particle."""
    for attempt in range(seed, seed + 4000, 100):
        parameters = oracle.random(name, attempt)
        try:
            sas.Model(name, **parameters)
        except hs.ModelError as error:
            if " needs " not in str(error):
                raise
        else:
            return parameters
    raise AssertionError(f"no random parameters suit {name}")


def fitted(name, parameters, **options):
    free = {key: hs.Parameter(key, parameters[key]) for key in oracle.continuous(name, parameters)}
    return sas.Model(name, **{**parameters, **free}, scale=hs.Parameter("scale", 1), **options)


def sizes(name, parameters):
    slots = oracle.slots(name, parameters)
    return [key for key, slot in slots if slot.polydisperse and not oracle.is_count(slot)]


def test_the_models_are_those_of_sasmodels():
    assert sorted(sas.models()) == sorted(oracle.NAMES)


@each_model
@pytest.mark.parametrize("seed", [None, 1, 2, 3])
def test_the_intensity_is_that_of_sasmodels_where_that_is_converged(name, seed):
    parameters = {"background": 0, **({} if seed is None else physical(name, seed))}
    difference = oracle.difference(name)
    q = Q[difference.where(Q, {**oracle.defaults(name), **parameters})]
    found, expected = (
        sas.Model(name, **parameters).intensity(q),
        oracle.intensity(name, q, **parameters),
    )
    excess = np.abs(found - expected) - difference.rtol * np.abs(expected)
    apart = np.argsort(-excess)[: np.count_nonzero(~(excess <= 0))]
    if oracle.is_oriented(name) and apart.size:
        # Where its rule is too coarse, a fine mean of its oriented intensity decides.
        apart = np.unique([apart[0], apart.min(), apart.max()])
        expected[apart] = [oracle.powder(name, q[k], **parameters) for k in apart]
    assert found[apart] == pytest.approx(expected[apart], rel=difference.rtol, abs=0), q[apart]


@each_model
def test_amplitudes_radii_and_volumes_are_those_of_sasmodels(name):
    parameters, info = physical(name, 4), oracle.model(name).info
    q, rtol = Q[:12:4], oracle.difference(name).rtol
    if not info.have_Fq:
        model = sas.Model(name, background=0, **parameters)
        found = model.amplitudes(q)
        assert found.mean_square / found.shell_volume == pytest.approx(model.intensity(q))
        return
    modes = set(range(1, len(info.radius_effective_modes or []) + 1))
    for mode in modes - set(oracle.difference(name).modes):
        found = sas.Model(name, radius_effective_mode=mode, **parameters).amplitudes(q)
        mean, *rest = oracle.amplitudes(name, q, radius_effective_mode=mode, **parameters)
        expected = [oracle.difference(name).sign * mean, *rest]
        for ours, theirs in zip(found, expected, strict=True):
            assert ours == pytest.approx(theirs, rel=rtol), mode


@each_model
def test_the_default_tolerance_is_met_with_each_size_dispersed(name):
    parameters = {"background": 0, **physical(name, 5)}
    for extra in [{}, *({f"{key}_pd": 0.12} for key in sizes(name, parameters))]:
        q = Q[3::9] if extra else Q
        if extra and name in GREATEST_PHASE:
            longest = max(parameters[key] for key in sizes(name, parameters))
            q = q * min(1, GREATEST_PHASE[name] / (q[-1] * longest))
        rtol = max((STEPS_THAT_MOVE_WITH_Q.get((name, key), 1e-5) for key in extra), default=1e-5)
        coarse, fine = (
            sas.Model(name, tolerance=t, **parameters, **extra).intensity(q) for t in (1e-5, 1e-12)
        )
        assert coarse == pytest.approx(fine, rel=rtol, abs=0), extra


@each_model
def test_the_jacobian_matches_differences(name):
    parameters = physical(name, 6)
    grid = {
        f"{key}_pd{part}": x
        for key in sizes(name, parameters)[:1]
        for part, x in (("", 0.02), ("_n", 3))
    }
    model, q = fitted(name, parameters, tolerance=1e-11, **grid), Q[1::5]
    centre, jacobian = model.intensity(q), model.jacobian(q)
    for key, column in zip(model.names, jacobian.T, strict=True):
        value = parameters.get(key, 1.0)
        near, far = (
            [model.intensity(q, values={key: value * (1 + s * h)}) for s in (1, -1)]
            for h in (1e-5, 2e-5)
        )
        slope = (8 * (near[0] - near[1]) - (far[0] - far[1])) / 12e-5
        assert np.all(np.abs(column * value - slope) <= 2e-5 * (np.abs(slope) + np.abs(centre))), (
            key
        )


@each_model
@pytest.mark.filterwarnings("ignore:.*paracrystal misses")
def test_the_defaults_have_a_limit_at_zero_and_finite_derivatives(name):
    model = fitted(name, oracle.defaults(name))
    at_zero, near_zero = model.intensity([0, 1e-11])
    assert np.isinf(at_zero) or at_zero == pytest.approx(near_zero, rel=1e-4, abs=1e-6)
    assert np.isfinite(model.jacobian(Q[::6])).all()


def test_a_q_that_misses_its_tolerance_is_reported():
    with pytest.warns(hs.HessiaWarning, match="misses its tolerance at q = 1e-11"):
        sas.Model("bcc_paracrystal").intensity([1e-11, 0.05])


@each_model
def test_single_precision_is_close(name):
    double, single = (sas.Model(name, precision=p).intensity(Q) for p in ("f64", "f32"))
    assert single == pytest.approx(double, rel=5e-4)
