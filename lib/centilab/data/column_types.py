"""Giving each column of a file its type: numbers, dates or text."""

import numpy as np
import pandas as pd
import pyarrow as pa

from centilab.data.cells import MISSING_WORDS, as_text
from centilab.data.headers import names_identifier
from centilab.data.numbers import UNSETTLED, Spellings
from centilab.data.questions import Question

_GLANCE = 200
_USUAL_BLANKS = ["NA", "N/A", "n/a", ".", "NULL"]
_NUMBER_LIKE = r"[<>≤≥= '+−–-]*[\d.,'’ \x{a0}\x{202f}\x{2009}]*\d[.,]?([eE][+-]?\d+)?"
_SHOWS_POINT = r"[+-]?((0|\d{4,})?\.\d+|\d+\.(\d\d?|\d{4,}))"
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
    for name in table:
        columns[name] = column = _as_stored(table[name])
        if column.dtype not in (object, "str"):
            continue
        if column.dtype == "str" and (plain := _plain_numbers(column)) is not None:
            columns[name] = plain
            marks |= {"."} if (plain % 1 > 0).any() else set()
            continue
        text = _text_cells(column)
        if _is_text(text):
            columns[name] = _all_as_text(column, text)
        else:
            spelt[name] = Spellings(text)
            marks |= spelt[name].marks_shown if spelt[name].mostly_numbers else set()

    # Where a comma parts the cells, a point is decimal until shown otherwise.
    assumed = {"."} if separator == "," and marks else set()
    unsettled = {}
    for name, spellings in spelt.items():
        column = columns[name]
        try:
            mark = decimal or spellings.decimal_mark(marks | assumed, usual_point=separator != ";")
        except Question as question:
            unsettled[name] = question.text
            columns[name] = _all_as_text(column, _text_cells(column))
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


def _plain_numbers(column: pd.Series) -> pd.Series | None:
    """The fast way through a column that is written as a program would write it."""
    blank = column.isin(_USUAL_BLANKS)
    column = column.mask(blank) if blank.any() else column
    glance = column.iloc[:: 1 + len(column) // _GLANCE].dropna()
    if not glance.str.fullmatch(r"[\d.eE+-]+").all():
        return None
    pointed = glance.str.fullmatch(_SHOWS_POINT).any() and not names_identifier(str(column.name))
    if not pointed and not column.dropna().str.fullmatch(r"0|-?[1-9]\d{0,14}").all():
        return None
    try:
        values = pa.array(column).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return _whole_if_possible(pd.Series(values))


def _text_cells(column: pd.Series) -> pd.Series:
    """The cells that were stored as text, trimmed; null where missing or of another type."""
    if column.dtype == object:
        column = column.where([isinstance(cell, str) for cell in column]).astype("str")
    places, cells = pd.factorize(column)
    cells = cells.str.strip()
    cells = cells.where(~cells.str.lower().isin(MISSING_WORDS))
    return pd.Series(cells.array.take(places, allow_fill=True), name=column.name)


def _is_text(text: pd.Series) -> bool:
    """Whether no cell is a number, or else the numbers are labels, such as the subject 007."""
    cells = pd.Series(text.dropna().unique(), dtype="str")
    numbers = cells[cells.str.fullmatch(_NUMBER_LIKE)]
    if numbers.empty:
        return not cells.empty
    if numbers.str.fullmatch(r"\d+").all():
        return bool(numbers.str.fullmatch(_CODE).any())
    return names_identifier(str(text.name))


def _all_as_text(column: pd.Series, text: pd.Series) -> pd.Series:
    if column.dtype != object:
        return text
    others = column[[not isinstance(cell, str) for cell in column]].dropna()
    return text.fillna(others.map(as_text).astype("str"))


def _converted(column: pd.Series, spellings: Spellings, mark: str) -> pd.Series:
    """Numbers if every cell is one. Else text, so that <0.5 and "refused" are not lost."""
    text = _all_as_text(column, spellings.respelt(mark).rename(column.name))
    if column.dtype == object:
        spellings, mark = Spellings(text), "."
    if spellings.all_numbers:
        return _whole_if_possible(pd.Series(spellings.values(mark)))
    return text


def _whole_if_possible(column: pd.Series) -> pd.Series:
    values = column.to_numpy()
    whole = np.all(np.abs(values) < 2**53) and np.all(values == np.rint(values))
    return column.astype(np.int64) if whole else column
