import pytest
from click.testing import CliRunner

from shapeseek_app.cli import main


@pytest.fixture
def run():
    """Run a command, check its exit status and give its result. A traceback fails the test."""

    def run(*arguments, status=0, env=None):
        result = CliRunner().invoke(
            main, list(map(str, arguments)), env=env, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run
