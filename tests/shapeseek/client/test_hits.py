import pytest

from shapeseek import Hit, Hits
from shapeseek.errors import NotFoundError
from shapeseek.v1 import library_pb2, ranker_pb2

HOSTILE = "<img src=x onerror=alert(1)>.stl"


def hit(name):
    return Hit(ranker_pb2.Hit(entry=library_pb2.Entry(name=name), score=0.5))


def test_a_notebook_shows_thumbnails_and_names_as_text():
    def thumbnail(name):
        if name == "removed.stl":
            raise NotFoundError(name)
        return b"webp"

    page = Hits([hit(HOSTILE), hit("removed.stl"), hit("cut.stl")], thumbnail)[:2]._repr_html_()

    assert "&lt;img src=x onerror=alert(1)&gt;.stl" in page
    assert page.count("<img") == page.count("data:image/webp;base64,d2VicA==") == 1
    assert "removed.stl" in page
    assert "cut.stl" not in page


def test_hits_are_a_list_of_read_only_values():
    assert Hits([hit("a")], bytes) == [hit("a")]
    with pytest.raises(AttributeError):
        hit("a").score = 1
