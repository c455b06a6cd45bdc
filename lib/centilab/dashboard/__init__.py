"""Streamlit state, shared controls and the live chart."""
