"""Catalogues to exposures."""
