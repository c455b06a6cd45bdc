"""Group labels, and the many ways of writing down sex."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from centilab.data.cells import as_text, distinct_cells, fold, quoted
from centilab.data.questions import Question

SexCodes = tuple[int, int]
"""The numbers that stand for male and for female."""

_SEX_OF = {
    word: sex
    for sex, words in {
        "male": "m male males boy boys man men masculin masculino maschio homme garcon hombre "
        "nino varon mannlich maennlich junge jongen",
        "female": "f female females girl girls woman women feminin femenino feminino femmina "
        "femme fille mujer nina weiblich madchen meisje",
    }.items()
    for word in words.split()
}
# French, German and Spanish. Beside H alone, M may be mujer, so it is left as it is.
_OTHER_LETTERS = {
    frozenset("hf"): {"h": "male"},
    frozenset("mw"): {"w": "female"},
    frozenset("hm"): {"m": "m"},
}


def to_groups(column: pd.Series, *, sex_codes: SexCodes | None = None) -> pd.Series:
    """Each row's label, as a categorical that is missing where the cell is.

    Labels that differ only in case, accents or spaces are one group, under the commonest
    spelling. So are M, male and boy.
    """
    texts, places = distinct_cells(column)
    texts = _decoded(texts, sex_codes)
    keys = _keys(texts)
    codes = [text for text in texts if _is_code(text)]
    if sex_codes is None and codes and _sexes(texts) and len(set(texts)) <= 12:
        words = [text for text in texts if is_sex(text)]
        raise Question(
            f'The column "{column.name}" mixes words ({quoted(words)}) with codes '
            f"({quoted(codes)}), and tools disagree on which code is male.",
            "sex_codes",
        )
    counts: Counter[tuple[str, str]] = Counter()
    for key, text, count in zip(keys, texts, np.bincount(places), strict=True):
        counts[key, text] += count
    spelling = dict(sorted(counts, key=lambda pair: (counts[pair], pair[1])))
    labels = sorted(set(spelling.values()) - {""}, key=_natural)
    return _categorical([spelling[key] for key in keys], labels, places, column)


def match_groups(
    column: pd.Series, labels: Iterable[str], *, sex_codes: SexCodes | None = None
) -> pd.Series:
    """Each row's group among a reference's `labels`, as a categorical; missing where it has none.

    Sex coded as numbers on one side and as words on the other needs `sex_codes`.
    """
    known = list(labels)
    texts, places = distinct_cells(column)
    everything = _decoded([*known, *texts], sex_codes)
    keys = _keys(everything)
    label_of = dict(zip(keys, known, strict=False))
    matched = [
        text if text in known else label_of.get(key, "")
        for text, key in zip(texts, keys[len(known) :], strict=True)
    ]
    unmatched = [text for text, label in zip(texts, matched, strict=True) if not label]
    for coded, worded in ((unmatched, known), (known, unmatched)):
        codes = sorted(filter(_is_code, coded))
        if sex_codes is None and codes and _sexes(worded):
            raise Question(
                f'The column "{column.name}" must be matched to {quoted(known)}, but tools '
                f"disagree on which sex is coded {quoted(codes)}.",
                "sex_codes",
            )
    return _categorical(matched, known, places, column)


def holds_sex(column: pd.Series) -> bool:
    return len(_sexes(distinct_cells(column.head(1000))[0])) == 2


def is_sex(text: str) -> bool:
    return fold(text) in _SEX_OF


def _sexes(texts: list[str]) -> set[str]:
    return {_SEX_OF[key] for key in map(fold, texts) if key in _SEX_OF}


def _is_code(text: str) -> bool:
    return text in ("0", "1", "2")


def _keys(texts: list[str]) -> list[str]:
    keys = [fold(text).rstrip(".") or text for text in texts]
    letters = frozenset(key for key in keys if len(key) == 1 and key.isalpha())
    sex_of = _SEX_OF | _OTHER_LETTERS.get(letters, {})
    return [sex_of.get(key, key) for key in keys]


def _decoded(texts: list[str], sex_codes: SexCodes | None) -> list[str]:
    if sex_codes is None:
        return texts
    codes = [as_text(code) for code in sex_codes]
    if len(codes) != 2 or codes[0] == codes[1]:
        raise ValueError("sex_codes must be two different codes: for male, then for female.")
    words = dict(zip(codes, ("male", "female"), strict=True))
    return [words.get(text, text) for text in texts]


def _natural(label: str) -> list[object]:
    """Sorts "stage 2" before "stage 10"."""
    pieces = re.split(r"([0-9]{1,18})", fold(label))
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _categorical(
    texts: list[str], labels: list[str], places: np.ndarray, column: pd.Series
) -> pd.Series:
    codes = pd.Index(labels, dtype="str").get_indexer(pd.Index(texts, dtype="str"))
    groups = pd.Categorical.from_codes(codes[places], pd.Index(labels, dtype="str"))
    return pd.Series(groups, name=column.name)
