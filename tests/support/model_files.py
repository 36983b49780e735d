"""Small model files, written as various programs write them."""

import io
import json
import struct
import zipfile

import numpy as np
import trimesh

from shapeseek_encoder.reading.meshes import read_models

# An L-shaped prism. Its caps are concave, and a fan from their first corner spills outside.
_OUTLINE = [(3, 0), (3, 1), (1, 1), (1, 2), (0, 2), (0, 0)]
VERTICES = np.array([(x, y, z) for z in (0, 0.5) for x, y in _OUTLINE], float)
_SIDES = [[i, (i + 1) % 6, (i + 1) % 6 + 6, i + 6] for i in range(6)]
POLYGONS = [[0, 5, 4, 3, 2, 1], [6, 7, 8, 9, 10, 11], *_SIDES]
_CAP = np.array([(2, 3, 4), (2, 4, 5), (2, 5, 0), (2, 0, 1)])
FACES = np.vstack([_CAP[:, ::-1], _CAP + 6, np.array(_SIDES)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)])


def bracket():
    return trimesh.Trimesh(VERTICES, FACES, process=False)


def export(mesh, kind, **options):
    data = mesh.export(file_type=kind, **options)
    return data.encode() if isinstance(data, str) else data


def read_one(name, data, attachments=None):
    ((part, mesh),) = read_models(
        name, data.encode() if isinstance(data, str) else data, attachments or {}
    )
    assert part == ""
    return mesh


def assert_same_surface(mesh, expected, tolerance=1e-6):
    """Compare box, area and centroid, which together tell a misplaced or misjoined vertex."""
    found = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    np.testing.assert_allclose(found.area, expected.area, rtol=tolerance)
    for measure in ("centroid", "bounds"):
        np.testing.assert_allclose(
            getattr(found, measure),
            getattr(expected, measure),
            rtol=0,
            atol=tolerance * expected.scale,
        )
    assert mesh.vertices.dtype == np.float64
    assert np.array_equal(np.unique(mesh.faces), np.arange(len(mesh.vertices)))


def rows(values, prefix=""):
    return "".join(prefix + " ".join(map(str, row)) + "\n" for row in values)


def obj_text(polygons=FACES, vertices=VERTICES):
    return rows(vertices, "v ") + rows([np.add(polygon, 1) for polygon in polygons], "f ")


def off_text(polygons=FACES, vertices=VERTICES):
    counted = [[len(polygon), *polygon] for polygon in polygons]
    return f"OFF\n{len(vertices)} {len(polygons)} 0\n" + rows(vertices) + rows(counted)


def ply_file(polygons=FACES, encoding="ascii"):
    header = (
        f"ply\nformat {encoding} 1.0\ncomment made here\nelement vertex {len(VERTICES)}\n"
        + rows("xyz", "property float ")
        + f"element face {len(polygons)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    if encoding == "ascii":
        return (header + off_text(polygons).split("\n", 2)[2]).encode()
    order = ">" if "big" in encoding else "<"
    faces = b"".join(struct.pack(f"{order}B{len(each)}i", len(each), *each) for each in polygons)
    return header.encode() + VERTICES.astype(f"{order}f4").tobytes() + faces


def gltf_files(mesh, **options):
    """Return the JSON as a dictionary, and the side files."""
    files = trimesh.exchange.gltf.export_gltf(trimesh.Scene(mesh), **options)
    return json.loads(files.pop("model.gltf")), files


def dae_text(scene, library_nodes="", polygons=FACES, doctype="", extra=""):
    """A COLLADA file whose one geometry has the id "shape"."""
    return f"""<?xml version="1.0"?>{doctype}
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">{extra}
<library_geometries><geometry id="shape"><mesh>
<source id="xyz"><float_array id="a" count="36">{rows(VERTICES)}</float_array>
<technique_common><accessor source="#a" count="12" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#xyz"/></vertices>
<polylist count="{len(polygons)}" material="m"><input semantic="VERTEX" source="#v" offset="0"/>
<vcount>{rows([map(len, polygons)])}</vcount><p>{rows(polygons)}</p></polylist>
</mesh></geometry></library_geometries><library_nodes>{library_nodes}</library_nodes>
<library_visual_scenes><visual_scene id="s">{scene}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def mesh_xml(mesh):
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in mesh.vertices)
    faces = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}"/>' for a, b, c in mesh.faces)
    return f"<mesh><vertices>{vertices}</vertices><triangles>{faces}</triangles></mesh>"


def model_xml(resources, build=""):
    return (
        '<model unit="millimeter" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02"'
        ' xmlns:p="http://schemas.microsoft.com/3dmanufacturing/production/2015/06">'
        f"<resources>{resources}</resources><build>{build}</build></model>"
    )


def threemf_file(resources, build, members=None):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in {
            "3D/3dmodel.model": model_xml(resources, build),
            **(members or {}),
        }.items():
            archive.writestr(path, text)
    return stream.getvalue()


def step_ball(radius, extra=""):
    """A STEP file of a ball around (10, 20, 30), in millimetres."""
    return f"""ISO-10303-21;
HEADER;
FILE_DESCRIPTION((''),'2;1');
FILE_NAME('ball','',(''),(''),'','','');
FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));
ENDSEC;
DATA;
#1=APPLICATION_CONTEXT('automotive design');
#2=PRODUCT('ball','ball','',(#3));
#3=PRODUCT_CONTEXT('',#1,'mechanical');
#4=PRODUCT_DEFINITION_FORMATION('','',#2);
#5=PRODUCT_DEFINITION_CONTEXT('part definition',#1,'design');
#6=PRODUCT_DEFINITION('design','',#4,#5);
#7=PRODUCT_DEFINITION_SHAPE('','',#6);
#8=SHAPE_DEFINITION_REPRESENTATION(#7,#9);
#9=ADVANCED_BREP_SHAPE_REPRESENTATION('',(#10),#20);
#10=MANIFOLD_SOLID_BREP('',#11);
#11=CLOSED_SHELL('',(#12));
#12=ADVANCED_FACE('',(#13),#17,.T.);
#13=FACE_BOUND('',#14,.T.);
#14=VERTEX_LOOP('',#15);
#15=VERTEX_POINT('',#16);
#16=CARTESIAN_POINT('',(10.,20.,{30 - radius:f}));
#17=SPHERICAL_SURFACE('',#18,{radius:f});
#18=AXIS2_PLACEMENT_3D('',#19,$,$);
#19=CARTESIAN_POINT('',(10.,20.,30.));
#20=(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT((#21,#22))
REPRESENTATION_CONTEXT('',''));
#21=(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.));
#22=(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.));
{extra}ENDSEC;
END-ISO-10303-21;
"""
