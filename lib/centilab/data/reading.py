"""One reader for every upload, the command line and Python."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from centilab.data import binary_files, text_files
from centilab.data.cells import as_text, fold, quoted
from centilab.data.column_types import with_types
from centilab.data.headers import UNITS
from centilab.data.limits import MAX_BYTES, check_bytes, check_shape
from centilab.data.numbers import UNSETTLED
from centilab.data.questions import Question
from centilab.numerics.arrays import whole_number

Source = str | PathLike[str] | bytes | BinaryIO
DECIMAL_MARKS = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class Reading:
    """Corrections to how a file is read. None leaves the matter to the file."""

    sheet: str | None = None
    header_row: int | None = None
    """The row of column names, counted from 1; 0 when there is none."""
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    """Settles numbers such as 1,234, which make sense with either mark."""
    sas_catalog: Source | None = None
    """The .sas7bcat file in which SAS keeps value labels."""

    def __post_init__(self) -> None:
        for name, allowed in (
            ("separator", text_files.SEPARATORS),
            ("encoding", text_files.ENCODINGS),
            ("decimal", DECIMAL_MARKS),
        ):
            if (value := getattr(self, name)) not in (None, *allowed):
                raise ValueError(f"{name} must be one of {list(allowed)}, not {value!r}.")
        if self.header_row is not None:
            whole_number(self.header_row, "header_row", 0)

    @property
    def keywords(self) -> dict[str, Any]:
        """What a script must pass to `read_table` to read the file in the same way."""
        named = replace(self, sas_catalog=self.sas_catalog and "formats.sas7bcat")
        return {name: value for name, value in asdict(named).items() if value is not None}


@dataclass(frozen=True, eq=False)
class TableFile:
    """A file's table, and how it was read."""

    name: str
    table: pd.DataFrame
    written: pd.DataFrame
    """The same rows and columns with a text file's cells as typed, such as 1,50 or NA."""
    reading: Reading
    format: str
    found: dict[str, Any]
    """The value that was used for each field of `Reading` that applies to the format."""
    sheets: tuple[str, ...]
    notes: tuple[str, ...]
    """What was skipped or renamed, in words."""
    repeated_names: tuple[str, ...]


def read_table(
    source: Source,
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sas_catalog: Source | None = None,
    strict: bool = True,
) -> pd.DataFrame:
    """Read a CSV, Excel, OpenDocument, SPSS, Stata, SAS or Parquet file, given as path or bytes.

    Columns of numbers come back as numbers. Labels such as 007 stay text, and so does a column
    with cells such as <0.5. The options are those of `Reading`, and are seldom needed.

    An ambiguous file raises ValueError. With `strict=False`, columns of one name are numbered
    instead, and a column with an unsettled 1,234 stays text and raises only when it is used.
    """
    file = read_file(source, Reading(sheet, header_row, separator, encoding, decimal, sas_catalog))
    if strict and file.repeated_names:
        raise ValueError(
            f"The file has duplicate column names: {quoted(file.repeated_names)}. Rename the "
            "columns, or pass strict=False to have them numbered."
        )
    if strict and (questions := file.table.attrs.get(UNSETTLED)):
        raise Question(next(iter(questions.values())), "decimal")
    return file.table


def read_file(source: Source, reading: Reading | None = None, name: str = "") -> TableFile:
    """`read_table` with `strict=False`, and with an account of how the file was read."""
    reading = reading or Reading()
    data = _bytes_of(source)
    kind = binary_files.format_of(data)
    found: dict[str, Any] = {}
    sheets: tuple[str, ...] = ()
    notes: list[str] = []
    units: list[str] = []
    if kind in ("text", "workbook"):
        if kind == "text":
            encoding = found["encoding"] = reading.encoding or text_files.detect_encoding(data)
            opening = text_files.opening_lines(data, encoding)
            found["separator"] = reading.separator or text_files.detect_separator(opening)
            layout = text_files.read_delimited(
                data, opening, encoding, found["separator"], reading.header_row
            )
        else:
            layout, found["sheet"], sheets = binary_files.read_workbook(
                data, reading.sheet, reading.header_row
            )
            if len(sheets) > 1 and reading.sheet is None:
                notes.append(f'Read the sheet "{found["sheet"]}", of {quoted(sheets)}.')
        table, found["header_row"] = layout.table, layout.header_row
        notes, units = notes + layout.notes, layout.units
    elif kind == "Parquet":
        table = binary_files.read_parquet(data)
    else:
        catalog = None if reading.sas_catalog is None else _bytes_of(reading.sas_catalog)
        table = binary_files.read_statistical(data, kind, catalog)
    if table.empty:
        raise ValueError("The file has no rows of data.")
    check_shape(*table.shape)

    names, repeated = _unique_names([as_text(each) for each in table.columns])
    if repeated:
        notes.append(f"Columns that share a name are numbered: {quoted(repeated)}.")
    written = table.set_axis(names, axis=1).reset_index(drop=True)
    table, marks = with_types(written, reading.decimal, found.get("separator"))
    if any(units):
        table.attrs[UNITS] = dict(zip(names, units, strict=True))
    found["decimal"] = next(iter(marks)) if len(marks) == 1 else None
    name = name or (Path(source).name if isinstance(source, str | PathLike) else "Data")
    return TableFile(
        name,
        table,
        written if kind == "text" else table,
        reading,
        kind,
        found,
        sheets,
        tuple(notes),
        repeated,
    )


def _bytes_of(source: Source) -> bytes:
    if isinstance(source, str | PathLike):
        try:
            check_bytes(Path(source).stat().st_size)
            with Path(source).open("rb") as file:
                return _bytes_of(file)
        except OSError as error:
            raise ValueError(f'Cannot open "{source}": {error.strerror}.') from None
    data = source if isinstance(source, bytes) else source.read(MAX_BYTES + 1)
    if not isinstance(data, bytes):
        raise ValueError("Give a file's path, its bytes, or a file opened in binary mode.")
    check_bytes(len(data))
    if not data:
        raise ValueError("The file is empty.")
    return data


def _unique_names(given: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """Two columns named "height" become "height (1)" and "height (2)", so neither is assumed."""
    names = [name or f"column {place}" for place, name in enumerate(given, 1)]
    counts, taken = Counter(names), set(map(fold, names))
    for place, name in enumerate(names):
        if counts[name] > 1:
            numbered = (f"{name} ({n})" for n in range(1, 2 * len(names) + 1))
            names[place] = next(each for each in numbered if fold(each) not in taken)
            taken.add(fold(names[place]))
    return names, tuple(name for name, count in counts.items() if count > 1)
