"""Rasterises an SVG drawing."""

from lxml import etree

from shapeseek_encoder.reading.untrusted_xml import parse_xml


def rasterise_svg(data: bytes, *, size: int) -> bytes:
    """Return a PNG of the drawing, fitted into `size` pixels each way."""
    import resvg_py

    root = parse_xml(data)
    if etree.QName(root).localname != "svg":
        raise ValueError("it is XML or HTML, but not SVG")
    # These are the elements by which the renderer would open files.
    etree.strip_elements(root, "{*}image", "{*}feImage")
    drawing = etree.tostring(root, encoding="unicode")
    return resvg_py.svg_to_bytes(drawing, width=size, height=size, dpi=96, skip_system_fonts=True)
