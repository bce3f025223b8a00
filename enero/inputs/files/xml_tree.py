"""XML as a tree with line numbers and no namespaces. Entities are never expanded."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from enero.inputs import limits
from enero.support.errors import InputError
from enero.support.text import decode, encoding_of

_LINE = " line"  # no attribute's name has a space


class _Builder(TreeBuilder):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path, self.depth, self.nodes = path, 0, 0
        self.parser: Any = DefusedXMLParser(target=self)

    def start(self, tag: Any, attributes: dict[Any, Any], /) -> Element:
        name = tag.rpartition("}")[2]
        self.depth, self.nodes = self.depth + 1, self.nodes + (name == "node")
        limits.NESTING.check(self.depth, self.path)
        limits.NODES.check(self.nodes, self.path)
        attributes[_LINE] = self.parser.parser.CurrentLineNumber
        return super().start(name, attributes)

    def end(self, tag: str, /) -> Element:
        self.depth -= 1
        return super().end(tag.rpartition("}")[2])


def parse_xml(data: bytes, path: Path) -> Element:
    limits.ITEMS.check(data.count(b"<"), path)
    parser = _Builder(path).parser
    try:
        # An editor that saves as UTF-16 leaves the declared encoding as it was.
        parser.feed((decode(data, path) if encoding_of(data) == "utf-16" else data).lstrip())
        return parser.close()
    except InputError:
        raise
    except DefusedXmlException:
        raise InputError(
            f"{path}: It declares XML entities, which are never expanded. Remove its DOCTYPE."
        ) from None
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"{path}: This is not XML ({error}). Mend it, or export it again."
        ) from None


def line_of(element: Element) -> int:
    return int(element.attrib[_LINE])
