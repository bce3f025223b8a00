"""Sizes well above real use, past which an input is refused."""

from typing import NamedTuple

from enero.network.errors import InputError


class Limit(NamedTuple):
    most: int
    of: str
    remedy: str

    def check(self, count: int, place: object) -> None:
        if count > self.most:
            raise InputError(
                f"{place}: It is past the limit of {self.most:,} {self.of}. {self.remedy}."
            )


_SPLIT = "Split a long series into a folder of files, or leave out what is not needed"
_SHORTEN = "Give a shorter series, or choose a part with --matrix"

BYTES = Limit(256_000_000, "bytes in a file, unpacked", _SPLIT)
ITEMS = Limit(20_000_000, "cells, tags or values in a file", _SPLIT)
NESTING = Limit(100, "levels of nesting", "Give a plain file of nodes and links")
NODES = Limit(10_000, "nodes", "Merge the routers of each site, or plan one area at a time")
LINKS = Limit(500_000, "link records", "Merge parallel links, or plan one area at a time")
MATRICES = Limit(500_000, "matrices", "Give a shorter series")
SERIES_CELLS = Limit(300_000_000, "cells in a series (matrices × nodes × nodes)", _SHORTEN)
