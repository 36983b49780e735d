"""3MF, with each object on the build plate as a model of its own.

trimesh's reader loses which volumes make up an object, and copies out instances before they can
be counted. So the XML is streamed through lxml here.
"""

import io
import zipfile
from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from lxml import etree
from PIL import ImageColor
from trimesh.exchange.threemf import root_model_path
from trimesh.util import unique_name

from shapeseek import limits
from shapeseek.arrays import Floats
from shapeseek.limits import check_limit
from shapeseek_encoder.reading.scenes import Node, surface_of
from shapeseek_encoder.reading.slicers import SETTINGS_FILES, SlicerObject, slicer_objects
from shapeseek_encoder.reading.source import Source
from shapeseek_encoder.reading.untrusted_xml import xml_parser

_PATH = "{http://schemas.microsoft.com/3dmanufacturing/production/2015/06}path"
_UNPAINTED = b"\xc8\xc8\xc8"


@dataclass(frozen=True)
class _Placement:
    """A build item or a component: the object `id` of the archive member `path`."""

    path: str
    id: str
    transform: Floats


@dataclass
class _Object:
    name: str = ""
    colour: tuple[str, str] = ("", "0")  # a palette's id, and an index into it
    vertices: array[float] = field(default_factory=lambda: array("d"))
    faces: array[int] = field(default_factory=lambda: array("q"))
    colours: bytearray = field(default_factory=bytearray)
    components: list[_Placement] = field(default_factory=list)


class _Model:
    """One model part of the archive, filled in as the target of lxml's parser."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.objects: dict[str, _Object] = {}
        self.items: list[_Placement] = []
        self._object = _Object()
        self._palettes: dict[str, dict[str, bytes]] = {}
        self._palette: dict[str, bytes] = {}

    def start(self, tag: str, values: Mapping[str, str]) -> None:
        current = self._object
        match tag.rpartition("}")[2]:
            case "vertex":
                current.vertices.extend([float(values[axis]) for axis in "xyz"])
            case "triangle":
                current.faces.extend([int(values[corner]) for corner in ("v1", "v2", "v3")])
                if self._palettes:
                    palette = self._palettes.get(values.get("pid", current.colour[0]), {})
                    current.colours += palette.get(values.get("p1", current.colour[1]), _UNPAINTED)
            case "object":
                colour = (values.get("pid", ""), values.get("pindex", "0"))
                self._object = self.objects[values["id"]] = _Object(values.get("name", ""), colour)
            case "component":
                current.components.append(self._placement(values))
            case "item":
                self.items.append(self._placement(values))
            case "basematerials" | "colorgroup":
                self._palette = self._palettes[values["id"]] = {}
            case "base" | "color":
                code = values.get("displaycolor") or values.get("color") or "silver"
                self._palette[str(len(self._palette))] = bytes(ImageColor.getrgb(code)[:3])

    def close(self) -> _Model:
        return self

    def _placement(self, values: Mapping[str, str]) -> _Placement:
        transform = np.eye(4)
        if "transform" in values:
            transform[:3] = np.array(values["transform"].split(), float).reshape(4, 3).T
        return _Placement(
            values.get(_PATH, self.path).strip("/").lower(), values["objectid"], transform
        )


class _Package:
    """The archive, whose members are parsed when first referred to."""

    def __init__(self, source: Source) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(source.data))
        members = self._archive.infolist()
        check_limit(source.name, len(members), limits.MAX_ARCHIVE_MEMBERS, "members")
        unpacked = sum(member.file_size for member in members)
        check_limit(source.name, unpacked, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
        self._members = {member.filename.strip("/").lower(): member for member in members}
        self.model = cache(self._parse_model)
        self.node = cache(self._node)

    def root(self) -> _Model:
        return self.model(root_model_path(self._open_all(["_rels/.rels"])))

    def settings(self) -> dict[str, SlicerObject]:
        return slicer_objects(self._open_all(SETTINGS_FILES).values())

    def object(self, path: str, object_id: str) -> _Object:
        if object_id not in self.model(path).objects:
            raise ValueError(f"it refers to object {object_id}, which it does not define")
        return self.model(path).objects[object_id]

    def _node(self, path: str, object_id: str, slicer: SlicerObject) -> Node:
        found = self.object(path, object_id)
        faces = np.array(found.faces).reshape(-1, 3)
        printed = slicer.printed_triangles(len(faces))
        mesh = {"vertices": np.array(found.vertices).reshape(-1, 3), "faces": faces[printed]}
        if found.colours:
            mesh["face_colors"] = np.frombuffer(found.colours, np.uint8).reshape(-1, 3)[printed]
        children = [
            (each.transform, self.node(each.path, each.id, SlicerObject()))
            for each in found.components
            if each.id not in slicer.modifier_components
        ]
        return Node([surface_of(mesh)], children)

    def _open_all(self, paths: list[str]) -> dict[str, Any]:
        return {p: self._archive.open(self._members[p]) for p in paths if p in self._members}

    def _parse_model(self, path: str) -> _Model:
        if path not in self._members:
            raise ValueError(f"its member {path} is missing")
        with self._archive.open(self._members[path]) as stream:
            return etree.parse(stream, xml_parser(target=_Model(path)))


def load_objects(source: Source) -> dict[str, Node]:
    """Return the objects by name, or the only one under "". Copies of an object count once."""
    package = _Package(source)
    settings = package.settings()
    items = {(item.path, item.id): item for item in reversed(package.root().items)}
    check_limit(source.name, len(items), limits.MAX_PARTS, "objects")
    parts: dict[str, Node] = {}
    for item in (each for each in package.root().items if items[each.path, each.id] is each):
        slicer = settings.get(item.id, SlicerObject())
        node = package.node(item.path, item.id, slicer)
        name = slicer.name or package.object(item.path, item.id).name
        if node.triangles:
            part = unique_name(_part_name(name) or f"object {item.id}", parts)
            parts[part] = Node(children=[(item.transform, node)])
    return parts if len(parts) > 1 else {"": next(iter(parts.values()), Node())}


def _part_name(name: str) -> str:
    """Make an object's name fit to stand after the "#" of a model's name."""
    return "".join(c if c.isprintable() and c not in "/\\#" else "_" for c in name.strip())[:200]
