"""The indexer's calls to the encoder."""

from shapeseek.rpc.chunks import split
from shapeseek.v1 import encoder_pb2
from shapeseek.v1.encoder_pb2_grpc import EncoderServiceStub
from shapeseek.v1.library_pb2 import Model


class Encoder:
    def __init__(self, stub: EncoderServiceStub) -> None:
        self._stub = stub

    def encode(self, vocabulary: str, model: Model) -> encoder_pb2.EncodeModelResponse:
        # Unnamed, so that these copies of a large model are freed once they are sent.
        chunks = split(
            encoder_pb2.EncodeModelRequest(vocabulary=vocabulary, model=model).SerializeToString()
        )
        requests = (encoder_pb2.EncodeModelChunksRequest(chunk=chunk) for chunk in chunks)
        return self._stub.EncodeModelChunks(requests).result

    def make_vocabulary(
        self, recipe: encoder_pb2.VocabularyRecipe
    ) -> encoder_pb2.MakeVocabularyResponse:
        chunks = split(recipe.SerializeToString())
        requests = (encoder_pb2.MakeVocabularyRequest(chunk=chunk) for chunk in chunks)
        return self._stub.MakeVocabulary(requests)
