import pytest

from shapeseek.errors import InvalidInputError
from shapeseek_app.spreadsheets import read_image_labels, read_model_labels, read_tags


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "sheet.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "name,label\nx/Küche.stl,office chair\n007.off,table\n",
        "\ufeffname;label\r\nx/Küche.stl;office chair\r\n007.off;table",
        "sep=;\nMy models, 2026\n\nName ; Label\nx\\Küche.stl; Office  Chair\n;\n007.off;Table.\n",
        "id\tclass\tfile\r1\toffice\u00a0chair\t./x/Ku\u0308che.stl\r2\ttable\t007.off\r",
        ',name,label,\n,"x/Küche.stl", "office chair",\n,name,label,\n,007.off,table,,\n',
    ],
)
def test_labels_read_alike_however_they_were_saved(saved, text):
    assert read_model_labels(saved(text)) == {"x/Küche.stl": "office chair", "007.off": "table"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.stl,chair\n", "needs a header row with the columns name and label"),
        ("name,label\n", "has no rows below its header"),
        ("name,label,label\na,b,c\n", "has two columns named label"),
        ("name,label\n\na.stl\n", "line 3: the label '' is empty"),
        ("name,label\n,chair\n", "line 2: the name is empty"),
        ("name,label\na, b.stl,chair\n", "line 2: more cells than headings"),
        ("name,label\na,cup\na,mug\n", "line 3: a is labelled both 'cup' and 'mug'"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(InvalidInputError, match=message):
        read_model_labels(saved(text))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_with_the_remedy(saved, encoding):
    with pytest.raises(InvalidInputError, match='save it as "CSV UTF-8"'):
        read_model_labels(saved("name,label\nKüche.stl,chair\n", encoding))


def test_tags_come_from_cells_and_from_repeated_rows(saved):
    text = 'name,tags\na.stl,"Red, to print;=1+1"\nb.stl,\na.stl,v2\n'
    assert read_tags(saved(text)) == {"a.stl": ["Red", "to print", "=1+1", "v2"], "b.stl": []}


def test_images_are_found_from_the_files_own_folder(saved, tmp_path):
    (tmp_path / "a.png").touch()
    assert read_image_labels(saved("path,label\na.png,cup\n")) == [(tmp_path / "a.png", "cup")]
    with pytest.raises(InvalidInputError, match="line 2: there is no file"):
        read_image_labels(saved("path,label\nb.png,cup\n"))
