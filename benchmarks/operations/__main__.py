import argparse
import shutil
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.operations import faults, load
from benchmarks.operations.deployment import STACKS, scratch
from benchmarks.operations.services import MissingError

parser = argparse.ArgumentParser(prog="python -m benchmarks.operations")
runs = parser.add_subparsers(dest="run", required=True)
storm = runs.add_parser("faults", help=faults.__doc__)
storm.add_argument("--jobs", type=int, default=200)
storm.add_argument("--seed", type=int, default=1)
storm.add_argument("--rounds", type=int, default=2, help="how often each part is killed")
crowd = runs.add_parser("load", help=load.__doc__)
crowd.add_argument("parts", nargs="*", default=list(load.PARTS), help=", ".join(load.PARTS))
crowd.add_argument("--method", default="auto", help="of the large cohort's fit")
crowd.add_argument("--tenfold", action="store_true", help="also fit ten times that cohort")
for each in (storm, crowd):
    each.add_argument("--stack", choices=STACKS, help="only this one")
    each.add_argument("--logs", type=Path, help="a folder to keep the servers' logs in")
arguments = parser.parse_args()
stacks = [arguments.stack] if arguments.stack else STACKS

signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the services are stopped
start, missed = time.monotonic(), False
with scratch() as folder:
    if arguments.run == "faults":
        tables = faults.run(folder, stacks, arguments.jobs, arguments.seed, arguments.rounds)
    else:
        tables = load.run(folder, stacks, arguments.parts, arguments.method, arguments.tenfold)
    try:
        for title, figures, breaches in tables:
            print(f"\n| {title[0].upper()}{title[1:]} | |\n|---|---|")
            lines = [f"| {name} | {value} |" for name, value in figures.items()]
            lines += [f"MISSED: {text} ({times}×)" for text, times in Counter(breaches).items()]
            print("\n".join(lines), flush=True)
            missed |= bool(breaches)
    except MissingError as error:
        sys.exit(f"error: {error}. See docs/resilience.md")
    finally:
        for log in folder.glob("*/*.log") if arguments.logs else ():
            arguments.logs.mkdir(parents=True, exist_ok=True)
            shutil.copy(log, arguments.logs / f"{log.parent.name}-{log.name}")
print(f"\n{'Some checks failed' if missed else 'All held'}, in {time.monotonic() - start:.0f} s")
sys.exit(missed)
