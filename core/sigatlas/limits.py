"""The most that one analysis may hold. Each limit lies well above real use."""

FILES = 20_000
SAMPLES = 500_000
SIGNATURES = 500
BOOTSTRAPS = 10_000
GENERATED = 100_000
"""Simulated tumours."""
MUTATIONS = 10**9
"""In one sample of a catalogue."""
ATTRIBUTED = 20_000_000
"""Mutations that are each given their probabilities."""
NAME_LENGTH = 255

EXTRACTION_SAMPLES = 50_000
RANK = 50
EXTRACTION_BOOTSTRAPS = 1_000
RUNS = 10_000
"""Of one bootstrap at one rank."""
EXTRACTION_HOURS = 100
"""Of one core, as estimated before the work starts."""
MATCHED = 60_000
"""Signatures of one rank's kept runs, for clustering with matching."""
CLUSTERED = 15_000
"""The same for the other methods, which hold the distance between every two."""
PRIVATE_SETS = 200
"""In one workspace."""

PLACED = 60_000_000
"""Mutations whose positions are kept."""
REGION_FILES = 5_000
WINDOWS = 500_000_000
"""Samples times windows."""
EXPRESSION_CELLS = 400_000_000
"""Genes times the samples that have activities."""
SCORES = 100
DRIVER_GENES = 1_000

LINE_BYTES = 32 << 20
LINES = 30_000_000
CALLS = 50_000_000
"""Pairs of a variant and a sample that carries it, in one file."""
VCF_HEADER_BYTES = 64 << 20
VCF_SAMPLES = 20_000
VCF_ALTS = 1_000
"""In one record."""
INDEL_BASES = 50_000
"""An allele of this length is no small variant."""
REARRANGEMENTS = 200_000
"""In one sample."""
WORKBOOK_CELLS = 20_000_000
MATRIX_CELLS = 60_000_000
BED_LINES = 5_000_000
EXPANSION = 250
"""Bytes out for each compressed byte. Calls and catalogues compress about 10-fold."""
FREE_EXPANSION_BYTES = 64 << 20
"""What any upload may expand to besides, however small it is."""
FILE_BYTES = 32 << 30
"""Of a file or an archive. This and the next three are sizes after decompression."""
WORKBOOK_BYTES = 1 << 30
MATRIX_BYTES = 256 << 20
GENOME_BYTES = 16 << 30
NETWORK_BYTES = 256 << 20
