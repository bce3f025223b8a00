format: 2
igp: isis
igp_instance: CORE
isis_level: 2
ospf_area: 0
nodes:
  a:
    interfaces: {b: eth1}
  b:
    interfaces: {a: eth1}
