import numpy as np
import pytest

from shapeseek_ranker.candidates import interleave


def test_lists_are_drawn_from_in_proportion_and_repeats_dropped():
    assert "".join(interleave(["abcde", "xay"], [1, 0.5])) == "abxcdey"


@pytest.mark.parametrize("seed", range(5))
def test_cutting_the_lists_leaves_the_start_of_the_merged_one(seed):
    random = np.random.default_rng(seed)
    lists = [random.permutation(60).astype(str).tolist() for _ in range(3)]
    shares = [1, 0.25, 0.5]
    for limit in (1, 7, 30):
        cut = interleave([each[:limit] for each in lists], shares)
        assert cut[:limit] == interleave(lists, shares)[:limit]
