"""How long each export takes: python -m benchmarks.exports"""

import io
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.timing import print_table, seconds
from centilab.data.dataset import Dataset, make_dataset
from centilab.data.roles import Roles
from centilab.output.printable import printable_chart
from centilab.output.report import report
from centilab.output.spreadsheets import to_csv, to_xlsx
from centilab.output.table_set import TableOptions, make_table
from centilab.output.workbook import workbook

SIZES = (300, 10_000, 100_000, 1_000_000)


def survey(n: int) -> pd.DataFrame:
    """Simulated weights by sex, with ages tied by the month and uneven survey weights."""
    rng = np.random.default_rng(0)
    age = (rng.integers(240, size=n) / 12).round(3)
    return pd.DataFrame(
        {
            "sex": rng.choice(["female", "male"], n),
            "age_years": age,
            "weight_kg": ((4 + 3 * age) * rng.lognormal(0, 0.15, n)).round(2),
            "share": rng.uniform(1, 5, n).round(2),
        }
    )


def writer_rows() -> Iterator[tuple[str, int, float, float, float]]:
    for n in SIZES[1:]:
        table = survey(n)
        ours = seconds(partial(to_csv, table), 3)
        theirs = seconds(partial(table.to_csv, index=False), 3)
        yield "CSV", n, ours, theirs, theirs / ours
    table = survey(SIZES[1])
    ours = seconds(lambda: to_xlsx({"Table": table}), 3)
    theirs = seconds(lambda: table.to_excel(io.BytesIO(), index=False, engine="xlsxwriter"), 3)
    yield "Excel", len(table), ours, theirs, theirs / ours


def export_times(dataset: Dataset) -> dict[str, float]:
    """Each is timed once, as a second run would find the bands and checks already made."""
    fit = seconds(dataset.fit, 1)
    reference, options = dataset.fit(), TableOptions()
    jobs: dict[str, Callable[[], object]] = {
        "Centile table": partial(make_table, "centiles", reference, options),
        "With limits": partial(make_table, "centiles", reference, TableOptions(interval=0.9)),
        "LMS table": partial(make_table, "lms", reference, options),
        "Age bands": partial(make_table, "age-bands", reference, options),
        "Workbook": partial(workbook, reference, dataset),
        "PDF": partial(printable_chart, reference),
        "PNG": partial(printable_chart, reference, file_type="png", group="male"),
        "Report": partial(report, reference, dataset),
    }
    return {"The fit": fit} | {name: seconds(job, 1) for name, job in jobs.items()}


def main() -> None:
    header = ("Format", "Rows", "Centilab (s)", "pandas (s)", "Times faster")
    print_table("Writing a table", header, writer_rows())
    roles = Roles(("age_years",), "weight_kg", by="sex", weights="share")
    times = [export_times(make_dataset(survey(n), roles)) for n in SIZES]
    print_table(
        "Exports of a weighted fit to two groups, in seconds",
        ("Rows", *(f"{n:,}" for n in SIZES)),
        ((name, *(each[name] for each in times)) for name in times[0]),
    )


if __name__ == "__main__":
    main()
