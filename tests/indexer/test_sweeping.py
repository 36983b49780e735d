import pytest

from shapeseek.errors import ConflictError
from shapeseek.v1 import indexer_pb2 as pb
from shapeseek.v1.storage_pb2 import Deposit
from shapeseek_indexer import deposits, postings, sweeping
from shapeseek_indexer.identifiers import serial_of


def test_deleted_models_leave_nothing_behind(indexer):
    (kept,) = indexer.add("kept.stl", "kept").entries
    paths, (space,) = indexer.stores.files.paths(), indexer.stores.features.spaces()
    indexer.add("plate.3mf", "|".join(f"{n}={n}" for n in range(70)))

    indexer.delete("plate.3mf")
    indexer.sweep()

    assert indexer.stores.files.paths() == paths
    assert indexer.stores.features.contents(space) == {kept.content}
    assert indexer.stores.vectors.contents(space, "contour") == {kept.content}
    assert postings.count_postings(indexer.stores.postings, space) == {serial_of(kept.content): 6}


def test_a_deleted_content_stays_readable_for_searches_under_way(embedded):
    (entry,) = embedded.add("a.stl", "chair").entries
    request = pb.GetFeaturesRequest(contents=[entry.content])
    embedded.delete("a.stl")

    sweeping.sweep(embedded.library)
    sweeping.sweep(embedded.library)
    assert list(embedded.stub.GetFeatures(request).features) == [entry.content]

    embedded.sweep()
    assert list(embedded.stub.GetFeatures(request).features) == []


def test_a_write_is_swept_only_after_its_lease_and_then_cannot_be_published(embedded):
    library = embedded.library
    written = deposits.write_file(library, Deposit(kind=Deposit.KIND_ORIGINAL, digest="a"), b"a")

    embedded.seconds_ahead += deposits.LEASE_SECONDS - 60
    sweeping.sweep(library)
    with library.view() as state:
        deposits.check_leased(state, written)

    embedded.sweep()
    assert embedded.stores.files.paths() == set()
    with pytest.raises(ConflictError, match="lease"):
        library.commit(lambda state, edit: deposits.publish(state, edit, written))
