"""Text files as clinics keep them."""

import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from centilab import read_table
from centilab.data.numbers import to_numbers
from centilab.data.questions import Question
from centilab.data.reading import Reading, read_file


def read(text, **options):
    return read_table(text.encode(), **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(
    ("sep", "decimal", "end"), [(",", ".", "\n"), (";", ",", "\r\n"), ("\t", ",", "\r")]
)
def test_dialects_and_encodings(clinic, encoding, sep, decimal, end):
    text = clinic.to_csv(index=False, sep=sep, decimal=decimal, lineterminator=end)
    assert_frame_equal(read_table(text.encode(encoding)), clinic)


def test_sources(clinic, tmp_path):
    path = tmp_path / "really text.xls"
    clinic.to_csv(path, index=False, sep="\t")
    for source in (path, str(path), io.BytesIO(path.read_bytes())):
        assert_frame_equal(read_table(source), clinic)


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("Growth study, ward 3\n\n", ""),
        ("Exported,2024-01-31\nRows,60\n", ""),
        ("Child,,Measures,,\n", ""),
        ("sep=,\n", ",,,,\n,,,,\n"),
        ("", "\nSource: ward 3, second floor, by hand, in May, June, July\nchecked\n"),
        ("", "Total,,600.5,7000,1\nMean,,10.1,120,3\n"),
        ("", "* measured twice\n"),
        ("", "Mean (SD),,5,6,7\nMax,,8,9,10\n"),
        ("", "\nn = 60\n2024-05-01\n"),
    ],
)
@pytest.mark.parametrize("columns", [slice(None), slice(2, 4)])
def test_titles_and_notes(clinic, above, below, columns):
    table = clinic.iloc[:, columns]
    assert_frame_equal(read(above + table.to_csv(index=False) + below), table)


def test_empty_rows_and_columns_units_and_a_repeated_header():
    file = read_file(b",, x ,,y\n,,years,,(cm)\n,,1,,2\n\n   \n,, x ,,y\n,,3,,4\n")
    assert file.table.to_dict("list") == {"x": [1, 3], "y": [2, 4]}


def test_last_rows_with_blanks_are_data_not_notes():
    rows = "".join(f"Child {i},F,{i},{i + 80}\n" for i in range(8))
    assert len(read(f"id,sex,x,y\n{rows}Child 8,M,,\nChild 9,M,NA,NA\n")) == 10
    assert len(read("id,x,y\n" + "1,2,80\n" * 8 + "x,abc,def\n")) == 9


@pytest.mark.parametrize(
    "last",
    [
        "Bo Li,,,",
        "\nBo Li,,6,",
        "\n,F,,",
        "\n,,7,",
        "no name given,M,not known,not done",
        "Max,M,,\nMin,F,6,115",
        "SD,F,6,115",
    ],
)
def test_a_person_in_the_last_row_is_no_note(last):
    rows = "Ann Lee,F,5,110\nEve Ash,F,7,120\nIda Fox,F,8,125\n"
    assert len(read(f"name,sex,x,y\n{rows}{last}\n")) == 3 + len(last.strip().splitlines())


@pytest.mark.parametrize("first", [",,,m", "A1,five,tall,M"])
def test_a_person_in_the_first_row_is_no_heading(first):
    table = read(f"id,x,y,sex\n{first}\nA2,5,110,F\n")
    assert (list(table), len(table)) == (["id", "x", "y", "sex"], 2)


def test_empty_rows_within_the_table_are_counted():
    assert read_file(b"x,y\n1,2\n,\n3,4\n,\n").notes == ("Skipped 1 row with nothing in any cell.",)


def test_a_child_called_max_is_no_total():
    assert len(read("name,x,y\nAda,1,80\nBen,2,90\nMax,3,95\n")) == 3


def test_punctuation_in_names_and_cells():
    text = 'a\'s ~x~ \\,"b ""c"" :d:",e\n' + "1.5,2.5,<b>f</b> ![](/x.png) 'g'\n" * 30
    assert list(read(text)) == ["a's ~x~ \\", 'b "c" :d:', "e"]


