"""The options that name a reference: a saved file, a CDC chart, or someone's LMS table."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from centilab.cli.inputs import parse_sex_codes
from centilab.data.lms_tables import SEXES, read_lms_table
from centilab.reference.lms_curves import TAIL_RULES
from centilab.reference.published import CHARTS, published_reference
from centilab.reference.reference import Reference
from centilab.reference.saving import load_reference
from centilab.reference.units import DAYS_IN

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".ods")


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "reference",
        metavar="REFERENCE",
        help=f"a saved reference, an LMS table, or one of {', '.join(CHARTS)}",
    )
    add = parser.add_argument_group("about the reference, where it is silent").add_argument
    add("--tails", choices=list(TAIL_RULES), help="an LMS table's rule for extreme values")
    add("--also", action="append", default=[], metavar="TABLE", help="the other sex's LMS table")
    add("--reference-sex", choices=[*SEXES, "both"], help="whom an LMS table describes")
    add(
        "--reference-sex-codes",
        type=parse_sex_codes,
        metavar="MALE,FEMALE",
        help="how an LMS table numbers the sexes",
    )
    add("--reference-age-unit", choices=list(DAYS_IN), help="the unit of its ages")
    add("--reference-unit", metavar="TEXT", help="the unit of its measure, such as cm")


def open_reference(args: Namespace) -> Reference:
    reference = _open(args)
    for own, given in (
        (reference.age_unit, args.reference_age_unit),
        (reference.y_unit, args.reference_unit),
    ):
        if own and given and own != given:
            raise ValueError(f"The reference says that it is in {own}, not {given}.")
    return replace(
        reference,
        age_unit=reference.age_unit or args.reference_age_unit,
        y_unit=reference.y_unit or args.reference_unit,
    )


def _open(args: Namespace) -> Reference:
    path = Path(args.reference)
    shipped = args.reference in CHARTS or (path.name.startswith("cdc") and not path.exists())
    if not (args.tails or args.also or path.suffix.lower() in _TABLE_SUFFIXES):
        return published_reference(args.reference) if shipped else load_reference(path)
    if shipped or path.suffix.lower() == ".json":
        raise ValueError("--tails and --also are for LMS tables, not saved or CDC references.")
    if not args.tails:
        raise ValueError(
            f"{path.name} is not a saved reference. If it is an LMS table, give its publisher's "
            "rule: --tails who for WHO's weight and BMI, cdc-bmi for CDC's BMI, or else lms."
        )
    return read_lms_table(
        path,
        *args.also,
        tails=args.tails,
        age_unit=args.reference_age_unit,
        sex=args.reference_sex,
        sex_codes=args.reference_sex_codes,
    )
