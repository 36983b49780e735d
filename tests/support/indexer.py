"""An indexer behind a real gRPC server, with the fake encoder and a clock that tests can move."""

import time
from collections.abc import Iterable
from typing import Any

from shapeseek.rpc.access import Tokens
from shapeseek.rpc.channels import open_channel
from shapeseek.rpc.server import start_server
from shapeseek.v1 import indexer_pb2 as pb
from shapeseek.v1.features_pb2 import CHANNEL_CONTOUR, Features
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceStub
from shapeseek.v1.library_pb2 import Entry, Filter, Generation
from shapeseek_indexer import deposits, sweeping
from shapeseek_indexer.service import IndexerService
from shapeseek_indexer.stores import Stores
from tests.support.fake_encoder import FakeEncoder, features_of, mesh

_TOKENS = Tokens(write="remote-token", local="local-token")


class IndexerClient:
    """`stub` holds the local token, and `remote` only the write token."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.stub = IndexerServiceStub(open_channel(address, token=_TOKENS.local))
        self.remote = IndexerServiceStub(open_channel(address, token=_TOKENS.write))

    def add(self, name: str, text: str, **fields: Any) -> pb.AddModelResponse:
        return self.stub.AddModel(pb.AddModelRequest(name=name, model=mesh(text, name), **fields))

    def delete(self, *names: str) -> pb.DeleteEntriesResponse:
        return self.stub.DeleteEntries(pb.DeleteEntriesRequest(names=names))

    def tag(self, name: str, *, add: Iterable[str] = (), remove: Iterable[str] = ()) -> list[Entry]:
        change = pb.TagChange(name=name, add=add, remove=remove)
        return list(self.stub.UpdateTags(pb.UpdateTagsRequest(changes=[change])).entries)

    def entry(self, name: str) -> Entry:
        return self.stub.GetEntry(pb.GetEntryRequest(name=name)).entry

    def entries(self, **conditions: Any) -> list[Entry]:
        request = pb.ListEntriesRequest(filter=Filter(**conditions), page_size=10_000)
        return list(self.stub.ListEntries(request).entries)

    def names(self, **conditions: Any) -> list[str]:
        return [entry.name for entry in self.entries(**conditions)]

    def info(self) -> pb.GetLibraryResponse:
        return self.stub.GetLibrary(pb.GetLibraryRequest())

    def generation(self) -> Generation:
        return self.stub.GetGeneration(pb.GetGenerationRequest()).generation

    def artifact(self, digest: str) -> bytes:
        return self.stub.GetArtifact(pb.GetArtifactRequest(hash=digest)).artifact

    def set_classes(self, artifact: bytes) -> Generation:
        request = pb.SetClassesRequest(vocabulary=self.generation().vocabulary, artifact=artifact)
        return self.stub.SetClasses(request).generation

    def read(self, name: str, kind: Any = pb.FILE_KIND_ORIGINAL, photo: int = 0) -> bytes:
        request = pb.ReadFileRequest(name=name, kind=kind, photo=photo)
        return b"".join(each.chunk for each in self.stub.ReadFile(request))

    def features(self, name: str) -> Features:
        content = self.entry(name).content
        return self.stub.GetFeatures(pb.GetFeaturesRequest(contents=[content])).features[content]

    def expected_features(self, text: str) -> Features:
        return features_of(text, self.generation().vocabulary)

    def find(self, probe: pb.Probe, limit: int = 1_000, **conditions: Any) -> pb.Candidates:
        request = pb.FindCandidatesRequest(probes=[probe], limit=limit, filter=Filter(**conditions))
        return self.stub.FindCandidates(request).lists[0]

    def nearest(self, text: str) -> list[str]:
        """Give the names that show the content whose contour is most like that of `text`."""
        probe = pb.Probe(channel=CHANNEL_CONTOUR, keys=self.expected_features(text).contour.keys)
        return self.resolve(self.find(probe, 1).contents)

    def assert_whole(self, name: str, text: str) -> None:
        """Assert that every store shows the model made from `text`, and only under `name`."""
        assert self.features(name) == self.expected_features(text)
        assert self.nearest(text) == [name]
        assert self.read(name) == text.encode()
        assert self.read(name, pb.FILE_KIND_THUMBNAIL) == f"thumbnail of {text}".encode()

    def resolve(self, contents: Iterable[str], **conditions: Any) -> list[str]:
        request = pb.ResolveContentsRequest(contents=contents, filter=Filter(**conditions))
        return [entry.name for entry in self.stub.ResolveContents(request).entries]

    def rebuild(self, **fields: Any) -> list[pb.RebuildLibraryResponse]:
        return list(self.stub.RebuildLibrary(pb.RebuildLibraryRequest(**fields)))

    def check(self, *, repair: bool = False) -> pb.CheckLibraryResponse:
        return self.stub.CheckLibrary(pb.CheckLibraryRequest(repair=repair))


class Indexer(IndexerClient):
    def __init__(self, stores: Stores) -> None:
        self.stores = stores
        self.encoder: Any = FakeEncoder()
        self.service = IndexerService(stores, self.encoder, default_preset="classic")
        self.library = self.service.library
        self.seconds_ahead = 0.0
        self.library.now = lambda: time.time() + self.seconds_ahead
        self._server = start_server([self.service], tokens=_TOKENS)
        super().__init__(self._server.address)

    def close(self) -> None:
        self._server.stop()
        self.service.close()

    def sweep(self) -> None:
        """Let every lease expire, and sweep until all that is unused has been erased."""
        for _ in range(3):
            self.seconds_ahead += deposits.LEASE_SECONDS + 1
            sweeping.sweep(self.library)
