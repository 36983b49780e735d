"""The sizes that SigLIP base was trained with."""

PICTURE_SIZE = 224
TEXT_TOKENS = 64
WIDTH = 768
