import pytest

from shapeseek.errors import InvalidInputError
from shapeseek_indexer.names import checked_name, words_in, words_of_entry


@pytest.mark.parametrize(
    "name",
    ["", ".", "..", "../a", "a/../b", "a/..", "/a", "\\a", "a\\..\\..\\b", "C:/a", "c:\\a", "a\0"],
)
def test_a_name_cannot_be_empty_or_leave_its_folder(name):
    with pytest.raises(InvalidInputError):
        checked_name(name)


@pytest.mark.parametrize("name", ["a..b.stl", "..a/b...stl", "x:y.stl", "<img src=x>.stl", "椅子"])
def test_an_odd_name_is_kept(name):
    assert checked_name(name) == name


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("OfficeChair_v2", "office chair v 2"),
        ("USBHolder", "usb holder"),
        ("M3x10-SCREWS", "m 3 x 10 screw"),
        ("Café Straße", "cafe strasse"),
        ("boxes benches bodies shelves knives", "box bench body shelf knife"),
        ("glasses buses vases shoes cookies valves", "glass bus vase shoe cookie valve"),
        ("cup", "a cup of the"),
        ("木椅子", "木 椅子"),
    ],
)
def test_spellings_of_the_same_words_match(written, asked):
    assert words_in(written) == words_in(asked) != set()


@pytest.mark.parametrize(("one", "other"), [("plan", "plane"), ("gas", "gate"), ("20", "21")])
def test_different_words_stay_apart(one, other):
    assert not words_in(one) & words_in(other)


def test_an_entry_has_the_words_of_its_path_object_and_tags_but_not_its_extension():
    words = words_of_entry("toy/plate.3mf#Lid", "Lid", ["red"])

    assert words == {"toy", "plate", "lid", "red"}
