"""The analyses of the SigNet paper's second half (Serrano et al. 2023), on users' own data."""
