import pytest

from shapeseek.errors import InvalidInputError
from shapeseek.tags import checked_tags


@pytest.mark.parametrize("tag", ["", "  ", "a\nb", "x" * 257])
def test_a_tag_must_be_a_short_line_of_text(tag):
    with pytest.raises(InvalidInputError, match="tag"):
        checked_tags([tag])
