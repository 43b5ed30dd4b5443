"""The relational classifier beside graphlearning, and belief propagation beside NumPy."""

from statistics import geometric_mean

import numpy as np

import gpugraph as gg
from benchmarks import suite
from benchmarks.measure import compare, timed
from gpugraph.backend import choose
from gpugraph.classify.messages import Evidence, Messages

#: The relative residual that both solvers must reach, in the Frobenius norm over the classes.
RESIDUAL = 1e-6
DAMPING = 0.3


def _planted(n, q):
    planted = gg.generators.lfr(n, mu=0.3, average_degree=10, max_community=max(100, n // 200), seed=1)
    return planted.graph, planted.labels % q


def _real(name):
    path = suite.data_folder() / f"graphs/{name}.npz"
    return suite.real_graph(path), np.load(path)["labels"]


def _blobs(n, q):
    points = suite.blobs(n)
    return gg.knn_graph(points, 10), ((points[:, None] - points[:q]) ** 2).sum(axis=2).argmin(axis=1)


def _cases(only):
    """Names, graphs and labels: 1% of the nodes have one."""
    makers = {
        "lfr_10k": lambda: _planted(10_000, 40),
        "lfr_100k": lambda: _planted(100_000, 10),
        "lfr_1m": lambda: _planted(1_000_000, 2),
        "knn_40k": lambda: _blobs(40_000, 20),
        "grid_300": lambda: (suite.grid(300), np.arange(90_000) * 4 // 90_000),
    }
    if suite.data_folder():
        makers |= {name: lambda name=name: _real(name) for name in ("pubmed", "facebook_pages")}
    for name in [name for name in makers if not only or name in only]:
        g, truth = makers[name]()
        labels = np.where(np.random.default_rng(0).random(truth.size) < 0.01, truth, -1)
        labels[labels >= 0] = np.unique(labels[labels >= 0], return_inverse=True)[1]
        yield name, g, labels


def _residual(matrix, labels, values):
    given = matrix @ (labels[:, None] == np.arange(values.shape[1])).astype(float)
    left = matrix @ values - matrix.sum(axis=1)[:, None] * values
    return np.linalg.norm(left[labels < 0]) / np.linalg.norm(given[labels < 0])


def our_relational(case):
    g, labels = case

    def run(seed):
        return gg.relational_classification(g, labels, balance=False, tol=RESIDUAL / 2)

    return run, lambda result: _residual(g.to_scipy(), labels, result.probabilities)


def our_default(case):
    return lambda seed: gg.relational_classification(*case), lambda result: None


def laplace_learning(case):
    """Its tolerance is absolute, and for the scaled system. This one is the loosest that does as well."""
    import graphlearning
    from scipy import sparse

    (g, labels), matrix = case, case[0].to_scipy()
    known, weights = np.flatnonzero(labels >= 0), sparse.csr_matrix(matrix)
    given = (matrix @ (labels[:, None] == np.arange(labels.max() + 1)).astype(float))[labels < 0]
    tol = RESIDUAL * np.linalg.norm(given) / np.sqrt(g.n_entries / g.n_nodes)

    def run(seed):
        return graphlearning.ssl.laplace(weights, tol=tol).fit(known, labels[known])

    return run, lambda values: _residual(matrix, labels, values)


def _compatibility(q):
    return np.eye(q) + 1


def _messages(backend, g, labels, q):
    xp = backend.xp
    evidence = Evidence(
        backend.asarray(labels.astype(np.int32)), xp.zeros(q), 0, xp.zeros(g.n_nodes), xp.zeros(q)
    )
    return Messages(backend, g.links(backend), np.log(_compatibility(q) / 2), evidence)


def our_passes(case):
    g, labels = case
    messages = _messages(choose("cpu", 8 * g.n_entries), g, labels, labels.max() + 1)
    messages.step(0)
    return lambda seed: messages.step(DAMPING), lambda change: None


def numpy_passes(case):
    """In logarithms, with a class to a row, so that all sums over classes run along whole arrays."""
    g, labels = case
    matrix, q = g.to_scipy(), labels.max() + 1
    senders, starts, compatibility = matrix.indices.astype(np.intp), matrix.indptr[:-1], _compatibility(q)
    mirrors = np.argsort(senders, kind="stable")
    log_priors = np.where((labels < 0) | (labels == np.arange(q)[:, None]), 0.0, -700.0)
    logs, messages = np.full((q, matrix.nnz), -np.log(q)), np.full((q, matrix.nnz), 1 / q)

    def run(seed):
        cavities = (log_priors + np.add.reduceat(logs, starts, axis=1)).take(senders, axis=1)
        cavities -= logs.take(mirrors, axis=1)
        cavities -= cavities.max(axis=0)
        steps = compatibility @ np.exp(cavities, out=cavities)
        steps /= steps.sum(axis=0)
        steps -= messages
        change = max(steps.max(), -steps.min())
        steps *= 1 - DAMPING
        np.log(np.add(messages, steps, out=messages), out=logs)
        return change

    return run, lambda change: None


def classify(report, options):
    warm_up, speed_ups = _planted(2000, 4), {"relational": [], "belief pass": []}
    warm_up = warm_up[0], np.where(np.arange(2000) % 20, -1, warm_up[1])
    races = {
        "relational": {
            "gpugraph": our_relational,
            "graphlearning": laplace_learning,
            "defaults": our_default,
        },
        "belief pass": {"gpugraph": our_passes, "numpy": numpy_passes},
    }
    for name, g, labels in _cases(options.graphs):
        for job, contenders in races.items():
            timings = compare(contenders, warm_up, (g, labels), 3, options.limit)
            row = {f"{who} ms": timing.seconds * 1e3 for who, timing in timings.items()}
            row |= {
                f"{who} residual": t.results[0] for who, t in timings.items() if t.results and t.results[0]
            }
            ours, theirs, *_ = timings.values()
            speed_ups[job].append(theirs.seconds / ours.seconds)
            row["speed-up"] = speed_ups[job][-1]
            report.add(graph=name, edges=g.n_edges, classes=int(labels.max()) + 1, job=job, **row)
    for job, ratios in speed_ups.items():
        report.add(summary=job, **{"speed-up": geometric_mean(ratios), "least": min(ratios)})


def gpu_classify(report, options):
    """A pass of belief propagation with 4 classes, on a random graph."""
    backend = choose("cuda", 0)
    n = int(options.edges) // 10
    ends = backend.asarray(np.random.default_rng(0).integers(n, size=(2, int(options.edges)), dtype=np.int32))
    ends[1] = (ends[0] + 1 + ends[1] % (n - 1)) % n  # no loops
    g = gg.Graph.from_edges(ends[0], ends[1], n_nodes=n)
    del ends
    labels = np.where(np.arange(n) % 101, -1, np.arange(n) % 4)
    messages = _messages(backend, g, labels, 4)
    seconds = [timed(messages.step, DAMPING)[0] for _ in range(6)]  # a step waits for its largest change
    report.add(job="a pass of belief propagation", edges=g.n_edges, ms=float(np.median(seconds[1:])) * 1e3)
    del messages
    for _ in range(2):
        seconds, _ = timed(gg.relational_classification, g, backend.asarray(labels))
    report.add(job="relational classification", edges=g.n_edges, ms=seconds * 1e3)
