import pytest

from shapeseek.secrets import without_password, without_secrets


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("redis://:hunter2@cache:6379/0", "redis://:***@cache:6379/0"),
        ("rediss://ann:p@ss/w#rd@cache", "rediss://ann:***@cache"),
        ("redis://cache/0?password=hunter2&db=1", "redis://cache/0?password=***&db=1"),
        ("no https://a:b@one or s3://c:d@two", "no https://a:***@one or s3://c:***@two"),
        ("http://cache:6333 said a@b", "http://cache:6333 said a@b"),
    ],
)
def test_passwords_in_urls_are_hidden(text, expected):
    assert without_password(text) == expected


def test_a_secret_that_holds_another_is_hidden_whole():
    assert without_secrets("key, key-2", ["key", "key-2"]) == "***, ***"
