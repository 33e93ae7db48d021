"""HRDetect: the probability that a tumour's homologous recombination has failed."""
