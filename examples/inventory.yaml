# An inventory for backbone.graph, with addresses and an AS number reserved for documentation.
format: 4

srgb: [16000, 23999]
color: 100
bgp_as: 64496
bgp_neighbors: [IBGP]
import_policy: IBGP-IN
free_sequence: 1
frr_version: 10.2.1
route_reflector: false
igp: isis
igp_instance: CORE

nodes:
  London: {loopback: 192.0.2.1, sid_index: 1}
  Amsterdam: {loopback: 192.0.2.2, sid_index: 2}
  Brussels: {loopback: 192.0.2.3, sid_index: 3}
  Paris: {loopback: 192.0.2.4, sid_index: 4}
  Frankfurt: {loopback: 192.0.2.5, sid_index: 5}
  Hamburg: {loopback: 192.0.2.6, sid_index: 6}
  Berlin: {loopback: 192.0.2.7, sid_index: 7}
  Prague: {loopback: 192.0.2.8, sid_index: 8}
  Vienna: {loopback: 192.0.2.9, sid_index: 9}
  Munich: {loopback: 192.0.2.10, sid_index: 10}
  Zurich: {loopback: 192.0.2.11, sid_index: 11}
  Milan: {loopback: 192.0.2.12, sid_index: 12}
  Lyon: {loopback: 192.0.2.13, sid_index: 13}
  Madrid: {loopback: 192.0.2.14, sid_index: 14}
  Barcelona: {loopback: 192.0.2.15, sid_index: 15}
  Warsaw: {loopback: 192.0.2.16, sid_index: 16}
