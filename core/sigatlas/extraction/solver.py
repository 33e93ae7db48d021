"""One run of non-negative matrix factorisation, from a random start to a local optimum.

With the signatures held, each sample's exposures are a small convex problem, and with the exposures
held so is each channel's part of the signatures. A half step takes a Newton step in all of these
at once, and solves each quadratic model over x >= 0 by coordinate descent.

Alternating halves creep along the valley in which look-alike signatures trade shape. So each step
is stretched beyond its end (successive over-relaxation), by a factor that grows while the objective
falls and is cut when it rises. No entry may fall by over nine tenths, which keeps the model
positive, and the best point seen is the one returned.

Sixteen of the small problems share each instruction. Numba would not keep their sums in registers
by itself, hence the vector type here. Its cache watches one file, so that type cannot move out.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, get_args

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from sigatlas.extraction.options import Objective
from sigatlas.kernels import Floats, Singles, kernel, subroutine

# Constants are passed as NumPy's types, or Numba would compile a subroutine again for each.
_Flag = bool | np.bool_
_Int = int | np.intp

_LANES = 16
_ROWS = 6
"""Of a product at once: with 16 lanes, that fills AVX2's registers."""

_KL, _FROBENIUS, _NSNMF, _MULTIPLICATIVE = range(4)
"""A half step's rule. The first three are in the order of `Objective`."""
_THETA = 0.5
"""How much non-smooth NMF blends each signature with their mean (Degasperi et al. 2020)."""

# Counts are scaled to a mean of 1. Products of entries at the floor still fit single precision.
_FLOOR = 1e-9
_TINY = 1e-10
_LEAST_SHARE = 0.1
_SWEEPS = 10
# Far from an optimum, multiplicative updates gain as much for a quarter of the work.
_WARM_UP = 10
_SMOOTH_UPDATES = 4
_MOST_ITERATIONS = 3_000
# A run has converged when a window of iterations gains under this share of the objective.
_WINDOW = 12
_STALL = 1e-5
# A run is hopeless if this many more windows like its last would not bring it under the cutoff.
_PATIENCE = 25


class Run(NamedTuple):
    signatures: Floats
    """(rank, channels). Rows sum to 1."""
    exposures: Floats
    """(samples, rank), in mutations."""
    loss: float
    """The generalised KL divergence in nats, or for `frobenius` the sum of squared errors."""
    iterations: int


class Factoriser:
    """Counts (samples, channels), laid out once for many runs. `fixed` signatures come first."""

    def __init__(
        self, counts: Floats, rank: int, objective: Objective = "kl", fixed: Floats | None = None
    ) -> None:
        self._samples, self._channels = counts.shape
        self._rank, self._objective = rank, get_args(Objective).index(objective)
        self._fixed = np.zeros((0, self._channels)) if fixed is None else fixed
        self._scale = float(counts.mean())
        self._unit = self._scale ** (2 if objective == "frobenius" else 1)
        scaled = counts / self._scale
        self._totals = scaled.sum(axis=1)
        self._by_sample, self._by_channel = _blocks(scaled.T), _blocks(scaled)

    def run(self, rng: np.random.Generator, cutoff: float = np.inf) -> Run:
        """A run that cannot hope for a loss under `cutoff` ends early, above it."""
        rank, held = self._rank, len(self._fixed)
        start = rng.random((rank, self._channels)) * (2 / self._channels)
        start[:held] = self._fixed
        w = _padded(start)
        h = _padded(rng.random((rank, self._samples)) * (2 / rank * self._totals))
        loss, iterations = _minimise(
            self._by_sample, self._by_channel, w, h, rank, self._channels, self._samples,
            held, self._objective, cutoff / self._unit,
        )  # fmt: skip
        signatures = w[:rank, : self._channels].astype(np.float64)
        if self._objective == _NSNMF:
            signatures = (1 - _THETA) * signatures + _THETA * signatures.mean(axis=0)
        signatures[:held] = self._fixed
        sums = signatures.sum(axis=1)
        exposures = h[:rank, : self._samples].T * (sums * self._scale)
        return Run(signatures / sums[:, None], exposures, max(loss, 0) * self._unit, iterations)


