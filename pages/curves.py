import streamlit as st

from centilab.dashboard import chart, controls, layout, links, state
from centilab.output import figures
from centilab.output.centile_chart import centile_chart
from centilab.output.centile_figure import centile_figure

st.title("Curves")
left, right = layout.columns()
with left:
    controls.cells_slider("guided", 10)
    controls.alpha_slider()
    controls.centile_picker()
with right:
    s = state.sample()
    chart.show(
        centile_figure(
            centile_chart(state.curves(), state.centile_set()),
            extra=[figures.cloud(s.x[:, 0], s.y)],
        ),
        key="curves",
    )
    links.share_button()
