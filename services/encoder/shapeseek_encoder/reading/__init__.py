"""Turns the bytes of a file into a mesh, a photo or ink. Nothing here opens a path or a URL."""
