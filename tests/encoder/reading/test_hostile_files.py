"""A file cannot exhaust the encoder, read the encoder's files or make it fetch a URL."""

import io
import json
import struct
import threading
import zipfile
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from PIL import Image

from shapeseek import limits
from shapeseek.errors import InvalidInputError
from shapeseek_encoder.reading import images, meshes
from shapeseek_encoder.workers import Workers
from tests.support.model_files import (
    VERTICES,
    bracket,
    dae_text,
    gltf_files,
    mesh_xml,
    obj_text,
    read_one,
    rows,
    step_ball,
    threemf_file,
)
from tests.support.pictures import saved

ITEM = '<item objectid="0"/>'
SHAPE = '<instance_geometry url="#shape"/>'
RED = saved(Image.new("RGB", (8, 8), "red"))


@pytest.fixture(scope="module")
def capped():
    """Run a function under caps on memory and time, past which the refusal has another message."""
    workers = Workers(1, memory_bytes=400 * limits.MEBIBYTE)
    yield lambda function, *args: workers.run(function, *args, timeout=60)
    workers.close()


def nested_3mf(leaf):
    """Ten copies of ten copies of ..., nine deep."""
    component = '<component objectid="{}"/>'.format
    levels = (
        f'<object id="{i}"><components>{component(i + 1) * 10}</components></object>'
        for i in range(9)
    )
    return threemf_file("".join(levels) + f'<object id="9">{leaf}</object>', ITEM)


def nested_dae(leaf):
    instance = '<instance_node url="#n{}"/>'.format
    levels = "".join(f'<node id="n{i + 1}">{instance(i) * 10}</node>' for i in range(9))
    return dae_text(f"<node>{instance(9)}</node>", f'<node id="n0">{leaf}</node>{levels}').encode()


def instanced_gltf():
    mesh = bracket().subdivide(iterations=4)
    header, _ = gltf_files(mesh, embed_buffers=True)
    instances = {"nodes": [{"mesh": 0}] * 5000, "scenes": [{"nodes": list(range(5000))}]}
    return json.dumps(header | instances).encode()


def boastful_gltf():
    header, _ = gltf_files(bracket(), embed_buffers=True)
    for accessor in header["accessors"]:
        accessor["count"] = 3 * 10**9
        del accessor["bufferView"]
    return json.dumps(header).encode()


def zip_bomb():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("3D/3dmodel.model", " " * 1000)
        archive.infolist()[0].file_size = 5 * limits.GIBIBYTE  # as the directory will say
    return stream.getvalue()


def laughing_xml():
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    doctype = f'<!DOCTYPE COLLADA [<!ENTITY e0 "ha">{entities}]>'
    return dae_text("<node>&e9;</node>", doctype=doctype).encode()


def vast_png(side=60_000):
    """A PNG that claims more pixels than it has."""
    header = b"IHDR" + struct.pack(">II", side, side) + RED[24:29]
    return RED[:12] + header + struct.pack(">I", zlib.crc32(header)) + RED[33:]


