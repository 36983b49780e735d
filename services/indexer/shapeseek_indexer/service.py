"""The indexer's gRPC face. Each method converts, calls one function and converts back."""

import threading
from collections.abc import Iterator

from grpc import ServicerContext

from shapeseek.rpc.chunks import join_message, split
from shapeseek.rpc.server import is_local
from shapeseek.v1 import indexer_pb2 as pb
from shapeseek.v1.encoder_pb2 import VocabularyRecipe
from shapeseek.v1.encoder_pb2_grpc import EncoderServiceStub
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceServicer
from shapeseek.v1.library_pb2 import Generation
from shapeseek_indexer import (
    adding,
    backups,
    candidates,
    checking,
    editing,
    features,
    generations,
    listing,
    originals,
    rebuilding,
    restoring,
)
from shapeseek_indexer.encoding import Encoder
from shapeseek_indexer.interfaces import Stores
from shapeseek_indexer.library import Library
from shapeseek_indexer.sweeping import Sweeper
from shapeseek_indexer.views import Views


class IndexerService(IndexerServiceServicer):
    def __init__(self, stores: Stores, encoder: EncoderServiceStub, *, default_preset: str) -> None:
        self.library = Library(stores)
        self._encoder = Encoder(encoder)
        self._default_preset = default_preset
        self._creating = threading.Lock()  # so that many first adds make one vocabulary
        self._sweeper = Sweeper(self.library)
        self._views = Views(self.library)

    def warm_up(self) -> None:
        """Load what the first search would. This fails while a store cannot be reached."""
        self.library.stores.vectors.spaces()
        candidates.warm_up(self._views)

    def warm_up_fully(self) -> None:
        """Wait for the views, so that no replica is sent searches while they are slow."""
        self._views.wait_until_loaded()

    def close(self) -> None:
        self._sweeper.stop()
        self._views.close()
        self.library.stores.close()

    def GetLibrary(
        self, request: pb.GetLibraryRequest, context: ServicerContext
    ) -> pb.GetLibraryResponse:
        return listing.describe(self.library, default_preset=self._default_preset)

    def CreateLibrary(
        self, request_iterator: Iterator[pb.CreateLibraryRequest], context: ServicerContext
    ) -> pb.CreateLibraryResponse:
        recipe = join_message(request_iterator, VocabularyRecipe)
        return pb.CreateLibraryResponse(generation=self._create(recipe))

    def RebuildLibrary(
        self, request: pb.RebuildLibraryRequest, context: ServicerContext
    ) -> Iterator[pb.RebuildLibraryResponse]:
        yield from rebuilding.rebuild(self.library, self._encoder, request)

    def AddModel(
        self, request: pb.AddModelRequest, context: ServicerContext
    ) -> pb.AddModelResponse:
        addition = adding.checked_addition(request, is_local=is_local(context))
        self._create(VocabularyRecipe())
        return adding.add(self.library, self._encoder, addition)

    def AddModelChunks(
        self, request_iterator: Iterator[pb.AddModelChunksRequest], context: ServicerContext
    ) -> pb.AddModelChunksResponse:
        request = join_message(request_iterator, pb.AddModelRequest)
        return pb.AddModelChunksResponse(result=self.AddModel(request, context))

    def GetEntry(
        self, request: pb.GetEntryRequest, context: ServicerContext
    ) -> pb.GetEntryResponse:
        with self.library.view() as state:
            return pb.GetEntryResponse(entry=state.entry(request.name))

    def ListEntries(
        self, request: pb.ListEntriesRequest, context: ServicerContext
    ) -> pb.ListEntriesResponse:
        return listing.list_page(self.library, request)

    def DeleteEntries(
        self, request: pb.DeleteEntriesRequest, context: ServicerContext
    ) -> pb.DeleteEntriesResponse:
        return editing.delete(self.library, request.names)

    def UpdateTags(
        self, request: pb.UpdateTagsRequest, context: ServicerContext
    ) -> pb.UpdateTagsResponse:
        return pb.UpdateTagsResponse(entries=editing.update_tags(self.library, request.changes))

    def ReadFile(
        self, request: pb.ReadFileRequest, context: ServicerContext
    ) -> Iterator[pb.ReadFileResponse]:
        for chunk in split(originals.read_entry_file(self.library, request)):
            yield pb.ReadFileResponse(chunk=chunk)

    def PutRoot(self, request: pb.PutRootRequest, context: ServicerContext) -> pb.PutRootResponse:
        editing.put_root(self.library, request.root, is_local=is_local(context))
        return pb.PutRootResponse()

    def ReportIndexing(
        self, request: pb.ReportIndexingRequest, context: ServicerContext
    ) -> pb.ReportIndexingResponse:
        progress = request.progress if request.HasField("progress") else None
        editing.report_indexing(self.library, progress, request.failures)
        return pb.ReportIndexingResponse()

    def GetGeneration(
        self, request: pb.GetGenerationRequest, context: ServicerContext
    ) -> pb.GetGenerationResponse:
        with self.library.view() as state:
            return pb.GetGenerationResponse(generation=state.generation())

    def GetArtifact(
        self, request: pb.GetArtifactRequest, context: ServicerContext
    ) -> pb.GetArtifactResponse:
        return pb.GetArtifactResponse(
            artifact=generations.read_artifact(self.library, request.hash)
        )

    def SetClasses(
        self, request: pb.SetClassesRequest, context: ServicerContext
    ) -> pb.SetClassesResponse:
        generation = generations.set_classes(self.library, request.vocabulary, request.artifact)
        return pb.SetClassesResponse(generation=generation)

    def FindCandidates(
        self, request: pb.FindCandidatesRequest, context: ServicerContext
    ) -> pb.FindCandidatesResponse:
        return candidates.find(self._views, request)

    def GetFeatures(
        self, request: pb.GetFeaturesRequest, context: ServicerContext
    ) -> pb.GetFeaturesResponse:
        return features.get_features(self.library, request.contents, request.channels)

    def GetNodes(
        self, request: pb.GetNodesRequest, context: ServicerContext
    ) -> pb.GetNodesResponse:
        return features.get_nodes(self.library, request.contents[:], request.channel)

    def AlignViews(
        self, request: pb.AlignViewsRequest, context: ServicerContext
    ) -> pb.AlignViewsResponse:
        return features.align_views(self._views, request)

    def ResolveContents(
        self, request: pb.ResolveContentsRequest, context: ServicerContext
    ) -> pb.ResolveContentsResponse:
        entries = listing.resolve(self.library, request.contents, request.filter)
        return pb.ResolveContentsResponse(entries=entries)

    def CheckLibrary(
        self, request: pb.CheckLibraryRequest, context: ServicerContext
    ) -> pb.CheckLibraryResponse:
        return checking.check(self.library, self._encoder, repair=request.repair)

    def Backup(
        self, request: pb.BackupRequest, context: ServicerContext
    ) -> Iterator[pb.BackupResponse]:
        for chunk in backups.write_archive(self.library):
            yield pb.BackupResponse(chunk=chunk)

    def Restore(
        self, request_iterator: Iterator[pb.RestoreRequest], context: ServicerContext
    ) -> pb.RestoreResponse:
        chunks = (request.chunk for request in request_iterator)
        entries = restoring.restore(self.library, chunks, is_local=is_local(context))
        return pb.RestoreResponse(entries=entries)

    def _create(self, recipe: VocabularyRecipe) -> Generation:
        with self._creating:
            return generations.create(
                self.library, self._encoder, recipe, default_preset=self._default_preset
            )
