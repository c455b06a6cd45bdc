"""LMS tables as their publishers lay them out: WHO's, CDC's and anyone else's."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from centilab.data.cells import matching_columns, quoted
from centilab.data.groups import SexCodes, match_groups, to_groups
from centilab.data.headers import age_unit_in, mentions, words_of
from centilab.data.limits import MAX_GROUPS
from centilab.data.numbers import to_numbers
from centilab.data.reading import read_table
from centilab.numerics.arrays import Floats
from centilab.reference.fields import LONGEST_AXIS
from centilab.reference.published import CDC_SEXES, lms_curves
from centilab.reference.reference import Reference
from centilab.reference.units import DAYS_IN

SEXES = ("female", "male")
_PARAMETER_NAMES = (("L", "M", "S"), ("lambda", "mu", "sigma"), ("nu", "mu", "sigma"))
_SEX_IN_FILE_NAME = {"female": "girl girls female females", "male": "boy boys male males"}
_MOST_STEPS = 2


def read_lms_table(
    *paths: str | PathLike[str],
    tails: str,
    age_unit: str | None = None,
    sex: str | None = None,
    sex_codes: SexCodes | None = None,
    y_name: str = "measurement",
    y_unit: str | None = None,
) -> Reference:
    """A reference from one LMS file, or from several, such as WHO's for boys and for girls.

    `tails` is the publisher's rule: "lms", "who" or "cdc-bmi". The other options are needed only
    where the files are silent: `sex` ("female", "male" or "both") for a table that has no group
    column and no sex in its file name, and `sex_codes` (male, female) for numbered sexes.
    """
    tables = {Path(path).name: read_table(path, strict=False) for path in paths}
    return lms_reference(
        tables,
        tails=tails,
        age_unit=age_unit,
        sex=sex,
        sex_codes=sex_codes,
        y_name=y_name,
        y_unit=y_unit,
    )


def lms_reference(
    tables: Mapping[str, pd.DataFrame],
    *,
    tails: str,
    age_unit: str | None = None,
    sex: str | None = None,
    sex_codes: SexCodes | None = None,
    y_name: str = "measurement",
    y_unit: str | None = None,
) -> Reference:
    """`read_lms_table` for tables already read, by file name."""
    axes = {_axis(table, age_unit) for table in tables.values()}
    if len(axes) != 1:
        raise ValueError("Give one LMS table, or several that count age in the same unit.")
    x_name, unit = axes.pop()
    rows = pd.concat(_rows(name, table, sex, sex_codes) for name, table in tables.items())
    labels = sorted(rows["group"].unique())
    if len(labels) > MAX_GROUPS or len(rows) > LONGEST_AXIS:
        raise ValueError(f"An LMS table may have {MAX_GROUPS} groups and {LONGEST_AXIS:,} rows.")
    if "" in labels and len(labels) > 1:
        raise ValueError("Some rows of the LMS tables name a group, and others do not.")
    groups = {}
    for label in labels:
        x, table = _in_order(rows[rows["group"] == label].iloc[:, :4].to_numpy(dtype=float))
        groups[label] = lms_curves(x, table, tails, label, unit)
    named = next(filter(None, map(group_column, tables.values())), "sex")
    return Reference(
        groups,
        (x_name,),
        y_name,
        by=None if labels == [""] else named,
        age_unit=unit,
        y_unit=y_unit,
        source=", ".join(tables),
        published=True,
    )


def parameter_columns(table: pd.DataFrame) -> list[str]:
    for names in _PARAMETER_NAMES:
        found = [matching_columns(table, name) for name in names]
        if any(len(columns) > 1 for columns in found):
            raise ValueError("This file has several sets of L, M and S columns: keep just one.")
        if all(found):
            return [columns[0] for columns in found]
    raise ValueError(f"An LMS table needs columns L, M and S. This has {quoted(table.columns)}.")


def x_column(table: pd.DataFrame) -> str:
    """The column of ages, or else the one just before L, as in weight-for-length."""
    before = list(table.columns[: list(table.columns).index(parameter_columns(table)[0])])
    ages = [name for name in table.columns if age_unit_in(name) or mentions(name, "age")]
    # WHO's tables for 5 to 19 years put "Year: Month" before "Month".
    choices = [name for name in ages if name in before] or ages[:1] or before
    if not choices:
        raise ValueError("An LMS table needs a column of ages.")
    return choices[-1]


def group_column(table: pd.DataFrame) -> str | None:
    named = [name for name in table.columns if mentions(name, "sex gender group")]
    first, x = table.columns[0], x_column(table)
    leads = first not in (x, *parameter_columns(table)) and table[x].duplicated().mean() > 0.2
    return named[0] if named else first if leads else None


def needs_age_unit(table: pd.DataFrame) -> bool:
    name = x_column(table)
    return mentions(name, "age") and age_unit_in(name) is None


def needs_sex(file_name: str, table: pd.DataFrame) -> bool:
    return group_column(table) is None and _sex_in_name(file_name) is None


def _sex_in_name(file_name: str) -> str | None:
    found = [sex for sex, words in _SEX_IN_FILE_NAME.items() if mentions(file_name, words)]
    return found[0] if len(found) == 1 else None


def _axis(table: pd.DataFrame, age_unit: str | None) -> tuple[str, str | None]:
    name = x_column(table)
    stated = age_unit_in(name)
    if age_unit not in (None, *DAYS_IN) or (age_unit is None and needs_age_unit(table)):
        raise ValueError(
            f'State the unit of the LMS table\'s column "{name}": {", ".join(DAYS_IN)} '
            "(--reference-age-unit; in Python, age_unit=)."
        )
    if stated and age_unit and stated != age_unit:
        raise ValueError(f'The LMS table\'s column "{name}" is in {stated}, not {age_unit}.')
    unit = stated or age_unit
    return ("age" if unit else name), unit


def _rows(
    name: str, table: pd.DataFrame, sex: str | None, sex_codes: SexCodes | None
) -> pd.DataFrame:
    """x, L, M, S and the group's label."""
    names = [x_column(table), *parameter_columns(table)]
    numbers = np.column_stack([to_numbers(table[column]).values for column in names])
    # Some of CDC's files repeat their header half-way down.
    used = np.isfinite(numbers).sum(axis=1) > 0
    if len(faulty := np.flatnonzero(used & np.isnan(numbers).any(axis=1))) or not used.any():
        row = faulty[0] + 1 if len(faulty) else 1
        raise ValueError(f"Row {row:,} of {name} lacks a number for one of {quoted(names)}.")
    labels = _labels(name, table.loc[used], sex, sex_codes)
    return pd.DataFrame(numbers[used]).assign(group=labels)