BOMBS = {
    "nested.3mf": (lambda: nested_3mf(mesh_xml(bracket())), "20,000,000,000 triangles; the limit"),
    "nested.dae": (lambda: nested_dae(SHAPE), "20,000,000,000 triangles; the limit"),
    "hollow.dae": (lambda: nested_dae(""), "instances; the limit"),
    "instanced.gltf": (instanced_gltf, "25,600,000 triangles; the limit"),
    "boastful.gltf": (boastful_gltf, "1,000,000,000 triangles; the limit"),
    "boastful.off": (lambda: b"OFF 2000000000 2000000000 0\n0 0 0\n", "cut short"),
    "boastful.stl": (lambda: bytes(80) + b"\xff" * 54, "promises 4,294,967,295 triangles"),
    "boastful.ply": (
        lambda: (
            b"ply\nformat binary_little_endian 1.0\nelement vertex 2000000000\n"
            b"property float x\nproperty float y\nproperty float z\nend_header\n" + bytes(36)
        ),
        "cut short",
    ),
    "packed.3mf": (zip_bomb, "5,368,709,120 bytes when unpacked; the limit"),
    "crowded.3mf": (
        lambda: threemf_file("", "".join(f'<item objectid="{i}"/>' for i in range(1001))),
        "1,001 objects; the limit",
    ),
    "laughing.dae": (laughing_xml, "entity amplification"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_small_file_that_stands_for_a_vast_model_is_refused_within_the_caps(capped, name):
    make, cause = BOMBS[name]
    with pytest.raises(InvalidInputError, match=cause):
        capped(meshes.read_models, name, make(), {})


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_vast_image_is_refused_within_the_caps(capped, side):
    with pytest.raises(InvalidInputError, match=r"limit (is|of) 120,000,000"):
        capped(images.read_image, "vast.png", vast_png(side))


def test_a_vast_texture_is_left_out_within_the_caps(capped):
    text = b"mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
    attachments = {"a.mtl": b"newmtl m\nmap_Kd vast.png", "vast.png": vast_png()}
    ((_, mesh),) = capped(meshes.read_models, "a.obj", text, attachments)
    assert mesh.colours is None


def test_attachments_count_towards_the_size_of_a_model(monkeypatch):
    monkeypatch.setattr(meshes, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(InvalidInputError, match="bytes; the limit is 1,000"):
        read_one("a.obj", obj_text(), {"a.mtl": bytes(1000)})


@pytest.fixture(params=["relative path", "absolute path", "file URL", "web URL"])
def offer(request, tmp_path, monkeypatch):
    """Put a file where the encoder could reach it, and return a reference to it."""
    fetched = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            fetched.append(self.path)
            self.send_error(404)

    def put(name, data):
        path = tmp_path / name
        path.write_bytes(data)
        return {
            "relative path": name,
            "absolute path": path.as_posix(),
            "file URL": path.as_uri(),
            "web URL": f"http://127.0.0.1:{server.server_port}/{name}",
        }[request.param]

    monkeypatch.chdir(tmp_path)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield put
        server.shutdown()
    assert fetched == []


def test_an_obj_cannot_reach_a_material_or_a_texture(offer):
    library = offer("red.mtl", b"newmtl m\nKd 1 0 0")
    shape = "usemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
    assert read_one("a.obj", f"mtllib {library}\n{shape}").colours is None
    material = f"newmtl m\nmap_Kd {offer('red.png', RED)}".encode()
    assert read_one("a.obj", f"mtllib a.mtl\n{shape}", {"a.mtl": material}).colours is None


def test_a_gltf_cannot_reach_a_buffer(offer):
    header, files = gltf_files(bracket(), merge_buffers=True)
    header["buffers"][0]["uri"] = offer("secret.bin", *files.values())
    with pytest.raises(InvalidInputError, match=r"side file secret\.bin is missing"):
        read_one("a.gltf", json.dumps(header))


def test_a_dae_cannot_reach_an_entity(offer):
    doctype = (
        f'<!DOCTYPE COLLADA [<!ENTITY secret SYSTEM "{offer("secret", rows(VERTICES).encode())}">]>'
    )
    text = dae_text(f"<node>{SHAPE}</node>", doctype=doctype).replace(rows(VERTICES), "&secret;")
    with pytest.raises(InvalidInputError, match="Entity 'secret' not defined"):
        read_one("a.dae", text)


def test_a_3mf_cannot_reach_an_entity(offer):
    secret = offer("secret", mesh_xml(bracket()).encode())
    model = (
        f'<!DOCTYPE model [<!ENTITY secret SYSTEM "{secret}">]><model><resources>'
        f'<object id="0">&secret;</object></resources><build>{ITEM}</build></model>'
    )
    with pytest.raises(InvalidInputError, match=r"not defined|no triangles"):
        read_one("a.3mf", threemf_file("", "", {"3D/3dmodel.model": model}))


def test_a_step_assembly_cannot_reach_its_parts(offer):
    reference = f"#30=DOCUMENT_FILE('{offer('part.stp', step_ball(1).encode())}','',$,#31,'',$);\n"
    with pytest.raises(InvalidInputError, match="refers to other files"):
        read_one("a.stp", step_ball(1, reference))


@pytest.mark.parametrize(
    "element",
    [
        '<image width="8" height="8" href="{}"/>',
        '<image width="8" height="8" xmlns:x="http://www.w3.org/1999/xlink" x:href="{}"/>',
        '<filter id="f"><feImage href="{}"/></filter><rect width="8" height="8" filter="url(#f)"/>',
    ],
)
def test_an_svg_cannot_reach_a_picture(offer, element):
    body = element.format(offer("red.png", RED))
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8">{body}</svg>'
    assert not np.any(images.read_image("a.svg", drawing.encode())[..., 0])
