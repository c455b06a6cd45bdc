import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from centilab.analysis import studies
from centilab.analysis.studies.quantization import quantized_quantiles
from centilab.analysis.studies.running import slopes


def test_the_nearest_neighbour_stalls_at_the_noise_while_bagging_converges():
    study = studies.consistency(sizes=(200, 5000), repeats=4)
    errors = study.summary.pivot_table("error", "estimator", "n")
    np.testing.assert_allclose(errors.loc["Nearest neighbour"], 1, atol=0.25)
    bagged = errors.drop("Nearest neighbour")
    assert len(bagged) == 2 and (bagged[5000] < bagged[200] / 5).all()


def test_the_rate_is_at_least_the_theorems():
    (row,) = studies.rate(dimensions=[3], sizes=(250, 4000), repeats=4).summary.itertuples()
    assert row.bound == -0.4 and -0.7 < row.lower < row.slope < row.upper and row.slope < row.bound


def test_the_quantization_error_of_a_smooth_model_falls_as_one_over_n():
    study = studies.quantization_rate(dimensions=[1], cell_counts=(16, 64), repeats=2)
    assert study.summary.slope.item() == pytest.approx(-1, abs=0.1)
    assert study.summary.bound.item() == -0.5


def test_at_fixed_n_only_the_distance_from_the_quantized_quantile_vanishes():
    study = studies.fixed_grid_convergence(sizes=(200, 20_000), repeats=3)
    errors = study.summary.pivot_table("error", "distance", "n")
    assert errors.loc["One grid, from the quantized quantile", 20_000] < 0.1
    assert errors.loc["One grid, from the true quantile", 20_000] > 0.5


def test_a_quantized_quantile_is_that_of_its_cells_mixture():
    means, cells = np.array([0.0, 3, 5, -2]), np.array([0, 0, 2, 0])
    found = quantized_quantiles(means, cells, 0.9)
    assert ndtr(found[0] - means[cells == 0]).mean() == pytest.approx(0.9)
    assert found[2] == pytest.approx(5 + 1.281552)


def test_a_comparison_repeats_for_its_seed_whatever_else_is_run():
    def errors(**options):
        runs = studies.comparison(models=["cubic"], repeats=1, **options).runs
        return runs.query("n == 80 and method == 'knn'").error.tolist()

    alone = errors(sizes=[80], methods=["knn"])
    assert len(alone) == 3 and alone == errors(sizes=[60, 80], methods=["quantization", "knn"])
    assert alone != errors(sizes=[80], methods=["knn"], seed=1)


def test_a_watcher_sees_progress_and_can_stop_the_study():
    seen = []

    def watch(study):
        seen.append(study.share_done)
        assert len(study.summary) == 1
        return len(seen) == 3

    study = studies.rate(dimensions=[1], sizes=(50, 100), repeats=5, watch=watch)
    assert seen == [0.1, 0.2, 0.3] and study.share_done == 0.3 and len(study.runs) == 3


def test_the_slopes_interval_covers_a_known_slope_about_95_times_in_100():
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([range(200), range(12), [10, 100, 1000]])
    runs = index.to_frame(index=False, name=["dimension", "repeat", "n"])
    found = slopes(runs.assign(error=runs.n**-0.4 * rng.gamma(5, size=len(runs))), "n")
    assert 0.9 <= ((found.lower < -0.4) & (found.upper > -0.4)).mean() <= 0.99


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"models": []}, "at least one model"),
        ({"methods": []}, "at least one method"),
        ({"methods": ["magic"]}, "Unknown method"),
        ({"repeats": 0}, "repeats"),
        ({"levels": [5]}, "between 0 and 1"),
    ],
)
def test_bad_arguments_give_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        studies.comparison(**options)
