format: 4
srgb: [16000, 23999]
color: 100
bgp_as: 64496
bgp_neighbors: [IBGP]
import_policy: none
bgp_neighbors6: [IBGP6]
import_policy6: none
frr_version: 10.2.1
route_reflector: false
igp: isis
igp_instance: CORE
metric_family: ipv4
wide_metrics: true
nodes:
  a: {loopback: 192.0.2.1, sid_index: 1, adjacency_sids6: {b: 15006}}
  b: {loopback: 192.0.2.2, sid_index: 2, loopback6: "2001:db8::2", sid_index6: 102}
  c: {loopback: 192.0.2.3, sid_index: 3, loopback6: "2001:db8::3", sid_index6: 103}
  d: {loopback: 192.0.2.4, sid_index: 4, route_reflector: true}
