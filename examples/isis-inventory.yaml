# For isis-database.txt, which gave the SRGB and the nodes.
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
  Amsterdam: {loopback: 10.255.0.1, sid_index: 1}
  Barcelona: {loopback: 10.255.0.2, sid_index: 2}
  Berlin: {loopback: 10.255.0.3, sid_index: 3}
  Brussels: {loopback: 10.255.0.4, sid_index: 4}
  Frankfurt: {loopback: 10.255.0.5, sid_index: 5}
  Hamburg: {loopback: 10.255.0.6, sid_index: 6}
  London: {loopback: 10.255.0.7, sid_index: 7}
  Lyon: {loopback: 10.255.0.8, sid_index: 8}
  Madrid: {loopback: 10.255.0.9, sid_index: 9}
  Milan: {loopback: 10.255.0.10, sid_index: 10}
  Munich: {loopback: 10.255.0.11, sid_index: 11}
  Paris: {loopback: 10.255.0.12, sid_index: 12}
  Prague: {loopback: 10.255.0.13, sid_index: 13}
  Vienna: {loopback: 10.255.0.14, sid_index: 14}
  Warsaw: {loopback: 10.255.0.15, sid_index: 15}
  Zurich: {loopback: 10.255.0.16, sid_index: 16}
