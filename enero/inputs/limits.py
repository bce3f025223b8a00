"""Sizes well above real use, past which an input is refused."""

from enero.support.errors import Limit

_SPLIT = "Split a long series into a folder of files, or leave out what is not needed"
_SHORTEN = "Give a shorter series, or choose a part with --matrix"
ITEMS = Limit(20_000_000, "cells, tags or values in a file", _SPLIT)
NESTING = Limit(100, "levels of nesting", "Give a plain file of nodes and links")
NODES = Limit(10_000, "nodes", "Merge the routers of each site, or plan one area at a time")
LINKS = Limit(500_000, "link records", "Merge parallel links, or plan one area at a time")
MATRICES = Limit(500_000, "matrices", "Give a shorter series")
SERIES_CELLS = Limit(300_000_000, "cells in a series (matrices × nodes × nodes)", _SHORTEN)
