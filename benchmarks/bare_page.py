"""The yardstick for the pages: one slider, and five lines in Streamlit's own Plotly chart."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

shift = st.slider("Shift", 1, 100, 50)
x = np.linspace(-3, 3, 200)
lines = [go.Scatter(x=x, y=x**3 / 5 + k * shift / 50, mode="lines") for k in range(-2, 3)]
st.plotly_chart(go.Figure(lines), key="chart")
