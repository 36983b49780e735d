"""The ranker service: answers searches."""
