"""Geometry that finds copies of a model, whatever their place, size, pose and meshing."""
