"""Curves for each group, with the names and units that say what they describe."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from centilab.numerics.arrays import Floats
from centilab.reference.curves import Curves


@dataclass(frozen=True, eq=False)
class Reference(Mapping[str, Curves]):
    """A mapping of group label to `Curves`. With one group, it also answers as those curves do."""

    groups: Mapping[str, Curves]
    """The one label is "" when there are no groups."""
    x_names: tuple[str, ...] = ("x",)
    y_name: str = "y"
    by: str | None = None
    """The name of the group column."""
    age_unit: str | None = None
    """A key of `units.DAYS_IN`; None when x is not an age, or its unit is unknown."""
    y_unit: str | None = None
    source: str = ""
    """A short name for the data or the publication."""
    credit: str = ""
    counts: Mapping[str, int] = field(default_factory=dict)
    """Rows "read", "used" and "set_aside", and how many of the last were "excluded" by hand."""
    published: bool = False
    """An outside table, whose units and coding of sex a user's file cannot be assumed to share."""

    # Mapping's own equality would overlook names and units.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __post_init__(self) -> None:
        if not self.groups or not all(isinstance(c, Curves) for c in self.groups.values()):
            raise ValueError("A reference needs curves, or a mapping of group to curves.")
        labelled = {str(label): curves for label, curves in self.groups.items()}
        if len(labelled) < len(self.groups):
            raise ValueError("Two groups have the same label.")
        object.__setattr__(self, "groups", labelled)

    def __getitem__(self, label: object) -> Curves:
        return self.groups[str(label)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def x_name(self) -> str:
        return self.x_names[0]

    @property
    def only(self) -> Curves:
        """The curves of a reference that has one group."""
        if len(self) > 1:
            raise ValueError(
                f"This reference has {len(self)} groups: pick one, "
                f"as in reference[{next(iter(self))!r}]."
            )
        return next(iter(self.values()))

    def quantiles(self, x: ArrayLike, levels: ArrayLike, *, extrapolate: bool = False) -> Floats:
        return self.only.quantiles(x, levels, extrapolate=extrapolate)

    def centile(self, x: ArrayLike, y: ArrayLike) -> Floats:
        return self.only.centile(x, y)

    def z_score(self, x: ArrayLike, y: ArrayLike) -> Floats:
        return self.only.z_score(x, y)

    def bands(self, x: ArrayLike, levels: ArrayLike, **options: Any) -> tuple[Floats, Floats]:
        return self.only.bands(x, levels, **options)


def as_reference(curves: Curves | Mapping[Any, Curves]) -> Reference:
    """Bare curves, or a mapping of them, under the column names x, y and group."""
    if isinstance(curves, Reference):
        return curves
    if isinstance(curves, Mapping):
        return Reference(curves, by=None if list(curves) == [""] else "group")
    return Reference({"": curves})
