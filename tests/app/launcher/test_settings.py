"""From the options and variables of `shapeseek serve` to settings. Nothing is started."""

import json
import logging

import pytest
from click.testing import CliRunner

from shapeseek import local
from shapeseek.rpc.access import Tokens
from shapeseek_app.cli import main
from shapeseek_app.launcher import process
from shapeseek_app.launcher.logs import JsonFormatter, SecretiveFormatter
from shapeseek_app.launcher.settings import SERVICES

STORES = "--qdrant http://q:6333 --redis redis://:hunter1@r --files shared"


@pytest.fixture
def run(monkeypatch):
    """Return the settings that a command line gives, or else its error."""
    served = []
    monkeypatch.setattr(process, "serve", served.append)

    def invoke(line, **variables):
        result = CliRunner().invoke(main, f"serve {line}", env=variables, catch_exceptions=False)
        return result.output if result.exit_code else served.pop()

    return invoke


def test_by_default_everything_runs_on_loopback(run):
    settings = run("")
    assert settings.services == SERVICES
    assert settings.library == local.default_folder()
    assert (settings.listen, settings.web_listen) == ("127.0.0.1:8471", "127.0.0.1:8470")
    assert (settings.health_listen, settings.idle_seconds) == (None, None)


def test_variables_set_options_and_options_win(run):
    settings = run(
        "ranker --indexer b:2",
        SHAPESEEK_ENCODER="a:1",
        SHAPESEEK_INDEXER="c:3",
        SHAPESEEK_LIBRARY="not-for-a-ranker",
        SHAPESEEK_WRITE_TOKEN="from-a-file\n",
        SHAPESEEK_ALLOWED_HOSTS="one.example, two.example",
        SHAPESEEK_TLS="1",
    )
    assert settings.peers == {"encoder": "a:1", "indexer": "b:2"}
    assert settings.library is None
    assert settings.tokens == Tokens(write="from-a-file")
    assert settings.allowed_hosts == ("one.example", "two.example")
    assert settings.peer_tls is True


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--listen 0.0.0.0:8471", "needs a token"),
        ("--web-listen [::]:8470", "needs a token"),
        ("--listen 8471", "HOST:PORT"),
        ("--health-listen 8472", "HOST:PORT"),
        ("--metrics-listen 8473", "HOST:PORT"),
        ("--encoder dns://consul/encoder:8471", "HOST:PORT"),
        ("--create --preset paper-sketch", "fitted on its first models"),
        ("--read-token same --write-token same", "must differ"),
        ("--write-token 'two words'", "only ASCII"),
        ("ranker --encoder a:1", "ranker needs the indexer"),
        ("web encoder indexer", "web needs the ranker"),
        ("--qdrant http://q:6333", "both --qdrant and --redis"),
        (f"{STORES} --library here", "either --library"),
        (f"--tls-key '{__file__}'", "both --tls-certificate and --tls-key"),
        ("--preset clasic", "classic"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_anything_starts(line, cause, run):
    assert cause in run(line).splitlines()[-1]


def test_no_secret_is_shown_or_logged(run):
    settings = run(
        f"{STORES} --qdrant-api-key hunter2 --redis-password hunter3"
        " --read-token hunter4 --write-token hunter5"
    )
    assert "hunter" not in repr(settings)
    error = ValueError("redis://:hunter1@r hunter2 hunter3")
    record = logging.makeLogRecord(
        {"msg": "%s hunter5", "args": ("hunter4",), "exc_info": (ValueError, error, None)}
    )
    logged = SecretiveFormatter(settings.secrets).format(record)
    assert logged.endswith("*** ***\nValueError: redis://:***@r *** ***")


def test_a_secret_that_json_would_escape_is_hidden_too():
    record = logging.makeLogRecord({"msg": 'sent a"b\\c\nagain'})
    line = JsonFormatter(['a"b\\c']).format(record)
    assert "\n" not in line
    assert json.loads(line)["message"] == "sent ***\nagain"