def _labels(
    name: str, table: pd.DataFrame, sex: str | None, sex_codes: SexCodes | None
) -> str | np.ndarray:
    by = group_column(table)
    if by is None:
        sex = _sex_in_name(name) or sex
        if sex not in (*SEXES, "both"):
            raise ValueError(
                f"State whom {name} describes: female, male or both "
                "(--reference-sex; in Python, sex=)."
            )
        return "" if sex == "both" else sex
    if sex_codes is None and _is_from_cdc(table):
        sex_codes = (CDC_SEXES["male"], CDC_SEXES["female"])
    groups = to_groups(table[by], sex_codes=sex_codes)
    if mentions(by, "sex gender"):
        sexes = match_groups(table[by], SEXES, sex_codes=sex_codes)
        groups = sexes if sexes.notna().all() else groups
    if groups.isna().any():
        raise ValueError(f'The column "{by}" of {name} has empty cells.')
    return groups.to_numpy(dtype=object)


def _is_from_cdc(table: pd.DataFrame) -> bool:
    """CDC's own layout, for which it documents 1 as male and 2 as female."""
    heading = ["".join(words_of(name)) for name in table.columns]
    start = heading[:5] in [["sex", x, "l", "m", "s"] for x in ("agemos", "length", "height")]
    return start and len(heading) > 5


def _in_order(rows: Floats) -> tuple[Floats, Floats]:
    """By age. Where an age has two rows, as where length gives way to height, the curves step."""
    rows = rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    x = rows[:, 0].copy()
    steps = np.flatnonzero(np.diff(x) == 0)
    if len(steps) > min(_MOST_STEPS, len(x) // 5):
        raise ValueError("The LMS table gives ages more than once: it needs a Sex or Group column.")
    x[steps] -= 1e-7 * np.ptp(x)
    return x, rows[:, 1:]
