BIN := .venv/bin
PROTOS := $(wildcard proto/shapeseek/v1/*.proto)
WITHOUT_SERVICE := $(notdir $(basename $(shell grep -L '^service ' $(PROTOS))))

.PHONY: stubs

stubs:
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc -Iproto --python_out=src \
		--mypy_out=quiet:src --grpc_python_out=src --mypy_grpc_out=quiet:src $(PROTOS)
	rm -f $(WITHOUT_SERVICE:%=src/shapeseek/v1/%_pb2_grpc.py*)
