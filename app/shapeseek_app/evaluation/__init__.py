"""Measures a library against labels, through the search that users call."""
