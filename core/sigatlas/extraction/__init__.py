"""New signatures from a cohort, by the framework of Degasperi et al. 2020 (Methods, Fig. 1)."""
