"""The largest input that is accepted. Each limit lies well above real use."""

MAX_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000
MAX_SHEET_CELLS = 20_000_000
MAX_GROUPS = 24


def check_bytes(size: int, what: str = "The file", limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise ValueError(
            f"{what} takes {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB. "
            "Save only the rows and columns that you need."
        )


def check_shape(n_rows: int, n_columns: int, most_cells: int = MAX_CELLS) -> None:
    for count, limit, what in (
        (n_columns, MAX_COLUMNS, "columns"),
        (n_rows, MAX_ROWS, "rows"),
        (n_rows * n_columns, most_cells, "cells"),
    ):
        if count > limit:
            raise too_many(limit, what)


def too_many(limit: int, what: str) -> ValueError:
    return ValueError(
        f"The table has more than {limit:,} {what}, which is the limit. "
        "Save only the rows and columns that you need."
    )