def _padded(values: Floats) -> Singles:
    """With room for whole blocks of rows and of lanes."""
    rows, columns = values.shape
    out = np.zeros((rows + _ROWS, (columns + _ROWS) // _LANES * _LANES + _LANES), np.float32)
    out[:rows, :columns] = np.maximum(values, _FLOOR)
    return out


def _blocks(values: Floats) -> Singles:
    """All rows of the first 16 columns, then of the next 16, and so on."""
    wide = np.pad(values, ((0, 0), (0, -values.shape[1] % _LANES))).astype(np.float32)
    return np.ascontiguousarray(wide.reshape(len(wide), -1, _LANES).swapaxes(0, 1))


# The vector type. In its arithmetic, a number stands for 16 copies of itself.

_VECTOR, _BITS = (ir.VectorType(each, _LANES) for each in (ir.FloatType(), ir.IntType(32)))
_LanesType = type("_LanesType", (types.Type,), {"__module__": __name__})
_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _copies(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _BITS([0] * _LANES))


def _vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    return _copies(builder, context.cast(builder, value, kind, types.float32))


def _at(emit: Callable[..., Any], *, writes: bool = False) -> Any:
    """An operation at a row and a column of a contiguous matrix. Neither is checked."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kinds = signature.args
        matrix = context.make_array(kinds[0])(context, builder, given[0])
        row, column = (context.cast(builder, given[i], kinds[i], types.intp) for i in (1, 2))
        offset = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)
        one = builder.gep(matrix.data, [offset])
        values = [_vector(context, builder, given[3], kinds[3])] if writes else []
        result = emit(builder, one, builder.bitcast(one, _VECTOR.as_pointer()), *values)
        return None if writes else result

    if writes:
        return intrinsic(lambda _, m, r, c, value: (types.none(m, r, c, value), build))
    return intrinsic(lambda _, m, r, c: (_lanes(m, r, c), build))


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        pairs = zip(given, signature.args, strict=True)
        return emit(builder, *(_vector(context, builder, *pair) for pair in pairs))

    return intrinsic(lambda _, x, y: (_lanes(x, y), build))


def _define(symbol: Any, instruction: str) -> None:
    apply = _lanewise(lambda b, x, y: getattr(b, instruction)(x, y, flags=("contract",)))
    overload(symbol)(lambda x, y: (lambda x, y: apply(x, y)) if _lanes in (x, y) else None)


def _doublings(builder: Any, x: Any, y: Any) -> Any:
    """floor(log2(x / y)), from their bits."""
    difference = builder.sub(builder.bitcast(x, _BITS), builder.bitcast(y, _BITS))
    return builder.ashr(difference, _BITS([23] * _LANES))


def _halved(builder: Any, x: Any, y: Any) -> Any:
    """x, halved or doubled into [y, 2y)."""
    exponent = builder.shl(_doublings(builder, x, y), _BITS([23] * _LANES))
    return builder.bitcast(builder.sub(builder.bitcast(x, _BITS), exponent), _VECTOR)


for _name in ("add", "sub", "mul", "truediv"):
    _define(getattr(operator, _name), f"f{_name.removeprefix('true')}")
_load = _at(lambda b, one, many: b.load(many, align=4))
_spread = _at(lambda b, one, many: _copies(b, b.load(one)))
_store = _at(lambda b, one, many, value: b.store(value, many, align=4), writes=True)
_larger = _lanewise(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
_octaves = _lanewise(lambda b, x, y: b.sitofp(_doublings(b, x, y), _VECTOR))
_mantissa = _lanewise(_halved)


class _Work(NamedTuple):
    """Scratch arrays. The last six have a column for each lane."""

    pairs: Singles  # products of each two rows of the factor that is held
    slopes: Singles
    weights: Singles
    packed: Singles  # the lower triangle of `hessian`
    hessian: Singles
    gradient: Singles
    target: Singles


@subroutine
def _log(x: Any) -> Any:
    """By the series of atanh, which is accurate near 1, where a fit's ratios lie."""
    root = 0.5**0.5
    mantissa = _mantissa(x, root)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    q = z * z
    series = 2.0 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7 + q * (2 / 9))))
    return _octaves(x, root) * 0.6931471805599453 + z * series


