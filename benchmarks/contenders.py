"""Each library's way to fit and to recommend. Peers are handed the transpose for free."""

import heapq
import warnings
from collections import Counter

import numpy as np
import scipy.sparse
import workloads
from harness import THREADS, best_time, peak_megabytes, per_call

K = 100
# The peers list each item as its own neighbour, so they keep one more.
KEPT = K + 1
# What each one's scores are, for checking them against ours.
SIMILARITY = {
    "similaripy": "jaccard",
    "implicit": "count",
    "sparse_dot_topn": "count",
    "textbook": "jaccard",
}


def fitter(name, matrix, **settings):
    """A function that fits, and one that gives an item's neighbours' scores from its result."""
    if name == "alsoliked":
        import alsoliked

        return (
            lambda: alsoliked.fit(matrix, threads=THREADS, **settings),
            lambda model, item: [each.score for each in model.similar_items(item, K)],
        )
    flipped = matrix.T.tocsr()
    if name == "textbook":
        return lambda: textbook(matrix, flipped), lambda table, item: [s for s, _ in table[item]]
    if name == "similaripy":
        import similaripy

        function = getattr(similaripy, settings.pop("function", "jaccard"))
        options = {"k": KEPT, "verbose": False, "num_threads": THREADS, "format_output": "csr"}
        return lambda: function(flipped, matrix, **options, **settings), others_scores
    if name == "sparse_dot_topn":
        from sparse_dot_topn import sp_matmul_topn

        return lambda: sp_matmul_topn(flipped, matrix, KEPT, n_threads=THREADS), others_scores
    return lambda: implicit_model(matrix).similarity, others_scores


def implicit_model(matrix, kind="ItemItemRecommender", k=KEPT):
    from implicit import nearest_neighbours

    model = getattr(nearest_neighbours, kind)(K=k, num_threads=THREADS)
    with warnings.catch_warnings(action="ignore"):
        model.fit(matrix.astype(np.float64), show_progress=False)
    return model


def others_scores(table, item):
    span = slice(table.indptr[item], table.indptr[item + 1])
    scores = table.data[span][table.indices[span] != item]
    return sorted(scores[scores > 0].tolist(), reverse=True)[:K]


def textbook(matrix, flipped):
    """Python sets, with candidates found through shared users."""
    items_of = [set(row.tolist()) for row in np.split(matrix.indices, matrix.indptr[1:-1])]
    users_of = [set(row.tolist()) for row in np.split(flipped.indices, flipped.indptr[1:-1])]
    table = []
    for item, users in enumerate(users_of):
        shared = Counter()
        for user in users:
            shared.update(items_of[user])
        del shared[item]
        scores = (
            (c / (len(users) + len(users_of[other]) - c), other) for other, c in shared.items()
        )
        table.append(heapq.nlargest(K, scores))
    return table


def sample(size, count=300):
    return np.random.default_rng(1).integers(0, size, count).tolist()


def time_fit(name, workload, settings):
    """Seconds, peak megabytes of the whole process, and some rows' scores."""
    fitter(name, workloads.synthetic(300, 200, 2000, 1, 1), **settings)[0]()
    matrix = workloads.matrix(workload)
    fit, scores_of = fitter(name, matrix, **settings)
    results = []
    seconds = best_time(lambda: results.append(fit()), 1)
    peak, result = peak_megabytes(), results.pop()
    scores = [scores_of(result, item) for item in sample(matrix.shape[1])]
    del result
    return min(seconds, best_time(fit, 4, 10)) if seconds < 15 else seconds, peak, scores


def time_all_recommendations(name, workload):
    """Seconds, and some users' scores. similaripy gets our table, so that ties fall alike."""
    import alsoliked

    matrix = workloads.matrix(workload)
    model, users = alsoliked.fit(matrix, threads=THREADS), sample(matrix.shape[0])
    if name == "alsoliked":
        scores = [[each.score for each in model.recommend(user, fill=False)] for user in users]
        return best_time(model.all_recommendations), scores
    import similaripy

    rows = model.all_similar_items(K)
    pairs = tuple(rows[name].to_numpy().astype(np.int32) for name in ("item", "similar_item"))
    table = scipy.sparse.csr_matrix((rows["score"].to_numpy(), pairs), (matrix.shape[1],) * 2)
    del model, rows, pairs

    def recommend(**options):
        return similaripy.dot_product(
            matrix, table, k=10, filter_cols=matrix, verbose=False, num_threads=THREADS, **options
        )

    found = recommend(target_rows=sorted(set(users))).tocsr()
    return best_time(recommend), [
        sorted(found[user].data[found[user].data > 0], reverse=True) for user in users
    ]


def time_calls(name, workload):
    """Microseconds for one recommendation and for one list of similar items."""
    matrix = workloads.matrix(workload)
    users, items = sample(matrix.shape[0], 3000), sample(matrix.shape[1], 3000)
    if name == "alsoliked":
        import alsoliked

        model = alsoliked.fit(matrix)
        return per_call(lambda user: model.recommend(user, reasons=0), users), per_call(
            model.similar_items, items
        )
    # The call that implicit documents: the caller slices out the user's row and hands it back.
    model, matrix = implicit_model(matrix), matrix.astype(np.float64)
    return per_call(lambda user: model.recommend(user, matrix[user]), users), per_call(
        model.similar_items, items
    )
