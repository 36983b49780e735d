"""The encoder service: turns meshes, images and text into features."""
