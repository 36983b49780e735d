"""The indexer's calls to the encoder."""

from shapeseek.rpc.chunks import split
from shapeseek.v1 import encoder_pb2
from shapeseek.v1.encoder_pb2_grpc import EncoderServiceStub
from shapeseek.v1.library_pb2 import Model


class Encoder:
    def __init__(self, stub: EncoderServiceStub) -> None:
        self._stub = stub

    def encode(self, vocabulary: str, model: Model) -> encoder_pb2.EncodeModelResponse:
        request = encoder_pb2.EncodeModelRequest(vocabulary=vocabulary, model=model)
        chunks = split(request.SerializeToString())
        requests = (encoder_pb2.EncodeModelChunksRequest(chunk=chunk) for chunk in chunks)
        return self._stub.EncodeModelChunks(requests).result

    def make_vocabulary(
        self, recipe: encoder_pb2.VocabularyRecipe
    ) -> encoder_pb2.MakeVocabularyResponse:
        chunks = split(recipe.SerializeToString())
        requests = (encoder_pb2.MakeVocabularyRequest(chunk=chunk) for chunk in chunks)
        return self._stub.MakeVocabulary(requests)
