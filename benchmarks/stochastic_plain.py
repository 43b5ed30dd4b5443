"""The sweeps of DSD2F, DCD and LoRD in plain NumPy and SciPy: the benchmark's peers and the tests' oracles.

Each generator takes a sparse matrix and a balanced factor of one precision, and after each sweep yields
the factor, the objective and the figure that would stop it.
"""

import numpy as np


def _assess(a, u, v, gamma):
    """AV, the KKT multipliers and the objective less |A|^2 / 2."""
    av, q, apart = a @ v, v.T @ v, v - u
    kkt = np.einsum("ic,ic->i", u, av - u @ q + gamma * apart)
    return av, kkt, (np.vdot(u.T @ u, q) + gamma * np.vdot(apart, apart)) / 2 - np.vdot(u, av)


def fast(a, start, gamma=1e-5, eta=10):
    (n, k), constant = start.shape, float(a.data @ a.data) / 2
    eta, identity = eta * k / n, np.eye(k, dtype=start.dtype)

    def solve(product, other):
        s = other.sum(axis=0)
        inverse = np.linalg.inv(other.T @ other + eta * np.outer(s, s) + gamma * identity)
        return np.maximum((product + gamma * other + np.outer(eta - multipliers, s)) @ inverse, 0)

    v, f, av, multipliers = start, start, a @ start, np.zeros(n, start.dtype)
    while True:
        u = solve(av, v)
        v = solve(a @ u, u)
        scales = ((u @ v.sum(axis=0) + v @ u.sum(axis=0)) / 2 + 1e-12)[:, None] ** -0.5
        u *= scales
        v *= scales
        av, multipliers, objective = _assess(a, u, v, gamma)
        gamma = min(max(gamma * float((np.vdot(u, u) + np.vdot(v, v)) / (2 * np.vdot(u, v))), 1e-4), 1e3)
        f, before = (u + v) / 2, f
        yield f, constant + objective, np.linalg.norm(f - before)


def guarded(a, start, gamma=1, eta=2, strict=True, classical=False):
    """Without `strict`, a trial need not beat the fallback: that is the published test."""
    (n, k), constant = start.shape, float(a.data @ a.data) / 2
    eta, identity = eta * k / n, np.eye(k, dtype=start.dtype)

    def step(x, gradient, scaling, curvature, coupling):
        def change(d):
            e = d.sum(axis=0) if coupling is not None else None
            bend = np.vdot(d.T @ d, curvature) + (0 if e is None else e @ coupling @ e)
            return np.vdot(gradient, d) + bend / 2

        trial = np.maximum(-gradient @ np.linalg.inv(scaling), -x)
        fallback = np.maximum(-0.95 / np.linalg.eigvalsh(scaling)[-1] * gradient, -x)
        most = min(-1e-8 * np.vdot(trial, trial), change(fallback) if strict else 0)
        return trial if change(trial) <= most else fallback

    u, v, av, multipliers = start, start, a @ start, np.zeros(n, start.dtype)
    while True:
        s, q = v.sum(axis=0), v.T @ v
        scaling = q + eta * np.outer(s, s) + gamma * identity
        gradient = u @ scaling - av - gamma * v + np.outer(multipliers - eta, s)
        u = u + step(u, gradient, scaling, scaling, None)
        r = u.T @ u
        curvature = r + gamma * identity
        gradient = v @ curvature - a @ u - gamma * u + (multipliers + eta * (u @ s - 1)) @ u
        v = v + step(v, gradient, curvature + eta * n * r, curvature, eta * r)
        av, kkt, objective = _assess(a, u, v, gamma)
        violation = u @ v.sum(axis=0) - 1
        multipliers = multipliers + eta * violation if classical else kkt
        yield (u + v) / 2, constant + objective, np.linalg.norm(violation) / n**0.5


def dcd(a, start):
    rows, ratios, w = np.repeat(np.arange(a.shape[0]), np.diff(a.indptr)), a.copy(), start * start.sum(axis=0)

    def divide():
        s = w.sum(axis=0)
        ratios.data = a.data / np.einsum("ec,ec->e", (w / s).take(rows, axis=0), w.take(a.indices, axis=0))
        return s, a.data @ (np.log(ratios.data) - 1) + s.sum()

    s, _ = divide()
    while True:
        zw, inverse = ratios @ w, 1 / w
        up, down = 2 / s * zw + inverse, np.einsum("ic,ic->c", w, zw) / s**2 + inverse
        damped = w / down
        first, second = damped.sum(axis=1)[:, None], np.einsum("ic,ic->i", damped, up)[:, None]
        w, before = np.maximum(w * (first * up + 1) / (first * down + second), 1e-12), w
        s, objective = divide()
        yield w / np.sqrt(s), objective, np.linalg.norm(w - before)


def lord(a, start, sums, largest, tol=1e-5, most_passes=100):
    """`sums` are the columns' sums, and `largest` is the matrix's norm."""
    n, constant = len(start), float(a.data @ a.data) / 2
    f, correction, af, gram = start, np.zeros_like(start), a @ start, start.T @ start
    while True:
        aim, before = f - (f @ gram - af) / (3 + largest), f
        for _ in range(most_passes):
            x = aim - correction
            off = x.sum(axis=0) - sums
            x -= np.outer((x @ sums - 1) / n, sums) + (off - sums * (sums @ off) / n) / n
            f = np.maximum(x + correction, 0)
            x -= f
            correction += x
            if np.linalg.norm(x) <= tol * np.linalg.norm(f):
                break
        af, gram = a @ f, f.T @ f
        yield f, constant - np.vdot(f, af) + np.vdot(gram, gram) / 2, np.linalg.norm(f - before)
