import numpy as np
import pytest

from centilab.analysis import likely_errors as module
from centilab.analysis.likely_errors import likely_errors
from centilab.estimators.sample import make_sample
from centilab.reference.fitted import fit_sample


def heights(n=1500):
    rng = np.random.default_rng(0)
    age = rng.uniform(2, 12, n)
    return age, (80 + 6 * age) * (1 + 0.04 * rng.normal(size=n))


def test_planted_errors_are_found_by_input_row_with_a_hint():
    age, height = heights()
    height[[5, 50, 500, 900]] = 999, height[50] / 10, height[500] * 1.5, -1
    hints = likely_errors(make_sample(age, height)).set_index("row")["hint"]
    assert sorted(hints.index) == [5, 50, 500, 900]
    assert "missing" in hints[5]
    assert "decimal" in hints[50]
    assert hints[500] == "Very high"


def test_clean_data_list_nothing():
    assert likely_errors(make_sample(*heights())).empty


@pytest.mark.parametrize("dimension", [1, 2])
def test_the_screen_misses_no_row_that_scoring_every_row_finds(dimension, monkeypatch):
    monkeypatch.setattr(module, "MANY_ROWS", 100)
    age, height = heights()
    x = np.column_stack([age, np.arange(len(age)) % 7])[:, :dimension]
    height[::50] *= np.linspace(0.7, 1.3, 30)
    sample = make_sample(x, height)
    z = fit_sample(sample).z_score(sample.x, sample.y)
    listed = likely_errors(sample, 3.5)
    assert sorted(listed.index) == list(np.flatnonzero(np.abs(z) > 3.5)) != []
    assert listed["z"].abs().is_monotonic_decreasing


def test_a_value_below_a_detection_limit_is_no_error():
    age, height = heights()
    assert likely_errors(make_sample(age, np.maximum(height, 88), below_limit=height < 88)).empty


def test_a_low_cut_off_is_refused():
    with pytest.raises(ValueError, match="at least"):
        likely_errors(make_sample(*heights()), 2)
