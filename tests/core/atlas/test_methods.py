"""The atlas's methods, on simulated signatures, beside slow and obvious twins."""

from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigatlas.atlas.associations import associations
from sigatlas.atlas.clustering import Tree
from sigatlas.atlas.combinations import alternatives, best_mixes, network
from sigatlas.atlas.prevalence import prevalence
from sigatlas.atlas.similarity import similarities
from sigatlas.channels import SBS96
from sigatlas.errors import OptionError
from sigatlas.signatures import SetInfo, Signature, SignatureSet


def profiles(seed, count):
    return np.random.default_rng(seed).dirichlet(np.full(96, 0.2), count)


def as_set(**named):
    members = [Signature(name, name.rpartition("_")[0] or None) for name in named]
    return SignatureSet(SetInfo("own", "", ["sbs96"]), SBS96, members, np.array([*named.values()]))


@given(st.integers(0, 99), st.integers(1, 12), st.data())
def test_a_cut_is_that_of_plain_average_linkage(seed, count, data):
    rows, wanted = profiles(seed, count), data.draw(st.integers(1, count))
    distances, groups = 1 - similarities(rows, rows), [[row] for row in range(count)]
    while len(groups) > wanted:
        a, b = min(combinations(groups, 2), key=lambda pair: distances[np.ix_(*pair)].mean())
        groups = [each for each in groups if each not in (a, b)] + [a + b]
    found = Tree(rows).cut(wanted)
    assert sorted(sorted(each.rows) for each in found) == sorted(map(sorted, groups))
    largest = rows[found[0].rows]
    assert found[0].mean == pytest.approx(largest.mean(axis=0))
    if len(largest) > 1:
        assert found[0].standard_error ** 2 == pytest.approx(
            largest.var(axis=0) / (len(largest) - 1)
        )


def test_a_pruned_tree_keeps_its_heights_and_a_cut_is_recovered():
    tree = Tree(profiles(0, 20))
    left, right, height = tree.merges[-1]
    assert tree.pruned([tree.clades[left][0], tree.clades[right][0]]).merges == [(0, 1, height)]
    groups = tree.cut(5)
    assert tree.clades_like(np.array([each.mean for each in groups])) == [g.rows for g in groups]
    with pytest.raises(OptionError, match="from 1 to 20"):
        tree.cut(21)


@given(st.integers(0, 99))
def test_the_best_pair_is_that_of_a_search_over_shares(seed):
    *parts, noise = profiles(seed, 5)
    target, shares = (
        0.5 * parts[0] + 0.3 * parts[2] + 0.2 * noise,
        np.linspace(0, 1, 2_001)[:, None],
    )
    fits = {}
    for a, b in combinations(range(4), 2):
        models = shares * parts[a] + (1 - shares) * parts[b]
        at = (np.log(models + 1e-300) @ target).argmax()
        fits[a, b] = float(similarities(models[at], target)), shares[at, 0]
    pair, (found,) = max(fits, key=fits.get), best_mixes(target, np.array(parts), 2)
    assert tuple(sorted(found.rows)) == pair
    own = found.cosine, found.shares[found.rows.index(pair[0])]
    assert own == pytest.approx(fits[pair], abs=2e-3)


def test_a_pair_is_taken_only_when_it_is_needed_or_clearly_better():
    a, b, c = profiles(1, 3)
    found = network(
        as_set(X_a=a, X_b=b, Y_mix=0.6 * a + 0.4 * b, Y_near=0.97 * a + 0.03 * b, Y_c=c)
    )
    edges = {(s, t): round(w, 3) for s, t, organ, w, _ in found.iter_rows() if organ == "X"}
    assert edges == {("X_a", "Y_mix"): 0.6, ("X_b", "Y_mix"): 0.4, ("X_a", "Y_near"): 1}
    with pytest.raises(OptionError, match="two organs or more"):
        network(as_set(a=a, b=b))


def test_the_smallest_good_conversion_is_chosen():
    a, b, c, d = profiles(2, 4)
    table = alternatives(as_set(one=b, two=0.7 * a + 0.3 * d), as_set(a=a, b=b, c=c, d=d))
    chosen = table.filter("chosen")["signature", "reference", "share"].rows()
    assert [(*names, round(x, 3)) for *names, x in chosen] == [
        ("one", "b", 1),
        ("two", "a", 0.7),
        ("two", "d", 0.3),
    ]


def test_a_test_counts_only_the_organs_that_have_both():
    organs = ["A"] * 40 + ["B"] * 60
    exposures = np.array([[1_000] * 10 + [999] * 90, [0] * 100], float).T
    drivers = [{"G"}] * 9 + [set()] * 29 + [{"G"}] * 2 + [{"G", "H"}] * 60
    (row,) = associations(exposures, ["S", "Absent"], organs, drivers, 1_000).to_dicts()
    chances = [comb(10, k) * comb(30, 11 - k) / comb(40, 11) for k in range(11)]
    p = pytest.approx(sum(x for x in chances if x <= chances[9]))
    assert row == {
        "signature": "S", "gene": "G", "tumours": 40, "with_signature": 10, "with_driver": 11,
        "with_both": 9, "organs": "A:9", "significant": True, "enriched": True,
        "p": p, "p_adjusted": p,
    }  # fmt: skip


def test_unrelated_drivers_are_not_significant():
    rng = np.random.default_rng(0)
    drivers = [{f"G{n}" for n in np.flatnonzero(row)} for row in rng.random((400, 60)) < 0.15]
    table = associations(rng.random((400, 10)), list("abcdefghij"), ["A"] * 400, drivers, 0.7)
    assert (len(table), table["significant"].sum()) == (600, 0)
    assert 0.01 < (table["p"] < 0.05).mean() < 0.06


def test_prevalence():
    exposures = np.array([[0, 0], [10, 0], [30, 0], [50, 0]], float)
    assert prevalence(exposures, ["a", "b"]).rows() == [("a", 4, 3, 30)]
