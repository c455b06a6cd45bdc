"""Workbooks, statistical packages and Parquet."""

import io
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlwt
from pandas.testing import assert_frame_equal

from centilab import read_table
from centilab.data.reading import read_file


def workbook(sheets, engine="xlsxwriter", **options):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine=engine) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, **options)
    return file.getvalue()


@pytest.mark.parametrize("engine", ["xlsxwriter", "odf"])
def test_the_first_sheet_with_a_table_or_the_one_named(clinic, engine):
    sheets = {"About": pd.DataFrame({"Notes": ["See 2"]}), "All": clinic, "Few": clinic.head(9)}
    data = workbook(sheets, engine, startrow=2, startcol=1)
    file = read_file(data)
    assert_frame_equal(file.table, clinic)
    assert (file.found["sheet"], file.found["header_row"]) == ("All", 3)
    assert len(read_table(data, sheet="few")) == 9
    with pytest.raises(ValueError, match=r'no sheet "None"\. It has: "About", "All", "Few"'):
        read_table(data, sheet="None")


def test_old_excel(clinic):
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Data")
    for i, row in enumerate([list(clinic), *clinic.to_numpy().tolist()]):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    book.save(file)
    assert_frame_equal(read_table(file.getvalue()), clinic)


def test_stored_numbers_are_never_read_again_as_text():
    cells = {"y": [1.234, "2,5", "NA"], "limit": [1.234, "<0,5", 3], "on": [date(2020, 2, 1)] * 3}
    table = read_table(workbook({"Data": pd.DataFrame(cells)}))
    np.testing.assert_array_equal(table["y"], [1.234, 2.5, np.nan])
    assert table["limit"].tolist() == ["1.234", "<0.5", "3"]
    assert table["on"][0] == pd.Timestamp("2020-02-01")


CODED = pd.DataFrame({"sex": [1.0, 2, 9, 1], "y": [80.5, 999, 90, 95], "pain": [0.0, 3, 5, 7]})
LABELS = {"sex": {1: "Male", 2: "Female"}, "pain": {0: "none"}}


def test_spss_labels_and_declared_missing_values(tmp_path):
    path = tmp_path / "data.sav"
    missing = {"y": [999], "sex": [9]}
    pyreadstat.write_sav(CODED, path, variable_value_labels=LABELS, missing_ranges=missing)
    expected = {"sex": ["Male", "Female", None, "Male"], "y": [80.5, None, 90, 95]}
    assert_frame_equal(read_table(path), pd.DataFrame(expected | {"pain": [0, 3, 5, 7]}))


def test_stata_labels_missing_values_and_single_precision(tmp_path):
    path = tmp_path / "data.dta"
    table = pd.DataFrame({"sex": [1, 2, 1], "y": np.array([12.1, np.nan, 0.3], dtype=np.float32)})
    table.to_stata(path, write_index=False, value_labels={"sex": LABELS["sex"]})
    expected = pd.DataFrame({"sex": ["Male", "Female", "Male"], "y": [12.1, None, 0.3]})
    assert_frame_equal(read_table(path), expected)


def test_sas_transport(clinic, tmp_path):
    table = clinic[["id", "height"]]
    pyreadstat.write_xport(table, tmp_path / "data.xpt")
    assert_frame_equal(read_table(tmp_path / "data.xpt"), table)


def test_parquet(clinic):
    stored = clinic.astype({"sex": "category", "height": "float32"}).assign(lists=[[1]] * 60)
    assert_frame_equal(read_table(stored.set_axis(np.arange(60) ** 2).to_parquet()), clinic)
