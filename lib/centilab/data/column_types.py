"""Giving each column of a file its type: numbers, dates or text."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from centilab.data.cells import as_text, blanked, matches
from centilab.data.headers import names_identifier
from centilab.data.numbers import SPACERS, UNSETTLED, Spellings
from centilab.data.questions import Question
from centilab.numerics.arrays import Bools

_GLANCE = 2_000
_USUAL_BLANKS = ["NA", "N/A", "n/a", ".", "NULL"]
_NUMBER_LIKE = rf"[<>≤≥= '+−–-]*[\d.,{SPACERS}]*\d[.,]?([eE][+-]?\d+)?"
_SHOWS_MARK = r"[+-]?((0|\d{4,})?[M]\d+|\d+[M](\d\d?|\d{4,}))"
_CODE = r"0\d+|\d{16,}"


def with_types(
    table: pd.DataFrame, decimal: str | None, separator: str | None
) -> tuple[pd.DataFrame, set[str]]:
    """The table with its numbers as numbers, and the decimal marks that were found.

    A column whose decimal mark nothing settles stays text, with its question in `attrs`.
    """
    columns: dict[str, pd.Series] = {}
    spelt: dict[str, Spellings] = {}
    marks: set[str] = set()
    for name in table.columns:
        columns[name] = column = _as_stored(table[name])
        if column.dtype not in (object, "str"):
            continue
        if column.dtype == "str" and (plain := _plain_numbers(column)) is not None:
            columns[name], shown = plain
            marks |= shown
            continue
        text, distinct = _text_cells(column)
        if _is_text(distinct, name):
            columns[name] = _all_as_text(column, text)
        else:
            spelt[name] = Spellings(text)
            marks |= spelt[name].marks_shown if spelt[name].mostly_numbers else set()

    # Where a comma parts the cells, a point is decimal until shown otherwise.
    assumed = {"."} if separator == "," and marks else set()
    unsettled = {}
    for name, spellings in spelt.items():
        column = columns[name]
        # Semicolons, or 980 beside 1.234, suggest a country that parts its thousands by points.
        usual = separator == "," or (separator != ";" and not spellings.where(r"\d{3}").any())
        try:
            mark = decimal or spellings.decimal_mark(marks | assumed, usual_point=usual)
        except Question as question:
            unsettled[name] = question.text
            columns[name] = _all_as_text(column, _text_cells(column)[0])
        else:
            columns[name] = _converted(column, spellings, mark)
    typed = pd.DataFrame(columns, copy=False)
    if unsettled:
        typed.attrs[UNSETTLED] = unsettled
    return typed, {decimal} if decimal else marks


def _as_stored(column: pd.Series) -> pd.Series:
    """Use the types that a workbook or a binary file gave its cells, where they agree."""
    if column.dtype in (bool, "category"):
        column = column.astype(object)
    if column.dtype != object:
        return _whole_if_possible(column) if column.dtype == float else column
    column = column.mask(column.isin(_USUAL_BLANKS))
    kind = pd.api.types.infer_dtype(column.dropna())
    if kind in ("integer", "floating", "mixed-integer-float", "decimal", "empty"):
        return _whole_if_possible(column.astype(float))
    if kind in ("date", "datetime"):
        return pd.to_datetime(column, errors="coerce")
    return column.astype("str") if kind == "string" else column


def _plain_numbers(column: pd.Series) -> tuple[pd.Series, set[str]] | None:
    """The fast way through a column that is written as a program would write it.

    Gives the numbers and the decimal mark that they show, or None to have each cell studied.
    """
    glance = column.head(_GLANCE).dropna()
    if not np.all(glance.isin(_USUAL_BLANKS) | matches(glance, r"[\d.,eE+-]+")):
        return None
    blank = column.isin(_USUAL_BLANKS)
    cells = pa.array(column.mask(blank) if blank.any() else column)
    marks = {mark for mark in ".," if matches(glance, _SHOWS_MARK.replace("M", mark)).any()}
    if len(marks) > 1 or (marks and names_identifier(str(column.name))):
        return None
    if marks == {","}:
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    if not marks:
        digits = pc.binary_length(cells)
        padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(digits, 1))
        if pc.any(pc.or_(padded, pc.greater(digits, 15))).as_py():
            return None
    try:
        values = cells.cast(pa.float64() if marks else pa.int64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return _whole_if_possible(pd.Series(values)), marks


def _text_cells(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The cells that were stored as text, null where missing; and the distinct ones among them."""
    if column.dtype == object:
        column = column.where(_stored_as_text(column)).astype("str")
    distinct = pd.Series(column.unique(), dtype="str").dropna()
    tidied = blanked(distinct)
    return column if tidied.equals(distinct) else blanked(column), tidied.dropna()


def _stored_as_text(column: pd.Series) -> Bools:
    return np.array([isinstance(cell, str) for cell in column.to_numpy()])


def _is_text(distinct: pd.Series, name: str) -> bool:
    """Whether no cell is a number, or else the numbers are labels, such as the subject 007."""
    numbers = distinct[matches(distinct, _NUMBER_LIKE)]
    if numbers.empty:
        return not distinct.empty
    if matches(numbers, r"\d+").all():
        return bool(matches(numbers, _CODE).any())
    return names_identifier(name)


def _all_as_text(column: pd.Series, text: pd.Series) -> pd.Series:
    if column.dtype != object:
        return text
    others = column[~_stored_as_text(column)].dropna()
    return text.fillna(others.map(as_text).astype("str"))


def _converted(column: pd.Series, spellings: Spellings, mark: str) -> pd.Series:
    """Numbers if every cell is one. Else text, so that <0.5 and "refused" are not lost."""
    if column.dtype == object:
        spellings, mark = Spellings(_all_as_text(column, spellings.respelt(mark))), "."
    if spellings.all_numbers:
        return _whole_if_possible(pd.Series(spellings.values(mark)))
    return spellings.respelt(mark)


def _whole_if_possible(column: pd.Series) -> pd.Series:
    values = column.to_numpy()
    whole = (
        values.dtype == float
        and np.all(values == np.rint(values))
        and np.all(np.abs(values) < 2**53)
    )
    return column.astype(np.int64) if whole else column
