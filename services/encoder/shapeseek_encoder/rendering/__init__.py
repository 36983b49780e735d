"""Orthographic pictures of a mesh, on the CPU, with no display or GL."""
