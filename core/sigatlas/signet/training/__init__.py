"""Training SigNet's networks. Only this package imports PyTorch, which is the `train` extra."""
