"""Which files Shapeseek reads, and the side files that a model needs. Light enough for clients."""

import html
import json
import posixpath
import re
from collections.abc import Callable
from pathlib import PureWindowsPath
from urllib.parse import unquote

from shapeseek.limits import MAX_ATTACHMENTS, MAX_MODEL_BYTES, check_limit

MESH_EXTENSIONS = frozenset(
    {".stl", ".obj", ".ply", ".off", ".gltf", ".glb", ".3mf", ".dae", ".step", ".stp"}
)
IMAGE_EXTENSIONS = frozenset(
    {".png", ".jpg", ".jpeg", ".webp", ".heic", ".heif", ".avif", ".tif", ".tiff", ".bmp", ".gif"}
    | {".svg"}
)
# Model files that cannot be read. They are counted for the user, where other files are ignored.
UNSUPPORTED_MODEL_EXTENSIONS = frozenset(
    {".fbx", ".blend", ".3ds", ".max", ".ma", ".mb", ".c4d", ".lwo", ".ztl", ".abc", ".vox"}
    | {".usd", ".usda", ".usdc", ".usdz", ".wrl", ".vrml", ".x3d", ".amf", ".drc", ".skp", ".3dm"}
    | {".iges", ".igs", ".brep", ".x_t", ".x_b", ".sat", ".jt", ".ifc", ".dwg", ".dxf", ".rvt"}
    | {".sldprt", ".sldasm", ".ipt", ".iam", ".f3d", ".f3z", ".catpart", ".catproduct", ".prt"}
    | {".fcstd", ".scad", ".shapr", ".lys", ".chitubox", ".xyz", ".pcd", ".las", ".laz", ".e57"}
)

# What an MTL file may put before a texture's name, such as "-s 1 1 1" or "-clamp on".
TEXTURE_OPTIONS = r"(?:-[a-z_]+[ \t]+(?:(?:[-+.\d]+|on|off)[ \t]+)+)*"

# A downloaded model must not be able to make a client upload just any file.
SIDE_FILE_EXTENSIONS = IMAGE_EXTENSIONS | {".mtl", ".bin", ".glbin", ".glbuf", ".tga"}
_REFERENCES = {
    ".obj": re.compile(rb"mtllib[ \t]+([^\r\n]+)"),
    ".mtl": re.compile(rf"(?i)map_Kd[ \t]+{TEXTURE_OPTIONS}([^\r\n]+)".encode()),
    ".ply": re.compile(rb"comment TextureFile[ \t]+([^\r\n]+)"),
    ".dae": re.compile(rb"<init_from>([^<]+)<"),
    ".gltf": re.compile(rb'"uri"\s*:\s*"(?!data:)((?:[^"\\]|\\["\\/]|\\u[0-9a-fA-F]{4})+)"'),
}
_REFERENCES[".glb"] = _REFERENCES[".gltf"]


def extension(name: str) -> str:
    """Return the last suffix of a file name in lower case, with its dot."""
    return posixpath.splitext(name)[1].lower()


def side_file_name(reference: str) -> str:
    """Turn a reference, as a model file spells it, into a relative name with forward slashes.

    An absolute path or a URL is only true on the author's machine, so its last part is kept.
    """
    path = PureWindowsPath(unquote(reference.strip().strip('"')))
    is_absolute = bool(path.anchor) or ":" in str(path)
    return path.name if is_absolute else posixpath.normpath(path.as_posix())


def referenced_files(name: str, data: bytes) -> list[str]:
    """List the buffers, materials and textures that a file names, relative to its own folder."""
    kind = extension(name)
    if kind not in _REFERENCES:
        return []
    references = [found.decode(errors="replace") for found in _REFERENCES[kind].findall(data)]
    if kind in (".gltf", ".glb"):
        references = [json.loads(f'"{reference}"', strict=False) for reference in references]
    elif kind == ".dae":
        references = [html.unescape(reference) for reference in references]
    names = dict.fromkeys(side_file_name(reference) for reference in references)
    return [name for name in names if extension(name) in SIDE_FILE_EXTENSIONS and "\0" not in name]


def collect_attachments(
    name: str, data: bytes, read: Callable[[str], bytes | None]
) -> dict[str, bytes]:
    """Gather a model's side files, and those that its materials name in turn.

    `read` takes a name relative to the model's folder, and returns None if there is no such file.
    """
    attachments: dict[str, bytes] = {}
    total = len(data)
    wanted = referenced_files(name, data)
    for side_file in wanted:
        check_limit(name, len(wanted), MAX_ATTACHMENTS, "side files")
        if (content := read(side_file)) is None:
            continue
        attachments[side_file] = content
        total += len(content)
        check_limit(name, total, MAX_MODEL_BYTES, "bytes with its side files")
        folder = posixpath.dirname(side_file)
        textures = referenced_files(side_file, content)
        wanted += sorted(
            {posixpath.normpath(posixpath.join(folder, t)) for t in textures} - {*wanted}
        )
    return attachments
