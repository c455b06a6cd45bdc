import numpy as np
import pytest
from scipy import stats

from centilab import fit_curves
from centilab.estimators.registry import METHODS
from centilab.reference import bands

LEVELS = np.array([0.03, 0.5, 0.97])
AT = np.linspace(0.3, 9.7, 20)


@pytest.fixture(autouse=True)
def few_repeats(monkeypatch):
    monkeypatch.setattr(bands, "REPEATS", 40)


def measure(x, z):
    return (10 + 3 * np.sqrt(x)) * np.exp(0.1 * z)


def study(n, seed, method="guided"):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, n)
    return fit_curves(x, measure(x, rng.standard_normal(n)), method)


@pytest.mark.parametrize("method", METHODS)
def test_bands_surround_the_curves_and_widen_with_confidence(method):
    curves = study(300, 0, method)
    assert not curves.has_bands
    half, usual, whole = (
        curves.bands(AT, LEVELS, **options)
        for options in ({"level": 0.5}, {}, {"simultaneous": True})
    )
    nested = [
        whole[0],
        usual[0],
        half[0],
        curves.quantiles(AT, LEVELS),
        half[1],
        usual[1],
        whole[1],
    ]
    assert np.all(np.diff(nested, axis=0) > 0)
    assert curves.has_bands and np.isnan(curves.bands([11], LEVELS)).all()


@pytest.mark.parametrize("method", ["guided", "knn"])
def test_bands_cover_the_truth_about_as_often_as_they_say(method):
    truth = measure(AT[:, None], stats.norm.ppf(LEVELS))
    limits = (study(400, seed, method).bands(AT, LEVELS, level=0.8) for seed in range(12))
    assert 0.68 < np.mean([(lower <= truth) & (truth <= upper) for lower, upper in limits]) < 0.93


def test_simulating_a_smaller_sample_gives_the_whole_samples_width(monkeypatch):
    def width():
        return np.subtract(*study(4000, 0, "knn").bands(AT[2:-2], LEVELS)).mean()

    whole = width()
    monkeypatch.setattr(bands, "MOST_ROWS", 1500)
    assert width() == pytest.approx(whole, rel=0.15)
