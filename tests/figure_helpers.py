"""What a figure says, read back from its axes or its SVG."""

from xml.etree import ElementTree


def texts_in(svg):
    """`svg` is a path, or the file's bytes."""
    root = ElementTree.fromstring(svg if isinstance(svg, bytes) else svg.read_bytes())
    return [node.text for node in root.findall(".//{*}text")]


def lines_of(axes):
    return {line.get_label(): list(line.get_ydata()) for line in axes.lines}
