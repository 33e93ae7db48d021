"""Speed and memory, beside MutationalPatterns in the same run. `make bench` prints the tables."""
