"""What a user would assemble instead of Shapeseek. Nothing outside benchmarks/ uses these."""
