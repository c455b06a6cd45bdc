"""Cells and column names as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from centilab.numerics.arrays import Bools, Ints

MISSING_WORDS = frozenset(
    {"", ".", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "missing"}
)
_INVISIBLE = re.compile("[\0\ufeff\u200b]")
_ACCENTS = re.compile("[\u0300-\u036f]")


def tidy(text: str) -> str:
    """Without stray spaces or invisible characters, and with accents composed."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def fold(text: str) -> str:
    """A key that ignores letter case, accents and stray spaces."""
    letters = unicodedata.normalize("NFKD", tidy(text).casefold())
    return _ACCENTS.sub("", letters)


def as_text(cell: object) -> str:
    """A cell as a spreadsheet shows it: 1.0 is "1", and a blank is ""."""
    if isinstance(cell, str):
        return tidy(cell)
    if cell is None or cell is pd.NaT or cell is pd.NA or cell != cell:
        return ""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell)


def is_missing(text: str) -> bool:
    return text.lower() in MISSING_WORDS


def blanked(cells: pd.Series) -> pd.Series:
    """Text without its outer spaces, and null where it means "missing"."""
    cells = cells.str.strip()
    return cells.mask(cells.str.lower().isin(MISSING_WORDS))


def matches(cells: pd.Series, pattern: str) -> Bools:
    """Which cells are all of this pattern. Arrow's regular expressions are the faster by far."""
    found = pc.match_substring_regex(pa.array(cells), f"^(?:{pattern})$")
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def replaced(cells: pd.Series, pattern: str, replacement: str) -> pd.Series:
    changed = pc.replace_substring_regex(pa.array(cells), pattern, replacement)
    return pd.Series(pd.array(changed, dtype="str"), index=cells.index)


def distinct_cells(column: pd.Series) -> tuple[list[str], Ints]:
    """A column's distinct cells as text ("" if missing), and each row's place among them."""
    places, cells = pd.factorize(column, use_na_sentinel=False)
    texts = map(as_text, np.asarray(cells, dtype=object))
    return ["" if is_missing(text) else text for text in texts], places


def quoted(texts: Iterable[object], most: int = 12) -> str:
    """A short list of the user's own words, for a message."""
    shown = [str(text) for text in texts]
    listed = ", ".join(f'"{text[:60]}"' for text in shown[:most])
    return listed + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def find_column(table: pd.DataFrame, name: str) -> str:
    """The table's own spelling of a column's name."""
    if name in table.columns:
        return name
    if matches := matching_columns(table, name):
        if len(matches) == 1:
            return matches[0]
        raise ValueError(
            f'The file has {len(matches)} columns named "{name}". Choose one: {quoted(matches)}.'
        )
    raise ValueError(f'There is no column "{name}". The file has: {quoted(table.columns, 30)}.')


def matching_columns(table: pd.DataFrame, name: str) -> list[str]:
    """The columns that a name could mean, whatever its case, accents and spacing."""

    def key(text: str) -> str:
        return re.sub(r"[\s_]+", " ", fold(text))

    pattern = re.compile(rf"{re.escape(key(name))}( \(\d+\))?")
    return [column for column in table.columns if pattern.fullmatch(key(str(column)))]
