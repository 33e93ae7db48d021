"""Which rank to report. The paper chose by eye, where the silhouette width falls away."""

from typing import NamedTuple

from sigatlas.extraction.solutions import Solution

# These three were set on simulated cohorts, with and without variation between tumours.
STABLE_MEAN = 0.85
STABLE_EACH = 0.25
_MOST_DISPERSION = 4
_NOISE_WIDTH = 0.5
"""Under this, the silhouette width shows no clear clusters."""
SAME_SIGNATURE = 0.95
"""Two signatures with this cosine are taken for one."""


class Suggestion(NamedTuple):
    rank: int
    reason: str
    caution: str | None


def needed_width(solution: Solution) -> float:
    """Bootstraps redraw only the counting noise. Where tumours vary by more than that, runs agree
    even on signatures that fit nothing but the variation, so closer agreement is asked for."""
    dispersion = min(max(solution.errors["dispersion"], 1), _MOST_DISPERSION)
    return 1 - (1 - STABLE_MEAN) / dispersion


def fault(solution: Solution) -> str | None:
    """What speaks against a rank, if anything does."""
    mean, least = solution.silhouette, solution.least_silhouette
    if mean is not None and mean < (needed := needed_width(solution)):
        return f"the average silhouette width is {mean:.3f}, short of {needed:.3f}"
    if least is not None and least < STABLE_EACH:
        return f"one signature has a silhouette width of {least:.2f}"
    if solution.closest and solution.closest[2] >= SAME_SIGNATURE:
        return f"two signatures are nearly the same (cosine {solution.closest[2]:.2f})"
    return None


def suggest(solutions: list[Solution]) -> Suggestion:
    """The highest rank whose signatures are all stable and distinct. `solutions` rise in rank.

    A rank below the true one can be unstable too, as it may merge signatures in several ways.
    """
    sound = [at for at, each in enumerate(solutions) if not fault(each)]
    widths = [each.silhouette or 0 for each in solutions]
    # Where runs hardly agree at any rank, each further signature is only more noise.
    is_noise = max(widths) < _NOISE_WIDTH
    at = sound[-1] if sound else 0 if is_noise else widths.index(max(widths))
    best, after, caution = solutions[at], solutions[at + 1 :], None
    width = "" if best.silhouette is None else f" (average silhouette width {best.silhouette:.2f})"
    if not sound:
        caution = f"No rank gave stable signatures: at rank {best.rank}, {fault(best)}. "
        if is_noise and any(each.is_fixed for each in best.clusters):
            caution += "The fixed signatures may explain all that there is: fit them instead."
        else:
            caution += "Try other ranks, or more samples."
    if len(solutions) == 1:
        return Suggestion(best.rank, f"Only rank {best.rank} was tried{width}.", caution)
    if not sound:
        which = "lowest, as runs agree at none" if is_noise else "one at which the runs agree best"
        reason = f"Rank {best.rank} is the {which}{width}."
    else:
        reason = f"Rank {best.rank} is the highest with stable and distinct signatures{width}."
        if after:
            reason += f" At rank {after[0].rank}, {fault(after[0])}."
        else:
            caution = (
                f"The highest rank tried, {best.rank}, is stable. There may be more signatures."
            )
    near = solutions[max(at - 1, 0) : at + 2]
    errors = ", ".join(f"{each.errors['error']:.2%} at rank {each.rank}" for each in near)
    return Suggestion(best.rank, f"{reason} The error is {errors}.", caution)
