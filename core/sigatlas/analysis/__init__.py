"""Options and files in, result files out: the one entry for the CLI and the worker.

`kinds` declares each kind of analysis, `steps` is what a step sees and returns, and `local` runs
the steps in one process. The worker runs the same steps from a job table.
"""
