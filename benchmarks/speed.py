"""alsoliked beside its peers: `python benchmarks/speed.py [PART...] [--on WORKLOAD...]`."""

import argparse

import numpy as np
import workloads
from contenders import SIMILARITY, time_all_recommendations, time_calls, time_fit
from harness import alone, geometric_mean, heading, row

PEERS = ("similaripy", "implicit", "sparse_dot_topn")
SMALL = ("amazon", "gowalla", "sparse-shop")  # The textbook method would take hours on the rest.
# Each similarity with similaripy's nearest.
NEAREST = {
    "cosine": {"function": "cosine"},
    "tversky": {"function": "tversky"},
    "count": {"function": "dot_product"},
    "lift": {"function": "cosine"},
    "rp3beta": {"function": "rp3beta"},
    "bm25": {"function": "dot_product"},
    "weighted-jaccard": {"function": "jaccard"},
    "pearson": {"function": "cosine"},
}


def check(ours, theirs, who):
    for mine, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(mine, other, rtol=1e-4, err_msg=f"{who} disagrees")


def fit(names, chart):
    heading(
        "fit: seconds (peak MB)", "workload", "alsoliked", *PEERS, "textbook", "speed-up", "memory"
    )
    ratios, seconds = [], {}
    for name in names:
        ours = {
            kind: alone(time_fit, "alsoliked", name, {"similarity": kind})
            for kind in ("jaccard", "count")
        }
        found = {"alsoliked": ours["jaccard"]}
        for peer in (*PEERS, *["textbook"] * (name in SMALL)):
            found[peer] = alone(time_fit, peer, name, {})
            check(ours[SIMILARITY[peer]][2], found[peer][2], peer)
        seconds[name] = {who: found[who][0] for who in ("alsoliked", *PEERS)}
        fastest, leanest = (min(found[peer][part] for peer in PEERS) for part in (0, 1))
        ratio = fastest / found["alsoliked"][0]
        ratios += [ratio] * (name != "amazon")
        cells = [
            f"{found[who][0]:.3g} ({found[who][1]:,.0f})" if who in found else ""
            for who in ("alsoliked", *PEERS, "textbook")
        ]
        row(name, *cells, f"{ratio:.1f}x", f"{found['alsoliked'][1] / leanest:.2f}")
    if ratios:
        print(f"\nGeometric mean, without amazon: {geometric_mean(ratios):.1f}x")
    if chart:
        draw(seconds, chart)


def draw(seconds, path):
    from matplotlib.figure import Figure

    figure = Figure((8, 4.6), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(seconds))
    colours = ("#0b6e69", "#e0912f", "#8f9a9d", "#c7cdcf")
    for offset, (who, colour) in enumerate(zip(("alsoliked", *PEERS), colours, strict=True)):
        relative = [each[who] / each["alsoliked"] for each in seconds.values()]
        bars = axes.barh(places + 0.21 * offset, relative, 0.2, color=colour, label=who)
        axes.bar_label(
            bars, [f"{each[who]:.2g} s" for each in seconds.values()], fontsize=7, padding=2
        )
    axes.set_yticks(places + 0.315, seconds)
    axes.invert_yaxis()
    axes.set_xlabel("time to fit 100 neighbours, as a multiple of alsoliked's")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(frameon=False, loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=110)


def recommend(names, _):
    heading(
        "all_recommendations, top 10: seconds", "workload", "alsoliked", "similaripy", "speed-up"
    )
    ratios = []
    for name in names:
        (ours, mine), (theirs, other) = (
            alone(time_all_recommendations, who, name) for who in ("alsoliked", "similaripy")
        )
        check(mine, other, "similaripy")
        ratios.append(theirs / ours)
        row(name, ours, theirs, f"{ratios[-1]:.1f}x")
    print(f"\nGeometric mean: {geometric_mean(ratios):.1f}x")


def calls(names, _):
    heading(
        "One call: microseconds",
        "workload",
        "recommend",
        "implicit",
        "share",
        "similar_items",
        "implicit",
        "share",
    )
    for name in names:
        ours, theirs = (alone(time_calls, who, name) for who in ("alsoliked", "implicit"))
        row(
            name,
            *(cell for a, b in zip(ours, theirs, strict=True) for cell in (a, b, f"{a / b:.2f}")),
        )


def time_rated(workload, similarity):
    """From a table of events, as a matrix holds no ratings. So this includes reading ids."""
    import pyarrow as pa
    from harness import best_time

    import alsoliked

    pairs = workloads.matrix(workload).tocoo()
    ratings = np.random.default_rng(0).integers(1, 6, pairs.nnz)
    table = pa.table({"user": pairs.row, "item": pairs.col, "rating": ratings})
    alsoliked.fit(table[:1000], similarity=similarity)
    return best_time(lambda: alsoliked.fit(table, similarity=similarity))


def similarities(names, _):
    names = [name for name in names if name in ("gowalla", "grocery", "mid", "film-like")]
    heading("Speed-up over similaripy's nearest similarity", "similarity", *names)
    for similarity, nearest in NEAREST.items():
        ratios = []
        for name in names:
            if similarity in ("weighted-jaccard", "pearson"):
                ours = alone(time_rated, name, similarity)
            else:
                ours = alone(time_fit, "alsoliked", name, {"similarity": similarity})[0]
            ratios.append(f"{alone(time_fit, 'similaripy', name, nearest)[0] / ours:.1f}x")
        row(similarity, *ratios)


def learned(names, _):
    heading(
        "Fitting learned weights", "workload", "seconds", "peak MB", "times similaripy's Jaccard"
    )
    for name in names:
        seconds, peak, _ = alone(time_fit, "alsoliked", name, {"similarity": "learned"})
        row(name, seconds, peak, f"{seconds / alone(time_fit, 'similaripy', name, {})[0]:.1f}")


PARTS = {part.__name__: part for part in (fit, recommend, calls, similarities, learned)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: the first three)"
    )
    parser.add_argument("--on", nargs="+", default=workloads.names(), choices=workloads.names())
    parser.add_argument("--chart", help="draw the fit times in this image")
    given = parser.parse_args()
    for name in given.on:
        alone(workloads.prepare, name)
    for part in given.parts or list(PARTS)[:3]:
        PARTS[part](given.on, given.chart)
