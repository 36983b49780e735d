from contextlib import ExitStack
from itertools import count

import pytest

from tests.support.serving import Serving


@pytest.fixture
def serve(tmp_path):
    """Start `shapeseek serve`, and stop it after the test."""
    logs = (tmp_path / f"serve-{number}.log" for number in count())
    with ExitStack() as running:
        yield lambda *arguments, **settings: running.enter_context(
            Serving(next(logs), *arguments, **settings)
        )
