import numpy as np
import pytest

from centilab.data.dataset import simulated_dataset
from centilab.data.simulation import DESIGNS, MODELS, Simulation
from centilab.reference.published import published_reference

LEVELS = np.array([0.03, 0.25, 0.5, 0.97])


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("dimension", "noise"), [(1, 1), (3, 2.5)])
def test_draws_follow_the_true_quantiles_and_mean(model, dimension, noise):
    simulation = Simulation(model, 10_000, noise, dimension=dimension)
    x, y = simulation.draw()
    below = (y[:, None] < simulation.quantiles(x, LEVELS)).mean(axis=0)
    assert np.all(np.abs(below - LEVELS) < 4 * np.sqrt(LEVELS * (1 - LEVELS) / len(y)))
    curves = simulation.quantiles(x[:5], (np.arange(50_000) + 0.5) / 50_000)
    assert np.all(np.diff(curves) > 0)
    np.testing.assert_allclose(curves.mean(axis=1), simulation.mean(x[:5]), rtol=2e-4, atol=1e-3)
    for moved in x[0] + 0.1 * np.eye(dimension):
        assert simulation.mean(moved) != simulation.mean(x[0])


def test_the_papers_model():
    curves = Simulation().quantiles([-3, 2], [0.5, 0.975])
    np.testing.assert_allclose(curves, [[-5.4, -3.44], [1.6, 3.56]], atol=1e-4)


@pytest.mark.parametrize(("model", "chart"), [("height", "stature"), ("bmi", "bmi-2000")])
def test_cohorts_follow_the_cdc_charts(model, chart):
    years = np.array([2, 7.3, 20])
    published = published_reference(f"cdc-{chart}")["male"].quantiles(12 * years, LEVELS)
    np.testing.assert_allclose(Simulation(f"boys_{model}").quantiles(years, LEVELS), published)


def test_designs():
    x = {design: Simulation(design=design).draw()[0][:, 0] for design in DESIGNS}
    assert all(np.abs(each).max() <= 3 for each in x.values())
    assert set(x["whole"]) == set(range(-3, 4))
    assert np.abs(x["gap"]).min() > 0.59
    assert np.median(x["early"]) < -1 and x["centred"].std() < 0.8 * x["uniform"].std()


def test_the_seed_decides():
    first, again, other = (simulated_dataset(Simulation(seed=s)).table for s in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


@pytest.mark.parametrize(
    "bad",
    [
        {"model": "?"},
        {"n": 10**9},
        {"noise": np.nan},
        {"design": 1},
        {"dimension": 0},
        {"seed": -1},
    ],
)
def test_bad_settings(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Simulation(**bad)
