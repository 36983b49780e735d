"""Search a library of 3D models by sketch, photo, text or another model."""
