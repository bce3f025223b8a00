# An SRv6 inventory for links.csv, with addresses and an AS number reserved for documentation.
format: 4

color: 100
bgp_as: 64496
bgp_neighbors: [IBGP]
import_policy: IBGP-IN
locator_name: MAIN

nodes:
  London: {loopback6: "3fff::1", locator: "2001:db8:1::/48", service_sid: "2001:db8:1:e004::", prefixes: [198.51.100.0/28]}
  Amsterdam: {loopback6: "3fff::2", locator: "2001:db8:2::/48", service_sid: "2001:db8:2:e004::", prefixes: [198.51.100.16/28]}
  Brussels: {loopback6: "3fff::3", locator: "2001:db8:3::/48", service_sid: "2001:db8:3:e004::", prefixes: [198.51.100.32/28]}
  Paris: {loopback6: "3fff::4", locator: "2001:db8:4::/48", service_sid: "2001:db8:4:e004::", prefixes: [198.51.100.48/28]}
  Frankfurt: {loopback6: "3fff::5", locator: "2001:db8:5::/48", service_sid: "2001:db8:5:e004::", prefixes: [198.51.100.64/28]}
  Hamburg: {loopback6: "3fff::6", locator: "2001:db8:6::/48", service_sid: "2001:db8:6:e004::", prefixes: [198.51.100.80/28]}
  Berlin: {loopback6: "3fff::7", locator: "2001:db8:7::/48", service_sid: "2001:db8:7:e004::", prefixes: [198.51.100.96/28]}
  Prague: {loopback6: "3fff::8", locator: "2001:db8:8::/48", service_sid: "2001:db8:8:e004::", prefixes: [198.51.100.112/28]}
  Vienna: {loopback6: "3fff::9", locator: "2001:db8:9::/48", service_sid: "2001:db8:9:e004::", prefixes: [198.51.100.128/28]}
  Munich: {loopback6: "3fff::a", locator: "2001:db8:a::/48", service_sid: "2001:db8:a:e004::", prefixes: [198.51.100.144/28]}
  Zurich: {loopback6: "3fff::b", locator: "2001:db8:b::/48", service_sid: "2001:db8:b:e004::", prefixes: [198.51.100.160/28]}
  Milan: {loopback6: "3fff::c", locator: "2001:db8:c::/48", service_sid: "2001:db8:c:e004::", prefixes: [198.51.100.176/28]}
  Lyon: {loopback6: "3fff::d", locator: "2001:db8:d::/48", service_sid: "2001:db8:d:e004::", prefixes: [198.51.100.192/28]}
  Madrid: {loopback6: "3fff::e", locator: "2001:db8:e::/48", service_sid: "2001:db8:e:e004::", prefixes: [198.51.100.208/28]}
  Barcelona: {loopback6: "3fff::f", locator: "2001:db8:f::/48", service_sid: "2001:db8:f:e004::", prefixes: [198.51.100.224/28]}
  Warsaw: {loopback6: "3fff::10", locator: "2001:db8:10::/48", service_sid: "2001:db8:10:e004::", prefixes: [198.51.100.240/28]}
