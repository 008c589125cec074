"""Checks that several test files share."""

import numpy as np
import pytest


def assert_derivatives_match_differences(cost, step=1e-6, tolerance=2e-6):
    start = np.array(cost.start)
    gradient, hessian = cost.grad(start), cost.hessian(start)
    scale = max(1.0, np.abs(hessian).max(initial=0))
    assert np.isfinite(cost(start))
    for k, shift in enumerate(step * np.eye(start.size)):
        slope = (cost(start + shift) - cost(start - shift)) / (2 * step)
        curvature = (cost.grad(start + shift) - cost.grad(start - shift)) / (2 * step)
        assert gradient[k] == pytest.approx(slope, abs=tolerance * scale)
        assert hessian[k] == pytest.approx(curvature, abs=tolerance * scale)
