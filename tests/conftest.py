"""Libraries that tests in any folder can share. Each fixture stops the server it started."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

import shapeseek
import shapeseek_encoder  # noqa: F401 - turns telemetry off before a test imports onnxruntime
from shapeseek import local


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keep the developer's settings and default library out of the tests' reach."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("SHAPESEEK_") and not name.startswith("SHAPESEEK_TEST_"):
                patch.delenv(name)
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        # A run that is killed cannot stop its servers.
        patch.setenv("SHAPESEEK_IDLE_SECONDS", "300")
        yield
        if local.default_folder().is_relative_to(tmp_path_factory.getbasetemp()):
            local.stop(local.default_folder())


@pytest.fixture(scope="session")
def demo_models(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with one model of each of 24 kinds, such as objects/chair-01.stl. Read only."""
    from shapeseek_app.demo import write_models

    folder = tmp_path_factory.mktemp("demo") / "models"
    write_models(folder, count=24)
    return folder


@pytest.fixture(scope="session")
def demo_folder(demo_models: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """The folder of a classic library of `demo_models`. Leave it as you found it."""
    folder = tmp_path_factory.mktemp("demo") / "library"
    try:
        with shapeseek.open(folder, preset="classic") as library:
            library.add(demo_models)
        yield folder
    finally:
        local.stop(folder)


@pytest.fixture
def demo_library(demo_folder: Path) -> Iterator[shapeseek.Library]:
    """The library in `demo_folder`, open."""
    with shapeseek.open(demo_folder) as library:
        yield library


@pytest.fixture
def empty_folder(tmp_path: Path) -> Iterator[Path]:
    """A place for a library of this test's own. Nothing is there yet."""
    folder = tmp_path / "library"
    yield folder
    local.stop(folder)


@pytest.fixture
def empty_library(empty_folder: Path) -> Iterator[shapeseek.Library]:
    """A classic library in `empty_folder`, open. It costs the start of a server."""
    with shapeseek.open(empty_folder, preset="classic") as library:
        yield library
