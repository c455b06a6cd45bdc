import numpy as np
import pytest

from centilab.data.dataset import example_dataset
from centilab.reference.published import published_reference

QUICK = {"method": "knn"}


@pytest.fixture
def page(open_page):
    return open_page("references", dataset=example_dataset("height"), choices=QUICK)


def task(page, name):
    page.labelled("segmented_control", "Task").set_value(name).run()


def overlay_of(figure):
    return [trace for trace in figure["data"] if trace.get("name", "").startswith("CDC")]


def test_completed_ages_are_asked_about_and_shift_the_comparison(page):
    assert list(page.charts) == ["reference"]
    means = {}
    for answer in ("exact", "completed"):
        page.radio[0].set_value(answer).run()
        means[answer] = page.dataframe[0].value["Mean z"][1]
    assert means["exact"] - means["completed"] > 0.4
    (trace,) = overlay_of(page.charts["overlay"])
    girls = published_reference("cdc-stature")["female"]
    assert trace["y"][0] == pytest.approx(girls.quantiles(12 * (trace["x"][0] + 0.5), 0.03).item())


def test_the_answer_on_whole_ages_is_not_asked_for_again_on_score(page):
    page.radio[0].set_value("completed").run()
    page.go("score").labelled("selectbox", "Sex").set_value("female")
    page.number_input[0].set_value(7.25)
    page.number_input[1].set_value(125).run()
    assert page.radio[0].value == "completed" and page.metric[0].label == "Centile"


def test_the_overlay_reaches_curves_until_it_no_longer_applies(page):
    page.radio[0].set_value("completed").run()
    page.labelled("toggle", "Show it on the Curves").set_value(True).run()
    assert overlay_of(page.go("curves").charts["curves"])
    page.go("references").labelled("selectbox", "Reference").set_value("cdc-weight").run()
    page.labelled("toggle", "Compare with").set_value(True).run()
    assert "cannot be converted" in page.error[0].value
    assert not overlay_of(page.go("curves").charts["curves"])


def test_saving_says_how_far_a_stepwise_table_departs(page):
    task(page, "Save")
    assert page.caption[-1].value.count("is smoothed") == 2


def test_importing_an_lms_table(page):
    task(page, "Reopen or import")
    table = b"Month\tL\tM\tS\n0\t1\t50\t0.04\n12\t1\t74\t0.04\n24\t1\t86\t0.04\n"
    page.labelled("file_uploader", "LMS").set_value([("lhfa_girls.txt", table, "text/plain")]).run()
    page.labelled("selectbox", "Its unit").set_value("cm").run()
    assert "rule for extreme values" in page.info[0].value
    page.labelled("radio", "Rule").set_value("lms").run()
    page.labelled("button", "Add this reference").click().run()
    (median,) = (t for t in page.charts["reference"]["data"] if t["name"] == "P50")
    assert np.interp(12, median["x"], median["y"]) == pytest.approx(74)
