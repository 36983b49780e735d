"""Generated from proto/shapeseek/v1 by `make stubs`."""
