"""Reading a file and sorting its rows, beside pandas reading the same bytes."""

import io
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import print_table, seconds
from centilab import read_table
from centilab.data.dataset import make_dataset
from centilab.data.roles import Roles
from centilab.data.simulation import Simulation

SIZES = (300, 10_000, 100_000, 1_000_000)
LARGEST_WORKBOOK = 100_000
BY_AGE = Roles(("age",), "height", by="sex", weights="survey")
BY_DATES = Roles((), "height", by="sex", subject="id", birth_date="born", visit_date="seen")

_PEAK = """
import resource, sys
from benchmarks.reading import BY_AGE, make_dataset, read_table
make_dataset(read_table(sys.argv[1]), BY_AGE).fit()
unit = 1 if sys.platform == "darwin" else 1024
print(unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def clinic(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x, y = Simulation("girls_height", n).draw()
    return pd.DataFrame(
        {
            "id": rng.integers(1, n, n),
            "sex": rng.choice(["female", "male"], n),
            "age": x[:, 0].round(2),
            "height": y.round(1),
            "survey": rng.gamma(4, 2500, n).round(2),
        }
    )


def with_dates(table: pd.DataFrame) -> pd.DataFrame:
    days = pd.date_range("1995-01-01", periods=11_000).strftime("%d.%m.%Y")
    born = table["id"] % 3000
    seen = born + (table["age"] * 365.25).astype(int)
    return table.drop(columns="age").assign(born=days[born], seen=days[seen])


def cases(n: int) -> Iterator[tuple[str, bytes, Callable[..., object], Roles]]:
    """Each file, with the call by which pandas reads it when told how it is written."""
    table = clinic(n)
    yield "Clean CSV", table.to_csv(index=False).encode(), pd.read_csv, BY_AGE
    european = with_dates(table).to_csv(index=False, sep=";", decimal=",").encode()
    told = partial(pd.read_csv, sep=";", decimal=",")
    yield "Semicolons, decimal commas, dates", european, told, BY_DATES
    yield "Parquet", table.to_parquet(), pd.read_parquet, BY_AGE
    if n <= LARGEST_WORKBOOK:
        table.to_excel(workbook := io.BytesIO(), index=False, engine="xlsxwriter")
        yield "Excel", workbook.getvalue(), partial(pd.read_excel, engine="calamine"), BY_AGE


def _from_bytes(read: Callable[..., object], data: bytes) -> object:
    return read(io.BytesIO(data))


def timings(n: int) -> Iterator[tuple[object, ...]]:
    for name, data, peer, roles in cases(n):
        table = read_table(data)
        ours = seconds(partial(read_table, data), repeats=3)
        theirs = seconds(partial(_from_bytes, peer, data), repeats=3)
        sorting = seconds(partial(make_dataset, table, roles), repeats=3)
        yield name, n, 1000 * ours, 1000 * theirs, ours / theirs, 1000 * sorting


def peak_megabytes(n: int) -> float:
    """Of a fresh process that reads a CSV file and fits it by sex."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "clinic.csv"
        clinic(n).to_csv(path, index=False)
        return int(subprocess.check_output([sys.executable, "-c", _PEAK, path])) / 1e6


def main() -> None:
    largest = SIZES[-1]
    # First, while this process is small: a child's peak starts from its parent's size.
    print_table("Reading and fitting", ["Rows", "Peak (MB)"], [(largest, peak_megabytes(largest))])
    header = ["File", "Rows", "read_table (ms)", "pandas (ms)", "Ratio", "make_dataset (ms)"]
    print_table("Reading", header, (row for n in SIZES for row in timings(n)))


if __name__ == "__main__":
    main()
