"""Figures, tables, the printable chart and the report."""
