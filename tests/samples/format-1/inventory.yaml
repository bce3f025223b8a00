# An inventory for backbone.graph, with addresses and an AS number reserved for documentation.
format: 1

srgb: [16000, 23999]
color: 100
bgp_as: 64496
bgp_neighbors: [IBGP]
import_policy: IBGP-IN
free_sequence: 1

nodes:
  London: {loopback: 192.0.2.1, sid_index: 1, prefixes: [198.51.100.0/28]}
  Amsterdam: {loopback: 192.0.2.2, sid_index: 2, prefixes: [198.51.100.16/28]}
  Brussels: {loopback: 192.0.2.3, sid_index: 3, prefixes: [198.51.100.32/28]}
  Paris: {loopback: 192.0.2.4, sid_index: 4, prefixes: [198.51.100.48/28]}
  Frankfurt: {loopback: 192.0.2.5, sid_index: 5, prefixes: [198.51.100.64/28]}
  Hamburg: {loopback: 192.0.2.6, sid_index: 6, prefixes: [198.51.100.80/28]}
  Berlin: {loopback: 192.0.2.7, sid_index: 7, prefixes: [198.51.100.96/28]}
  Prague: {loopback: 192.0.2.8, sid_index: 8, prefixes: [198.51.100.112/28]}
  Vienna: {loopback: 192.0.2.9, sid_index: 9, prefixes: [198.51.100.128/28]}
  Munich: {loopback: 192.0.2.10, sid_index: 10, prefixes: [198.51.100.144/28]}
  Zurich: {loopback: 192.0.2.11, sid_index: 11, prefixes: [198.51.100.160/28]}
  Milan: {loopback: 192.0.2.12, sid_index: 12, prefixes: [198.51.100.176/28]}
  Lyon: {loopback: 192.0.2.13, sid_index: 13, prefixes: [198.51.100.192/28]}
  Madrid: {loopback: 192.0.2.14, sid_index: 14, prefixes: [198.51.100.208/28]}
  Barcelona: {loopback: 192.0.2.15, sid_index: 15, prefixes: [198.51.100.224/28]}
  Warsaw: {loopback: 192.0.2.16, sid_index: 16, prefixes: [198.51.100.240/28]}
