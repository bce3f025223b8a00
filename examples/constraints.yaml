never_move:
  - {source: Frankfurt, destination: London}
  - {destination: Vienna}
never_via: [Madrid]
max_stretch: 2.5
