"""Runs in signaturesnet's own environment, and answers pickled requests on standard input."""

import pickle
import sys
import time

import pandas as pd
import torch
from signaturesnet import TRAINED_MODELS
from signaturesnet.modules.signet_module import SigNet
from signaturesnet.utilities.io import read_model

answers, sys.stdout = sys.stdout.buffer, sys.stderr
torch.set_num_threads(1)
torch.manual_seed(0)
refitter = SigNet()


def refit(counts, labels, names):
    start = time.perf_counter()
    result = refitter(pd.DataFrame(counts, columns=labels))
    seconds = time.perf_counter() - start
    assert result.sig_names == names
    weights, lower, upper, familiarity, _ = result.get_output()
    return seconds, [each.tolist() for each in (weights[:, :-1], lower, upper, familiarity)]


def generate(count):
    made = read_model(f"{TRAINED_MODELS}/generator").generate_weights(count)
    return (made[0] if isinstance(made, tuple) else made).tolist()


while sys.stdin.buffer.peek(1):
    task, *arguments = pickle.load(sys.stdin.buffer)
    pickle.dump({"refit": refit, "generate": generate}[task](*arguments), answers)
    answers.flush()
