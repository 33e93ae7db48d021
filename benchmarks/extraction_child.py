"""Runs in SigProfilerExtractor's own environment: one NMF run, with that tool's defaults.

It prints the KL divergence and the CPU time at every 500th iteration, as JSON.
"""

import json
import sys
import time

import numpy as np
import torch
from SigProfilerExtractor.nmf_cpu import NMF

EVERY, ITS_OWN_TEST = 500, 10_000


class Watched(NMF):
    @property
    def _loss_converged(self):
        trace.append((float(self._kl_loss), time.process_time() - start))
        return self._iter % ITS_OWN_TEST == 0 and super()._loss_converged


torch.set_num_threads(1)
path, rank, seed = sys.argv[1:]
counts = torch.from_numpy(np.maximum(np.load(path).T, 1e-4)).float().contiguous()
trace, start = [], time.process_time()
Watched(
    counts,
    rank=int(rank),
    min_iterations=10_000,
    max_iterations=1_000_000,
    tolerance=1e-15,
    test_conv=EVERY,
    init_method="random",
    generator=np.random.default_rng(int(seed)),
).fit()
print(json.dumps(trace))
