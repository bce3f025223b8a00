"""A plan, rehearsed on FRR routers in a virtual machine whose kernel forwards real labels."""
