"""Diagnostics, comparisons and simulation studies."""
