"""The most that one study may hold. Each limit lies well above real use."""

PLACED = 60_000_000
"""Mutations whose positions are kept."""
REGION_FILES = 5_000
WINDOWS = 500_000_000
"""Samples times windows."""
EXPRESSION_CELLS = 400_000_000
"""Genes times the samples that have activities."""
SCORES = 100
DRIVER_GENES = 1_000
