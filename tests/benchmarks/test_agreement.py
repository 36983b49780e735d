import pytest

from benchmarks.agreement import agreement
from shapeseek import local
from shapeseek.rpc.channels import open_channel
from shapeseek_app.demo.sketches import sketch

SKETCHES = [sketch("chair", seed) for seed in range(2)]


@pytest.fixture
def channel(demo_folder):
    server = local.attach(demo_folder)
    with open_channel(server.address, token=server.token) as channel:
        yield channel


def test_a_library_with_fewer_models_than_candidates_agrees_wholly(channel, demo_library):
    contents = [entry.content for entry in demo_library.entries()]

    assert agreement(channel, contents, SKETCHES) == {"none": 1, "emr": 1}


def test_hits_that_the_reference_lacks_count_against_the_search(channel, demo_library):
    contents = {entry.name: entry.content for entry in demo_library.entries()}
    hits = demo_library.search(sketch=SKETCHES[0], top=len(contents), reranking="none")
    all_but_three = [contents[hit.name] for hit in hits[3:]]

    assert agreement(channel, all_but_three, SKETCHES[:1])["none"] == pytest.approx(0.7)
