"""Parses XML that a stranger wrote: no entity may come from a file or a URL."""

from typing import Any

from lxml import etree


def xml_parser(*, target: object = None, huge_tree: bool = False) -> Any:
    """Make a parser. Entities defined in the file itself stay, as Illustrator writes them."""
    return etree.XMLParser(
        resolve_entities="internal", no_network=True, target=target, huge_tree=huge_tree
    )


def parse_xml(data: bytes) -> Any:
    """Return the root element. One text may be long, as it holds a whole array in COLLADA."""
    return etree.fromstring(data.lstrip(), xml_parser(huge_tree=True))
