"""What slicers keep beside the model in a 3MF: objects' names, and volumes that are not printed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from lxml import etree

from shapeseek.arrays import Booleans
from shapeseek_encoder.reading.untrusted_xml import xml_parser

# Of Bambu Studio and OrcaSlicer, and of PrusaSlicer.
SETTINGS_FILES = ["metadata/model_settings.config", "metadata/slic3r_pe_model.config"]


@dataclass(frozen=True)
class SlicerObject:
    """Modifiers, support blockers and negative volumes are components or ranges of triangles."""

    name: str = ""
    modifier_components: frozenset[str] = frozenset()
    modifier_ranges: tuple[tuple[int, int], ...] = ()

    def printed_triangles(self, count: int) -> Booleans:
        printed = np.ones(count, bool)
        for first, last in self.modifier_ranges:
            printed[first : last + 1] = False
        return printed


def slicer_objects(settings_files: Iterable[IO[bytes]]) -> dict[str, SlicerObject]:
    """Return the settings by object id. A damaged settings file costs only the names."""
    objects: dict[str, SlicerObject] = {}
    for stream in settings_files:
        try:
            root = etree.parse(stream, xml_parser())
        except etree.XMLSyntaxError:
            continue
        objects |= {element.get("id"): _settings(element) for element in root.iterfind("object")}
    return objects


def _settings(element: Any) -> SlicerObject:
    volumes = element.xpath("volume[metadata[@key='volume_type' and @value!='ModelPart']]")
    return SlicerObject(
        name=str(element.xpath("string(metadata[@key='name']/@value)")),
        modifier_components=frozenset(element.xpath("part[@subtype!='normal_part']/@id")),
        modifier_ranges=tuple((int(v.get("firstid")), int(v.get("lastid"))) for v in volumes),
    )
