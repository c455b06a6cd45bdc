"""Which method suits these data best?"""

import numpy as np
import streamlit as st

from centilab.analysis.comparison import LOSS_MARGIN, compare
from centilab.analysis.lessons import slice_points
from centilab.dashboard import chart, controls, layout, links, state, widgets
from centilab.dashboard.progress import progress_bar
from centilab.dashboard.text import plain
from centilab.estimators.registry import METHODS
from centilab.output import compare_figures, figures
from centilab.output.centile_chart import centiles_at
from centilab.reference.fitted import fit_sample

FIRST_CHOICE = ("guided", "lms", "quantization")
YOURS = "Your settings"

st.title("Compare")
controls.data_caption()
left, right = layout.columns()
data, sample = state.dataset(), state.sample()

with left:
    controls.group_picker()
    candidates = {
        method.title: {"method": name}
        for name, method in METHODS.items()
        if widgets.toggle(
            f"compare_{name}", method.title, name in FIRST_CHOICE, help=method.summary
        )
    }
    by_hand, help_text = state.fit_settings(), "The method on Curves, as you have set it by hand."
    if len(by_hand) > 1 and widgets.toggle("compare_yours", YOURS, True, help=help_text):
        candidates[YOURS] = by_hand
    centiles = controls.centile_picker()
    every_centile = widgets.toggle("compare_every_centile", "Draw every centile")
    along = 0
    if sample.dimension > 1:
        along = widgets.pick("compare_along", "Draw along", dict(enumerate(data.x_names)))
        st.caption("The other covariates are held at their medians.")
    links.share_button()

with right:
    if not candidates:
        st.info("Switch on the methods that you want to compare.")
        st.stop()
    with progress_bar("Cross-validating each method…") as progress:
        result = state.remember(
            "comparison",
            (sample, list(candidates.items()), centiles),
            lambda: compare(sample, candidates, centiles, progress=progress),
        )
    rows, order = result.sample, [*(method.title for method in METHODS.values()), YOURS]
    st.info(f"**{result.summary}**", icon=":material/balance:")
    for name, reason in result.refusals.items():
        st.warning(f"{name} is left out. {plain(reason)}")
    st.dataframe(compare_figures.ranking_sheet(result.table, centiles), hide_index=True)

    points, drawn = slice_points(rows, along), {}
    with st.spinner("Drawing the curves…"):
        for name in result.table.index:
            lines = state.remember(
                f"compared curves of {name}",
                (rows, candidates[name], centiles, along),
                lambda name=name: centiles_at(
                    fit_sample(rows, **candidates[name]), points, centiles
                ),
            )
            shown = (
                lines if every_centile else [lines[k] for k in {0, len(lines) // 2, len(lines) - 1}]
            )
            drawn[name] = [np.where(line.under_limit, np.nan, line.values) for line in shown]
    backdrop = figures.cloud(rows.x[:, along], rows.y)
    titles = data.x_names[along], data.y_name
    overlay = compare_figures.overlay_figure(points[:, along], drawn, order, backdrop, titles)
    chart.show(overlay, key="overlay", height=420, label="Each method's curves", view=along)

    ranking = compare_figures.ranking_figure(result.table, order)
    height = 110 + 36 * len(result.table)
    chart.show(ranking, key="ranking", height=height, label="Each method's distance from the best")
    st.caption(
        "Every method is tuned and fitted without the rows that it is judged on. **Pinball loss** "
        "is least for the true centiles, and sets the rank. **Coverage error** breaks ties: it is "
        "the usual gap, in percentage points, between the observed and the expected share below "
        "a centile. Intervals are paired, at 95% for all methods together: one that crosses zero "
        f"is a tie, as is a loss within {LOSS_MARGIN:.1%}."
    )
    if rows is not sample:
        st.caption(
            f"For speed, the methods are fitted to a random {len(rows):,} of the {len(sample):,} "
            "rows. With all of them, the more flexible methods would gain a little."
        )
