"""Variants to channels."""
