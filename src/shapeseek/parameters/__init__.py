"""The parameters that a preset freezes, a module for each channel."""
