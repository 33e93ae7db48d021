"""The steps of the studies. Each module is one kind of analysis."""
