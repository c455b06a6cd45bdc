import pandas as pd
import pytest

from centilab.data.groups import match_groups, to_groups
from centilab.data.questions import Question


def labels(groups):
    return groups.astype(object).fillna("").tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Zürich", " zurich", "Zürich", "NA"], ["Zürich", "Zürich", "Zürich", ""]),
        (["M", "male", "male", "F", "girl", "F"], ["male"] * 3 + ["F"] * 3),
        (["H", "M", "mujer", "hombre"], ["H", "M", "mujer", "hombre"]),
        ([1.0, 2.0, None], ["1", "2", ""]),
    ],
)
def test_labels(cells, expected):
    assert labels(to_groups(pd.Series(cells))) == expected


def test_words_mixed_with_codes_are_a_question():
    column = pd.Series(["M", "male", "1", "F", "2"], name="sex")
    with pytest.raises(Question, match="--sex-codes"):
        to_groups(column)
    assert labels(to_groups(column, sex_codes=(2, 1))) == ["male"] * 2 + ["female"] * 2 + ["male"]


@pytest.mark.parametrize(
    ("cells", "known", "codes", "expected"),
    [
        (["Boy", "f", "other", None], ["female", "male"], None, ["male", "female", "", ""]),
        (["F", "F", "unknown"], ["female"], None, ["female", "female", ""]),
        ([1, 0], ["female", "male"], (1, 0), ["male", "female"]),
        (["male", "female"], ["1", "2"], (1, 2), ["1", "2"]),
        ([2.0, 3.0], ["1", "2"], None, ["2", ""]),
    ],
)
def test_matching_a_reference(cells, known, codes, expected):
    assert labels(match_groups(pd.Series(cells), known, sex_codes=codes)) == expected


@pytest.mark.parametrize(("cells", "known"), [([1, 2], ["female", "male"]), (["M"], ["0", "1"])])
def test_codes_are_never_matched_to_words_by_guess(cells, known):
    with pytest.raises(Question):
        match_groups(pd.Series(cells), known)
