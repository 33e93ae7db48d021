"""The most that one analysis may hold. Each limit lies well above real use."""

FILES = 20_000
SAMPLES = 500_000
SIGNATURES = 500
BOOTSTRAPS = 10_000
GENERATED = 100_000
"""Simulated tumours."""
MUTATIONS = 10**9
"""In one sample of a catalogue."""
NAME_LENGTH = 255

LINE_BYTES = 32 << 20
VCF_HEADER_BYTES = 64 << 20
VCF_LINES = 30_000_000
VCF_SAMPLES = 20_000
VCF_ALTS = 1_000
"""In one record."""
VCF_CALLS = 50_000_000
"""Pairs of a variant and a sample that carries it, in one file."""
BED_LINES = 5_000_000
VCF_BYTES = 32 << 30
"""This and the next two are sizes after decompression."""
MATRIX_BYTES = 256 << 20
GENOME_BYTES = 16 << 30
NETWORK_BYTES = 256 << 20
