"""Files as users bring them, to variants, catalogues and signatures."""
