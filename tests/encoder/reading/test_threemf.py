import numpy as np
import pytest
import trimesh

from shapeseek.errors import InvalidInputError
from shapeseek_encoder.reading.meshes import read_models
from tests.support.model_files import (
    assert_same_surface,
    bracket,
    export,
    mesh_xml,
    model_xml,
    read_one,
    threemf_file,
)

BRACKET = mesh_xml(bracket())
BOX = mesh_xml(trimesh.creation.box())
TWO_ITEMS = '<item objectid="1"/><item objectid="2"/>'


def test_a_transform_is_applied_as_trimesh_writes_it():
    turn = trimesh.transformations.rotation_matrix(0.7, (1, 2, 3), point=(5, 0, 0))
    scene = trimesh.Scene()
    scene.add_geometry(bracket(), transform=turn)
    assert_same_surface(read_one("a.3mf", export(scene, "3mf")), bracket().apply_transform(turn))


def test_each_object_of_a_bambu_plate_is_whole_named_and_without_its_modifiers():
    volumes = "".join(
        f'<object id="{i}">{mesh}</object>' for i, mesh in enumerate([BRACKET, BOX, BOX], 1)
    )
    component = '<component p:path="/3D/Objects/Object_1.model" objectid="{}"/>'.format
    settings = """<config>
      <object id="1"><metadata key="name" value="Bügel.stl"/>
        <part id="1" subtype="normal_part"/><part id="3" subtype="modifier_part"/></object>
      <object id="2"><metadata key="name" value="Cube"/></object></config>"""
    data = threemf_file(
        f'<object id="1"><components>{"".join(map(component, "123"))}</components></object>'
        f'<object id="2"><components>{component(2)}</components></object>',
        '<item objectid="1"/><item objectid="2" transform="2 0 0 0 2 0 0 0 2 50 0 0"/>',
        {
            "3D/Objects/object_1.model": model_xml(volumes),
            "Metadata/model_settings.config": settings,
        },
    )
    parts = dict(read_models("plate.3mf", data, {}))
    assert list(parts) == ["Bügel.stl", "Cube"]
    assert_same_surface(parts["Bügel.stl"], bracket() + trimesh.creation.box())
    assert_same_surface(
        parts["Cube"], trimesh.creation.box((2, 2, 2)).apply_translation((50, 0, 0))
    )


def test_a_prusa_support_blocker_is_left_out():
    settings = """<config><object id="1">
      <volume firstid="0" lastid="19"><metadata key="volume_type" value="ModelPart"/></volume>
      <volume firstid="20" lastid="31"><metadata key="volume_type" value="SupportBlocker"/></volume>
    </object></config>"""
    data = threemf_file(
        f'<object id="1">{mesh_xml(bracket() + trimesh.creation.box())}</object>',
        '<item objectid="1"/>',
        {"Metadata/Slic3r_PE_model.config": settings},
    )
    assert_same_surface(read_one("plate.3mf", data), bracket())


def test_copies_of_one_object_on_a_plate_are_one_model():
    copies = '<item objectid="1"/><item objectid="1" transform="1 0 0 0 1 0 0 0 1 9 9 0"/>'
    data = threemf_file(f'<object id="1">{BRACKET}</object>', copies)
    assert_same_surface(read_one("plate.3mf", data), bracket())


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (("", " "), ["object 1", "object 2"]),
        (("lid", "lid"), ["lid", "lid_1"]),
        (("../a\\b", "#1&#10;x"), [".._a_b", "_1_x"]),
    ],
)
def test_part_names_are_distinct_and_hold_no_separators(names, expected):
    objects = "".join(f'<object id="{i}" name="{n}">{BOX}</object>' for i, n in enumerate(names, 1))
    parts = read_models("a.3mf", threemf_file(objects, TWO_ITEMS), {})
    assert [name for name, _ in parts] == expected


def test_colours_come_from_the_object_and_its_triangles():
    palette = """<basematerials id="9">
      <base displaycolor="#FF0000"/><base displaycolor="#0000FFFF"/></basematerials>"""
    mesh = BOX.replace("<triangle ", '<triangle p1="0" ', 1)
    data = threemf_file(
        f'{palette}<object id="1" pid="9" pindex="1">{mesh}</object>', '<item objectid="1"/>'
    )
    assert np.array_equal(read_one("a.3mf", data).colours, [(255, 0, 0)] + [(0, 0, 255)] * 11)


@pytest.mark.parametrize(
    ("component", "cause"),
    [
        ('objectid="1"', "contains itself"),
        ('objectid="7"', "object 7, which it does not define"),
        ('objectid="1" p:path="/3D/gone.model"', "3d/gone.model is missing"),
    ],
)
def test_a_broken_reference_is_named(component, cause):
    resources = f'<object id="1"><components><component {component}/></components></object>'
    with pytest.raises(InvalidInputError, match=cause):
        read_one("a.3mf", threemf_file(resources, '<item objectid="1"/>'))
