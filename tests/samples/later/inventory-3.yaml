format: 3
srgb: [16000, 23999]
color: 100
bgp_neighbors: [IBGP]
import_policy: none
nodes:
  a: {loopback: 192.0.2.1, sid_index: 1, adjacency_sids: {b (link 0): 15000, b (link 1): 15001}}
  b: {loopback: 192.0.2.2, sid_index: 2}
