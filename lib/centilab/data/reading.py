"""One reader for every upload, the command line and Python."""

import io
from dataclasses import dataclass
from os import PathLike

import pandas as pd


@dataclass(frozen=True)
class Reading:
    """Corrections to how a file is read. None leaves the matter to the file."""

    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None


def read_table(source: str | PathLike[str] | bytes, *, strict: bool = True) -> pd.DataFrame:
    return pd.read_csv(io.BytesIO(source) if isinstance(source, bytes) else source)
