"""Reads what users bring. Data flows one way, from `sources.py` through these packages:

`files` (one reader a format) → `tables` (headers and grids) → `values` (units, numbers, times) →
`build` (a `Topology` and a `Series`, with a note for each assumption).
"""
