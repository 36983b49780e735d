import numpy as np
import pytest

from shapeseek.arrays import unit_rows
from shapeseek_ranker.emr import anchor_weights, emr, manifold_ranking, most_alike


def random_nodes(seed, count=60):
    return unit_rows(np.random.default_rng(seed).normal(size=(count, 8)))


def plain_ties(nodes, anchors, nearest):
    ties = np.zeros((len(nodes), len(anchors)))
    for row, node in zip(ties, nodes, strict=True):
        distances = np.linalg.norm(anchors - node, axis=1)
        chosen = np.argsort(distances)[:nearest]
        row[chosen] = 0.75 * (1 - (distances[chosen] / distances[chosen[-1]]) ** 2)
    return ties / ties.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("seed", range(3))
def test_anchor_weights_follow_the_kernel(seed):
    nodes, anchors = random_nodes(seed), random_nodes(seed + 10, 20)
    ties = np.zeros((len(nodes), len(anchors)))
    np.put_along_axis(ties, *anchor_weights(nodes @ anchors.T, nearest=5), axis=1)
    np.testing.assert_allclose(ties, plain_ties(nodes, anchors, 5), atol=2e-3)


@pytest.mark.parametrize("alpha", [0.5, 0.9, 0.99])
def test_emr_equals_the_papers_closed_form(alpha):
    nodes = random_nodes(0)
    seeds = np.eye(len(nodes))[3]
    z = plain_ties(nodes, nodes, 5)
    h = z / np.sqrt(z @ z.T @ np.ones(len(z)))[:, None]
    expected = seeds - h @ np.linalg.solve(h.T @ h - np.eye(len(z)) / alpha, h.T @ seeds)
    scores = emr(nodes @ nodes.T, seeds, nearest=5, alpha=alpha)
    np.testing.assert_allclose(scores, expected, rtol=0.01, atol=1e-3)


def test_manifold_ranking_equals_a_dense_solve():
    nodes = random_nodes(1)
    squared = ((nodes[:, None] - nodes) ** 2).sum(axis=2)
    reach = np.sort(squared, axis=1)[:, 5]
    weights = np.exp(-squared / reach.mean()) * (squared <= reach[:, None]) * (squared > 0)
    weights = np.maximum(weights, weights.T)
    weights /= np.sqrt(np.outer(weights.sum(axis=1), weights.sum(axis=1)))
    seeds = np.eye(len(nodes))[0]
    expected = np.linalg.solve(np.eye(len(nodes)) - 0.9 * weights, seeds)
    scores = manifold_ranking(nodes @ nodes.T, seeds, nearest=5, alpha=0.9)
    np.testing.assert_allclose(scores, expected, atol=1e-4)


def test_scores_follow_a_chain_past_a_nearer_stranger():
    chain = np.column_stack([np.arange(12.0), np.zeros(12)])
    strangers = np.array([[0, 5], [0.1, 5], [0, 5.1], [0.1, 5.1], [0.2, 5]])
    nodes = unit_rows(np.column_stack([np.vstack([chain, strangers]), np.full(17, 50)]))
    scores = emr(nodes @ nodes.T, np.eye(17)[0], nearest=4, alpha=0.99)
    assert scores[11] > scores[12:].max()


def test_no_seeds_spread_nothing():
    assert emr(np.eye(3), np.zeros(3), nearest=2, alpha=0.9).tolist() == [0, 0, 0]


@pytest.mark.parametrize("count", [1, 8, 40])
def test_the_most_alike_are_those_of_a_stable_sort(count):
    likeness = np.random.default_rng(count).integers(-5, 5, (20, 30)) / 5
    columns, values = most_alike(likeness, count)
    assert columns.tolist() == np.argsort(-likeness, kind="stable")[:, :count].tolist()
    assert values.tolist() == (-np.sort(-likeness))[:, :count].tolist()


@pytest.mark.parametrize("spread", [emr, manifold_ranking])
@pytest.mark.parametrize("count", [1, 2, 3, 20])
def test_identical_nodes_give_finite_scores_and_the_seed_leads(spread, count):
    scores = spread(np.ones((count, count)), np.eye(count)[0], nearest=5, alpha=0.9)
    assert np.isfinite(scores).all()
    assert scores.argmax() == 0