@subroutine
def _product(
    a: Singles, flip: _Flag, rows: int, inner: int, b: Singles, column: _Int, out: Singles
) -> None:
    """out = a @ b for the 16 columns of b from `column`, or with `flip`, a.T @ b."""
    down, along = (1, a.shape[1]) if flip else (a.shape[1], 1)
    for row in range(0, rows, _ROWS):
        s0 = s1 = s2 = s3 = s4 = s5 = _larger(0.0, 0.0)
        for i in range(inner):
            values, at = _load(b, i, column), row * down + i * along
            s0 = s0 + _spread(a, 0, at) * values
            s1 = s1 + _spread(a, 0, at + down) * values
            s2 = s2 + _spread(a, 0, at + 2 * down) * values
            s3 = s3 + _spread(a, 0, at + 3 * down) * values
            s4 = s4 + _spread(a, 0, at + 4 * down) * values
            s5 = s5 + _spread(a, 0, at + 5 * down) * values
        _store(out, row, 0, s0)
        _store(out, row + 1, 0, s1)
        _store(out, row + 2, 0, s2)
        _store(out, row + 3, 0, s3)
        _store(out, row + 4, 0, s4)
        _store(out, row + 5, 0, s5)


@subroutine
def _compare(y: Singles, work: _Work, rule: _Int, with_loss: _Flag) -> float:
    """Turn the model, in `slopes`, into the loss's slopes and curvatures. Returns the loss."""
    slopes, weights, loss = work.slopes, work.weights, _larger(0.0, 0.0)
    for i in range(len(y)):
        counts, model = _load(y, i, 0), _load(slopes, i, 0) + _TINY
        if rule == _FROBENIUS:
            loss = loss + (model - counts) * (model - counts)
            _store(slopes, i, 0, model - counts)
            _store(weights, i, 0, 1.0)
            continue
        inverse = 1.0 / model
        ratio = counts * inverse
        if with_loss:
            loss = loss + (counts * _log(ratio + 1e-20) + (model - counts))
        _store(slopes, i, 0, ratio if rule == _MULTIPLICATIVE else 1.0 - ratio)
        # Midway between the curvature and its expectation. The first vanishes where a count is 0,
        # and the second overshoots where a count is over twice the model.
        _store(weights, i, 0, (0.5 + 0.5 * ratio) * inverse)
    _store(work.target, 0, 0, loss)
    total = 0.0
    for lane in range(_LANES):
        total += work.target[0, lane]
    return total


@subroutine
def _descend(x: Singles, column: int, k: int, first: _Int, work: _Work) -> None:
    """Minimise 16 quadratic models by coordinates, from `x` to `target`."""
    hessian, gradient, target, pair = work.hessian, work.gradient, work.target, 0
    for a in range(k):
        for b in range(a + 1):
            _store(hessian, a * k + b, 0, _load(work.packed, pair, 0))
            _store(hessian, b * k + a, 0, _load(work.packed, pair, 0))
            pair += 1
        _store(hessian, k * k + a, 0, 1.0 / _load(hessian, a * k + a, 0))
        _store(target, a, 0, _load(x, a, column))
    for _ in range(_SWEEPS):
        for a in range(first, k):
            old, least = _load(target, a, 0), _load(x, a, column) * _LEAST_SHARE
            new = _larger(old - _load(gradient, a, 0) * _load(hessian, k * k + a, 0), least)
            _store(target, a, 0, new)
            for b in range(first, k):
                change = (new - old) * _load(hessian, a * k + b, 0)
                _store(gradient, b, 0, _load(gradient, b, 0) + change)


@subroutine
def _half_step(
    y: Singles, held: Singles, x: Singles, k: int, first: _Int, rule: _Int, stretch: float,
    with_loss: _Flag, work: _Work,
) -> float:  # fmt: skip
    """Improve rows `first` to `k` of x, where y is about held.T @ x. Returns the loss before."""
    inner, pairs, loss = y.shape[1], 0, 0.0
    flip, as_is, start = np.bool_(True), np.bool_(False), np.intp(0)
    for a in range(k):
        if rule == _MULTIPLICATIVE:
            work.pairs[a, 0] = 1.0 / _total(held, a, inner)
            continue
        for b in range(a + 1):
            for i in range(0, inner, _LANES):
                _store(work.pairs, pairs, i, _load(held, a, i) * _load(held, b, i))
            pairs += 1
    for block in range(len(y)):
        column = block * _LANES
        _product(held, flip, inner, k, x, column, work.slopes)
        loss += _compare(y[block], work, rule, with_loss)
        _product(held, as_is, k, inner, work.slopes, start, work.gradient)
        if rule != _MULTIPLICATIVE:
            if rule != _FROBENIUS or block == 0:
                _product(work.pairs, as_is, pairs, inner, work.weights, start, work.packed)
            _descend(x, column, k, first, work)
        for a in range(first, k):
            old, new = _load(x, a, column), _load(work.target, a, 0)
            if rule == _MULTIPLICATIVE:
                new = old * _load(work.gradient, a, 0) * _spread(work.pairs, a, 0)
            least = _larger(new * _LEAST_SHARE, _FLOOR)
            _store(x, a, column, _larger(new + stretch * (new - old), least))
    return loss


