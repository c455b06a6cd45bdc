"""Columns of numbers: decimal commas, thousands separators and detection limits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from centilab.data.cells import MISSING_WORDS
from centilab.data.questions import Question
from centilab.estimators.sample import LARGEST_VALUE
from centilab.numerics.arrays import Bools, Floats

UNSETTLED = "unsettled numbers"
"""The key in a table's `attrs` of the question, by column, that its reading left open."""

_UNDETECTED = r"<\s*(l?lo[dq]|[dq]l|mdl)|b[dq]l|blo?q|not detected|undetectable"
_OTHER_MARK = {".": ",", ",": "."}


@dataclass(frozen=True)
class Numbers:
    values: Floats
    """NaN where a cell is unusable; the limit itself where it is below a detection limit."""
    below_limit: Bools
    reasons: pd.Series
    """Why each unusable cell is so, by row position."""


def to_numbers(column: pd.Series, *, detection_limits: bool = False) -> Numbers:
    """A column's numbers. With `detection_limits`, a cell such as <0.5 is kept and flagged."""
    if question := column.attrs.get(UNSETTLED, {}).get(column.name):
        raise Question(question, "decimal")
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
        missing = np.isnan(values)
        below = above = np.zeros(len(values), dtype=bool)
    else:
        spelt = Spellings(column)
        values = spelt.values(spelt.decimal_mark(set()))
        missing, below, above = spelt.missing, spelt.starts_with("<≤"), spelt.starts_with(">≥")
        if detection_limits and (measured := values[values > 0]).size:
            # A limit that is not stated can be no higher than the lowest value reported.
            values[spelt.undetected], below = measured.min(), below | spelt.undetected
    faults = {
        "is missing": missing,
        "is not a number": ~(np.abs(values) <= LARGEST_VALUE),
        "is only known to be above a limit": above,
        "is only known to be below a limit": below & (not detection_limits),
    }
    reasons = reasons_for({f"{column.name} {fault}": rows for fault, rows in faults.items()})
    values[reasons.index] = np.nan
    return Numbers(values, below & ~np.isnan(values), reasons)


def reasons_for(faults: dict[str, Bools]) -> pd.Series:
    """The first reason that applies to each row that has one, by row position."""
    first = np.select(list(faults.values()), list(np.arange(len(faults), dtype=np.int8)), -1)
    rows = np.flatnonzero(first >= 0)
    return pd.Series(pd.array(list(faults), dtype="str").take(first[rows]), index=rows)


class Spellings:
    """A column of text, read both with a decimal point and with a decimal comma.

    Most cells make sense one way only, and so show which mark the file uses. Those such as
    1,234 make sense both ways.
    """

    def __init__(self, column: pd.Series) -> None:
        self.name = column.name
        self._places, cells = pd.factorize(column.astype("str").fillna(""))
        self._cells = pd.Series(cells, dtype="str").str.strip()
        plain = self._cells.str.replace("[−–]", "-", regex=True)
        self._digits = plain.str.replace("^[<>≤≥]=?\\s*|^'", "", regex=True)
        self._read = {mark: _read_with(self._digits, mark) for mark in ".,"}
        point, comma = self._read.values()
        self._doubtful = (point != comma) & ~np.isnan(point) & ~np.isnan(comma)

    @cached_property
    def missing(self) -> Bools:
        return self._cells.str.lower().isin(MISSING_WORDS).to_numpy()[self._places]

    @cached_property
    def share(self) -> float:
        """The share of numbers among the cells that are not missing."""
        is_number = ~np.isnan(np.fmax(*self._read.values()))[self._places]
        return float(is_number.sum() / n) if (n := np.count_nonzero(~self.missing)) else 1.0

    @property
    def mostly_numbers(self) -> bool:
        return self.share > 0.5

    @property
    def all_numbers(self) -> bool:
        return self.share == 1 and not self.starts_with("<>≤≥").any()

    @cached_property
    def marks_shown(self) -> set[str]:
        """The decimal marks of the cells that make sense one way only."""
        return {
            mark
            for mark, other in _OTHER_MARK.items()
            if np.any(~np.isnan(self._read[mark]) & np.isnan(self._read[other]))
        }

    @cached_property
    def undetected(self) -> Bools:
        return self._cells.str.fullmatch(_UNDETECTED, case=False).to_numpy()[self._places]

    def starts_with(self, signs: str) -> Bools:
        return self._cells.str.startswith(tuple(signs)).to_numpy()[self._places]

    def decimal_mark(self, marks_elsewhere: set[str], *, usual_point: bool = True) -> str:
        """The mark by which to read the doubtful cells; a Question when nothing settles it."""
        doubtful = self._digits[self._doubtful]
        used = {mark for mark in ".," if doubtful.str.contains(mark, regex=False).any()}
        if not used:
            return "."
        shown = self.marks_shown | marks_elsewhere
        for marks in (used & self.marks_shown, shown):
            if len(marks) == 1:
                return next(iter(marks))
        if used == {"."} and not shown and usual_point:
            return "."
        example = doubtful.iloc[0]
        whole = example.replace(",", "").replace(".", "")
        raise Question(
            f'In the column "{self.name}", {example} could be a decimal number or mean {whole}.',
            "decimal",
        )

    def values(self, mark: str) -> Floats:
        return self._distinct_values(mark)[self._places]

    def respelt(self, mark: str) -> pd.Series:
        """The cells as text, with each number written plainly so that it reads one way only."""
        values = self._distinct_values(mark)
        sign = self._cells.str.replace("(?s)^([<>≤≥]?).*", r"\1", regex=True)
        plain = pd.Series(pa.array(values).cast(pa.string()), dtype="str")
        # Among words, "1,2" may be a list: there only the doubtful numbers are touched.
        unusual = ~np.isnan(values) & (self.mostly_numbers | self._doubtful)
        unusual &= (values != self._read["."]) | self._cells.str.contains(",", regex=False)
        cells = self._cells.mask(unusual, sign + plain)
        return pd.Series(cells.array.take(self._places)).mask(self.missing)

    def _distinct_values(self, mark: str) -> Floats:
        preferred = self._read[mark]
        return np.where(np.isnan(preferred), self._read[_OTHER_MARK[mark]], preferred)


def _read_with(cells: pd.Series, mark: str) -> Floats:
    separator = f"[{_OTHER_MARK[mark]}'’ \u00a0\u202f\u2009]"
    # The groups of two are India's: 1,23,456.
    grouped = rf"[1-9]\d{{0,2}}({separator}\d{{3}})+|[1-9]\d?({separator}\d\d)+{separator}\d{{3}}"
    number = rf"[+-]?((\d+|{grouped})([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?"
    valid = cells.str.fullmatch(number).to_numpy()
    plain = cells[valid].str.replace(separator, "", regex=True).str.replace(",", ".", regex=False)
    values = np.full(len(cells), np.nan)
    values[valid] = pa.array(plain).cast(pa.float64()).to_numpy()
    return values
