"""The scores of Qdrant's `best_score` strategy, which takes several queries in one pass."""


def unsquashed(score: float) -> float:
    """Give the similarity x behind a score, which is (1 + x / (1 + |x|)) / 2."""
    signed = 2 * score - 1
    return signed / (1 - abs(signed))
