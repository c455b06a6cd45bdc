"""A centile chart as a Plotly figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from centilab.numerics.arrays import Floats
from centilab.output import figures, theme
from centilab.output.centile_chart import Centile, CentileChart
from centilab.output.figures import Figure, Trace

HOVER = "%{y:.4~g}"


def centile_figure(
    chart: CentileChart, *, highlight: Centile | None = None, extra: Sequence[Trace] = ()
) -> Figure:
    """`extra` traces, such as a `figures.cloud` of the data, go over the centiles."""
    x, centiles = chart.x, chart.centiles
    banded = any(centile.band for centile in centiles)
    traces = [] if banded else _shading(x, centiles)
    for centile in reversed(centiles):
        traces += _curve(x, centile, theme.CENTILE, 2.6 if centile.level == 0.5 else 1.4)
    if chart.overlay:
        values = [centile.values for centile in chart.overlay]
        traces.append(sheaf(x, values, chart.overlay_name, colour=theme.OVERLAY, width=1.5))
    traces += extra
    labels = [_end_label(x, centile, theme.CENTILE) for centile in centiles]
    if highlight:
        name = f"α = {highlight.level:g}"
        traces += _curve(x, highlight, theme.HIGHLIGHT, 3, legend=name)
    if chart.visits:
        style = {"mode": "lines+markers", "marker": {"size": 10}, "cliponaxis": False}
        traces.append(figures.line(*chart.visits, "Visits", colour=theme.HIGHLIGHT, **style))
    shapes = [_gap(start, end) for start, end in chart.gaps]
    if chart.detection_limit is not None:
        shapes.append(figures.rule(y=chart.detection_limit, label="Detection limit"))
    return figures.figure(
        [*traces, _label_trace([label for label in labels if label])],
        chart.x_title,
        chart.y_title,
        shapes=shapes,
        hovermode="x unified",
        margin={"r": 56},
        xaxis={"hoverformat": ".4~g"},
    )


def sheaf(x: Floats, curves: Sequence[Floats], name: str, **style: Any) -> Trace:
    """Several dashed curves as one trace, with one legend entry and no hover."""
    xs = np.tile(np.append(x, np.nan), len(curves))
    ys = np.concatenate([np.append(values, np.nan) for values in curves])
    return figures.line(xs, ys, name, dash="5px,4px", hoverinfo="skip", **style)


def _shading(x: Floats, centiles: Sequence[Centile]) -> list[Trace]:
    """Nested pairs of centiles, whose tints add up towards the median."""
    n_pairs = len(centiles) // 2
    return [
        figures.band(x, centiles[k].values, centiles[-1 - k].values, opacity=0.18 / (n_pairs + 0.5))
        for k in range(n_pairs)
    ]


def _curve(x: Floats, centile: Centile, colour: str, width: float, legend: str = "") -> list[Trace]:
    style: dict[str, Any] = {"colour": colour, "width": width, "hovertemplate": HOVER}
    name = legend or centile.label
    traces = [figures.band(x, *centile.band, colour=colour, opacity=0.2)] if centile.band else []
    traces.append(figures.line(x, centile.firm_part, name, showlegend=bool(legend), **style))
    if centile.weak.any():
        style |= {"hovertemplate": f"{HOVER} (few data)", "dash": "2px,3px", "showlegend": False}
        traces.append(figures.line(x, centile.weak_part, name, **style))
    return traces


def _end_label(x: Floats, centile: Centile, colour: str) -> tuple[float, float, str] | None:
    drawn = np.flatnonzero(np.isfinite(centile.values) & ~centile.under_limit)
    return (x[drawn[-1]], centile.values[drawn[-1]], centile.label) if len(drawn) else None


def _label_trace(labels: Sequence[tuple[float, float, str]]) -> Trace:
    """Labels as a trace: Plotly redraws one far faster than as many annotations."""
    x, y, text = zip(*labels, strict=True) if labels else ((), (), ())
    style = {"textposition": "middle right", "textfont": {"color": theme.CENTILE, "size": 12}}
    words = [f"\N{NO-BREAK SPACE}{label}" for label in text]
    return figures.line(x, y, mode="text", text=words, cliponaxis=False, **style)


def _gap(start: float, end: float) -> dict[str, Any]:
    place = {"xref": "x", "x0": start, "x1": end, "yref": "y domain", "y0": 0, "y1": 1}
    label = {"text": "No data", "font": {"color": theme.GREY, "size": 12}}
    fill = {"fillcolor": theme.faded(theme.GREY, 0.08), "line": {"width": 0}, "layer": "below"}
    return {"type": "rect", "label": label, **fill, **place}
