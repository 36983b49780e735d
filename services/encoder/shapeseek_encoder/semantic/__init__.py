"""The semantic channel: pictures and text as SigLIP vectors in one shared space."""
