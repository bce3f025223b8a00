"""One learner a router, over one shared attention network. Its weights fit one topology."""
