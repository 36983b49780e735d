"""Stand a model upright, whichever way its file has it lying."""

from shapeseek_encoder.pose.stance import likely_poses, upright

__all__ = ["likely_poses", "upright"]
