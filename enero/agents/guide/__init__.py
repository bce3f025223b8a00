"""The networks that guide a plan, in compiled code that needs no TensorFlow."""
