import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from centilab.numerics.local_planes import blend, local_planes
from centilab.numerics.losses import check_loss
from centilab.numerics.quantile_regression import fit_planes


def linear_programme(design, y, weights, level):
    n_terms, n = design.shape
    cost = np.concatenate([np.zeros(n_terms), level * weights, (1 - level) * weights])
    bounds = [(None, None)] * n_terms + [(0, None)] * 2 * n
    return linprog(cost, A_eq=np.hstack([design.T, np.eye(n), -np.eye(n)]), b_eq=y, bounds=bounds)


@settings(max_examples=60, deadline=None)
@given(st.integers(0, 9999), st.integers(1, 5), st.integers(2, 150), st.booleans())
def test_the_loss_is_the_linear_programmes_even_with_ties_and_too_few_rows(seed, d, n, tied):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(d, n)), rng.standard_t(2, n)
    x, y = (x.round(), y.round()) if tied else (x, y)
    design, weights = np.vstack([np.ones(n), x]), rng.random(n) ** 3
    levels = np.array([0.005, 0.25, 0.5, 0.9])
    planes = fit_planes(*(np.stack([part] * 4) for part in (design, y, weights)), levels)
    for plane, level in zip(planes, levels, strict=True):
        best = linear_programme(design, y, weights, level).fun
        assert weights @ check_loss(y - plane @ design, level) == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("dimension", [1, 2])
def test_local_planes_match_the_programme_with_an_uncut_kernel(dimension):
    rng = np.random.default_rng(1)
    x = rng.uniform(-3, 3, (300, dimension))
    y, weights = x[:, 0] ** 3 / 5 + rng.normal(size=300), rng.uniform(1, 3, 300)
    levels, widths = np.array([0.1, 0.5]), np.array([0.6, 0.5])
    planes = local_planes(x, y, weights, x[:4], np.tile(widths, (4, 1)), levels)
    for anchor, found in zip(x[:4], planes, strict=True):
        design = np.vstack([np.ones(300), (x - anchor).T])
        for plane, level, h in zip(found, levels, widths, strict=True):
            kernel = weights * np.exp(-0.5 * ((x - anchor) ** 2).sum(axis=1) / h**2)
            best = linear_programme(design, y, kernel, level).x[: 1 + dimension]
            np.testing.assert_allclose(plane, best, atol=1e-6)


def test_a_random_choice_of_rows_keeps_the_kernels_shape():
    x = np.linspace(-5, 5, 40_000)[:, None]
    arguments = (x, x[:, 0] ** 2, np.ones(len(x)), np.zeros((1, 1)), np.ones((1, 2)))
    thinned = local_planes(*arguments, np.array([0.5, 0.9]), most_rows=8000)
    # The quantiles of the square of a standard normal.
    np.testing.assert_allclose(thinned[0, :, 0], [0.455, 2.706], rtol=0.06)


def test_blending_is_exact_at_anchors_and_continuous_between():
    rng = np.random.default_rng(0)
    anchors, planes = np.arange(6.0)[:, None], rng.normal(size=(6, 2, 2))
    reach = np.full(6, 3.0)
    np.testing.assert_allclose(blend(anchors, planes, anchors, reach), planes[..., 0])
    curve = blend(anchors, planes, np.linspace(0, 5, 5001)[:, None], reach)
    assert np.abs(np.diff(curve, axis=0)).max() < 0.02
