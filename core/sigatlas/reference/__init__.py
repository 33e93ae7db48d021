"""Genomes and published signatures."""