@subroutine
def _blend(x: Singles, k: int, theta: float, out: Singles) -> None:
    """Each row, mixed with the mean of the rows. A `theta` of 0 copies."""
    for column in range(0, x.shape[1], _LANES):
        total = _larger(0.0, 0.0)
        for a in range(k):
            total = total + _load(x, a, column)
        for a in range(k):
            _store(out, a, column, (1.0 - theta) * _load(x, a, column) + theta / k * total)


@subroutine
def _total(x: Singles, row: int, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += x[row, i]
    return total


@subroutine
def _scale(x: Singles, row: int, factor: float) -> None:
    for column in range(0, x.shape[1], _LANES):
        _store(x, row, column, _larger(_load(x, row, column) * factor, _FLOOR))


@kernel
def _minimise(
    by_sample: Singles, by_channel: Singles, best_w: Singles, best_h: Singles,
    k: int, channels: int, samples: int, fixed: int, objective: int, cutoff: float,
) -> tuple[float, int]:  # fmt: skip
    """From the start in `best_w` and `best_h` to the best point, and its loss and iterations."""
    w, h, last_w, smooth_w, smooth_h = (
        best_w.copy(), best_h.copy(), best_w.copy(), best_w.copy(), best_h.copy()
    )  # fmt: skip
    width, squares, single = max(w.shape[1], h.shape[1]), k * k + k + _ROWS, np.float32
    work = _Work(
        np.zeros((k * (k + 1) // 2 + _ROWS, width), single),
        np.zeros((width, _LANES), single), np.zeros((width, _LANES), single),
        np.zeros((squares, _LANES), single), np.zeros((squares, _LANES), single),
        np.zeros((k + _ROWS, _LANES), single), np.zeros((k, _LANES), single),
    )  # fmt: skip
    yes, no, none, plain = np.bool_(True), np.bool_(False), np.intp(0), np.intp(_MULTIPLICATIVE)
    theta = _THETA if objective == _NSNMF else 0.0
    history = np.zeros(_MOST_ITERATIONS)
    stretch, ceiling, best, last = 0.7, 1.0, np.inf, np.inf
    for step in range(_MOST_ITERATIONS):
        is_warm = step >= _WARM_UP
        rule = objective if is_warm else plain
        _blend(w, k, theta, smooth_w)
        _half_step(by_sample, smooth_w, h, k, none, rule, stretch * (step > 0), no, work)
        _blend(h, k, theta, smooth_h)
        if rule == _NSNMF:
            # Smoothing ties down each signature's scale, which only these updates can respect.
            rule = plain
            for _ in range(_SMOOTH_UPDATES):
                _half_step(by_channel, smooth_h, w, k, none, rule, stretch, no, work)
                for a in range(k):
                    _scale(w, a, 1.0 / _total(w, a, channels))
        _blend(w, k, 0.0, last_w)
        loss = _half_step(by_channel, smooth_h, w, k, fixed, rule, stretch * (step > 0), yes, work)
        if is_warm:
            if loss < best:
                best = loss
                _blend(last_w, k, 0.0, best_w)
                _blend(h, k, 0.0, best_h)
            if loss <= last:
                stretch, ceiling = min(1.1 * stretch, ceiling), min(1.03 * ceiling, 1.0)
            else:
                stretch, ceiling = stretch / 1.5, max(stretch, 0.5)
            history[step], last = best, loss
        for a in range(fixed, k):
            total = _total(w, a, channels)
            _scale(w, a, 1.0 / total)
            _scale(h, a, 1.0 if theta else total)
        if step >= _WARM_UP + _WINDOW:
            gain = history[step - _WINDOW] - best
            if gain <= _STALL * abs(best) or best - _PATIENCE * gain > cutoff:
                break
    return best, step + 1
