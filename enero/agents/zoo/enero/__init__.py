"""The published agent: message passing scores one graph for each candidate.

Its message passing (`forward.py`) and the gradient of that (`backward.py`) are written by hand,
because Keras with XLA and fixed batch shapes takes 4.4 times as long. `benchmarks/enero_speed.py`
measures that, and has the same computation in plain Keras. The rest of the network is in Keras.
"""
