"""No graph network: small perceptrons score each candidate by itself."""