def test_a_file_without_names_loses_no_row():
    assert read("1.5,80\n2.5,90\n3.5,95\n").to_dict("list") == {
        "column 1": [1.5, 2.5, 3.5],
        "column 2": [80, 90, 95],
    }


def test_corrections_overrule_the_guess():
    table = read("a;b\nc;d\n1;2,500\n3;4,500\n", header_row=1, separator=";", decimal=",")
    assert table["b"].tolist() == ["d", "2.5", "4.5"]
    assert Reading(sheet="A", header_row=0).keywords == {"sheet": "A", "header_row": 0}


def test_a_late_decimal_comma():
    assert read("x;y\n" + "1;2\n" * 3000 + "1;2,5\n")["y"].iloc[-2:].tolist() == [2, 2.5]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "2,345", "-.57"], [1234.5, 2345, -0.57]),
        (["1.234,5", "2.345", "-,57"], [1234.5, 2345, -0.57]),
        (["1\u00a0234,5", "1'234", "−3"], [1234.5, 1234, -3]),
        (["1,234", "0,987"], [1.234, 0.987]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["12,5", "13.5", "1e2"], [12.5, 13.5, 100]),
        (["1", "", "NA", "n/a", ".", " N/A "], [1] + [np.nan] * 5),
    ],
)
def test_spellings_of_numbers(cells, values):
    table = read("x\ty\n" + "".join(f"1\t{cell}\n" for cell in cells))
    np.testing.assert_array_equal(table["y"].to_numpy(), values)


@pytest.mark.parametrize(("other", "value"), [("2,5", 1.234), ("2.5", 1234)])
def test_another_column_settles_a_doubtful_number(other, value):
    assert read(f"x;y\n{other};1,234\n3;2,345\n")["y"][0] == value


@pytest.mark.parametrize(
    "text", ['x,y\n1,"1,234"\n2,"2,345"\n', "x;y\n1;1.234\n2;980\n", "x\ty\n1\t1.234\n2\t980\n"]
)
def test_a_doubtful_number_is_a_question_where_it_is_used(text):
    with pytest.raises(Question, match=r'"y", 1[.,]234.*--decimal'):
        read(text)
    table = read(text, strict=False)
    assert to_numbers(table["x"]).values.tolist() == [1, 2]
    with pytest.raises(Question):
        to_numbers(table["y"])
    assert {read(text, decimal=mark)["y"][0] for mark in ".,"} == {1.234, 1234}


def test_three_decimals_with_a_point_need_no_question():
    assert read("x,y\n1.250,2.125\n2.500,980\n")["y"].tolist() == [2.125, 980]
    assert read("x\ty\n1.250\t2.125\n2.500\t3.000\n")["y"].tolist() == [2.125, 3]


def test_duplicate_names_are_never_assumed():
    with pytest.raises(ValueError, match='duplicate column names: "y"'):
        read("x,y,y\n1,2,3\n")
    assert list(read("y (1),y,y\n1,2,3\n", strict=False)) == ["y (1)", "y (2)", "y (3)"]


@pytest.mark.parametrize("last", ["007", "12345678901234567891", "1.10"])
def test_identifiers_keep_their_text(last):
    ids = read("id,y\n" + "7,1\n" * 3000 + f"{last},1\n")["id"]
    assert ids.iloc[-2:].tolist() == ["7", last]


def test_limits_and_words_are_kept_beside_numbers():
    file = read_file(b"x;y\n1;<0,5\n2;1.200,50\n3;refused\n4;NA\n5;0,75\n")
    assert file.table["y"].fillna("").tolist() == ["<0.5", "1200.5", "refused", "", "0.75"]
    assert file.written["y"].tolist() == ["<0,5", "1.200,50", "refused", "NA", "0,75"]


def test_quoted_cells_and_short_rows():
    table = read('x,note,y\n1,"a,\nb",2\n3\n4,5\'3",6\n')
    expected = pd.DataFrame({"x": [1, 3, 4], "note": ["a,\nb", None, "5'3\""], "y": [2, None, 6]})
    assert_frame_equal(table, expected)
