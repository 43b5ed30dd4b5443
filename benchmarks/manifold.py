"""The manifold methods beside scikit-learn's, and RW-ISOMAP's quality at every neighbour count.

`python -m benchmarks.manifold docs/rw-isomap.png` draws the picture of docs/manifolds.md.
"""

import sys
from functools import partial

import numpy as np

import gpugraph as gg
from benchmarks import suite
from benchmarks.duel import duel, let_scikit_learn_use_threads, on_device, wanted
from gpugraph.backend import choose
from tests.support.manifolds import surface, unexplained

SURFACES = [("roll", 0), ("roll", 0.5), ("s", 0), ("s", 0.2), ("hole", 0), ("hole", 0.5)]
COUNTS = range(6, 41)
SAMPLES = range(10, 15)


def quality(truth, coordinates):
    return {"residual variance": float(unexplained(coordinates, truth))}


def ours(method, options, data):
    points, truth = data
    return lambda seed: method(points, backend="cpu", **options).coordinates, partial(quality, truth)


def scikit_learn(name, options, data):
    from sklearn import manifold

    let_scikit_learn_use_threads()
    (points, truth), options = data, {"n_neighbors": 10, "n_jobs": -1, **options}
    return lambda seed: getattr(manifold, name)(**options).fit_transform(points), partial(quality, truth)


def manifold(report, options):
    isomaps = {"gpugraph": partial(ours, gg.isomap, {}), "scikit-learn": partial(scikit_learn, "Isomap", {})}
    alone = {"gpugraph": partial(ours, gg.rw_isomap, {})}
    races = {
        "isomap_1k": (isomaps, 1000),
        "isomap_5k": (isomaps, 5000),
        "isomap_10k": (isomaps, 10_000),
        "isomap_20k": (isomaps, 20_000),
        "rw_5k": (alone, 5000),
        "rw_100k": (alone, 100_000),
    }
    for method, theirs in {"lle": "standard", "hessian": "hessian", "ltsa": "ltsa"}.items():
        contenders = {
            "gpugraph": partial(ours, gg.locally_linear_embedding, {"method": method, "n_neighbors": 12}),
            "scikit-learn": partial(
                scikit_learn, "LocallyLinearEmbedding", {"method": theirs, "n_neighbors": 12}
            ),
        }
        races[f"{method}_5k"] = contenders, 5000
    for name, (contenders, n) in races.items():
        if wanted(options, name):
            data = surface("roll", n, 0.2 * name.startswith(("isomap", "rw")), seed=7)
            report.add(
                task=name, **duel(contenders, surface("s", 600), data, options.limit, once=n >= 10_000)
            )
    if wanted(options, "patches"):
        for shape, noise in SURFACES:
            points, truth = surface(shape, 8000, noise, seed=7)
            errors = {
                f"exact={e}": unexplained(gg.rw_isomap(points, exact=e).coordinates, truth)
                for e in (True, False)
            }
            report.add(task="patches", shape=shape, noise=noise, **errors)


def curves(samples, d=2):
    """Residual variance by sample and neighbour count, for ISOMAP and for RW-ISOMAP."""
    return np.array(
        [
            [
                [unexplained(method(X, n_neighbors=k, n_components=d).coordinates, truth) for k in COUNTS]
                for X, truth in samples
            ]
            for method in (gg.isomap, gg.rw_isomap)
        ]
    )


def draw(path):
    from matplotlib import pyplot

    titles = {"roll": "Swiss roll", "s": "S-curve", "hole": "Roll with a hole"}
    panels = {
        f"{titles[shape]}, noise {noise}": curves([surface(shape, 1000, noise, seed) for seed in SAMPLES])
        for shape, noise in SURFACES
    }
    faces = np.load(suite.data_folder() / "points/isomap_faces.npz")
    panels["Faces, against pose and light"] = curves([(faces["X"], faces["params"])], 3)
    figure, axes = pyplot.subplots(2, 4, figsize=(12, 5.4), sharey=True, layout="constrained")
    for (title, errors), panel in zip(panels.items(), axes.T.flat, strict=False):
        for name, runs in zip(("ISOMAP", "RW-ISOMAP"), errors, strict=True):
            medians = np.median(runs, axis=0)
            panel.plot(COUNTS, medians, label=name)
            panel.fill_between(COUNTS, runs.min(axis=0), runs.max(axis=0), alpha=0.2)
            print(title, name, medians[[0, 4, 14, 34]].round(4), f"{medians.max():.4f} {runs.max():.4f}")
        panel.set(title=title, yscale="log", ylim=(5e-5, 1.3), xlabel="neighbours")
    figure.supylabel("residual variance against the truth", fontsize="medium")
    axes[1, 3].axis("off")
    axes[1, 3].legend(
        *axes[0, 0].get_legend_handles_labels(), loc="center", title="median and range of 5 samples"
    )
    figure.savefig(path, dpi=80)


def gpu_manifold(report, options):
    """The table of paths has more than 2**31 entries."""
    device = choose("cuda", 0)
    for method, n in ((gg.isomap, 50_000), (gg.rw_isomap, 100_000)):
        points, truth = surface("roll", n, 0.2)
        seconds, found = on_device(device, method, device.asarray(points))
        report.add(task=method.__name__, points=n, seconds=seconds, **quality(truth, found.coordinates.get()))
    points = device.asarray(np.random.default_rng(0).normal(size=(200_000, 64)))
    report.add(task="knn_graph", points=len(points), seconds=on_device(device, gg.knn_graph, points, 15)[0])


if __name__ == "__main__":
    draw(sys.argv[1])
