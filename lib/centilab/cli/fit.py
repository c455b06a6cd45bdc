"""`centilab fit`: from a file to centile curves."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from centilab.cli import exports, inputs, tell
from centilab.estimators.model import DEFAULT_SEED
from centilab.estimators.registry import DEFAULT_METHOD, METHODS
from centilab.reference.saving import departure_notes, save_reference

METHOD_OPTIONS: dict[str, tuple[tuple[str, ...], dict[str, Any]]] = {
    "n_cells": (("--n-cells", "-N"), {"type": int, "help": "N, the number of cells"}),
    "n_grids": (("--n-grids", "-B"), {"type": int, "help": "B, the number of bootstrap grids"}),
    "subsample_size": (("--subsample-size", "--k-n"), {"type": int, "help": "k_n, for bagged_nn"}),
    "replace": (
        ("--no-replace",),
        {"action": "store_const", "const": False, "help": "bagged_nn without replacement"},
    ),
    "smoothness": (("--smoothness",), {"type": float, "help": "0.01 to 100; 1 is automatic"}),
    "age_power": (("--age-power",), {"type": float, "help": "0.1 to 2; low for fast early growth"}),
    "resample": (("--resample",), {"choices": ["grids", "all"], "help": "for quantization"}),
    "tuning": (
        ("--tuning",),
        {"choices": ["cross_validation", "bootstrap"], "help": "how quantization chooses N"},
    ),
    "p": (("--p",), {"type": float, "help": "the order of quantization's L^p grids"}),
    "n_neighbours": (("--n-neighbours",), {"type": int, "help": "k, for knn"}),
    "bandwidth": (("--bandwidth",), {"type": float, "help": "for local_linear"}),
}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the data; - for standard input")
    inputs.add_role_options(parser)
    add = parser.add_argument_group(
        "method (what is left out is chosen from the data)"
    ).add_argument
    add("--method", choices=list(METHODS), default=DEFAULT_METHOD, help="default: %(default)s")
    for name, (flags, details) in METHOD_OPTIONS.items():
        add(*flags, dest=name, **details)
    add("--increasing", action="store_true", help="curves never decrease, as for height")
    add("--no-standardize", action="store_true", help="use raw distances between covariates")
    add("--seed", type=int, default=DEFAULT_SEED, help="default: %(default)s")
    add = parser.add_argument_group("saving").add_argument
    add("--save", type=Path, metavar="FILE", help="save the reference as JSON, to score with later")
    add("--bands", action="store_true", help="compute confidence bands, and save them with it")
    exports.add_options(parser)
    inputs.add_reading_options(parser)


def run(args: Namespace) -> None:
    if args.bands and not args.save:
        raise ValueError("--bands goes with --save. To print confidence limits, give --intervals.")
    if args.save and args.save.exists() and args.file != "-" and args.save.samefile(args.file):
        raise ValueError("--save names the data file itself, which would be lost.")
    dataset = inputs.dataset_from(args)
    reference = dataset.fit(
        method=args.method,
        rng=args.seed,
        standardize=not args.no_standardize,
        increasing=args.increasing,
        **{name: getattr(args, name) for name in METHOD_OPTIONS},
    )
    if args.save:
        saved = save_reference(reference, args.save, bands=args.bands or bool(args.intervals))
        tell(f"Saved {args.save}.", *departure_notes(saved))
    exports.run(args, reference, dataset)
