format: 3
srgb: [16000, 23999]
color: 100
bgp_neighbors: [IBGP]
import_policy: none
bgp_neighbors6: [IBGP6]
import_policy6: none
sbfd_interval: 50
nodes:
  a: {loopback: 192.0.2.1, sid_index: 1}
  b: {loopback: 192.0.2.2, sid_index: 2, loopback6: "2001:db8::2", sid_index6: 102}
  c: {loopback: 192.0.2.3, sid_index: 3}
  d: {loopback: 192.0.2.4, sid_index: 4}
