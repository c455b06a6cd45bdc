"""Curves, whether fitted, reopened or published."""
