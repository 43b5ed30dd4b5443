"""The thread pool, the compiler and the kernel cache."""

import mmap
import multiprocessing
import os
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

import numpy as np
import pytest

import gpugraph as gg
from gpugraph.backend import CpuBackend, thread_count
from gpugraph.backend.kernel import Kernel
from gpugraph.backend.language import Int64s, atomic_add, atomic_max
from gpugraph.backend.table import Rows
from gpugraph.community import moving
from gpugraph.community.contraction import Grouping, contract
from gpugraph.community.level import level_of
from tests.support.graphs import METHODS, random_graph


def python(code, **environment):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def visit(i: int, visits: Int64s, totals: Int64s) -> None:
    visits[i] += 1
    atomic_add(totals, 0, i)
    atomic_max(totals, 1, i)


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_each_item_runs_once_and_atomics_lose_nothing(threads):
    kernel = Kernel(visit)
    for count in (0, 1, 2, 13, 112, 113, 3_000_000):
        visits, totals = np.zeros(count + 50, np.int64), np.zeros(2, np.int64)
        kernel(CpuBackend(count, threads), count, visits, totals)
        assert np.array_equal(visits, np.arange(count + 50) < count)
        assert totals.tolist() == [count * (count - 1) // 2, max(count - 1, 0)]


@pytest.mark.parametrize("array", [np.zeros(4, np.int32), np.zeros(8, np.int64)[::2], np.zeros(4, ">i8")])
def test_an_array_that_a_kernel_would_misread_is_refused(array):
    with pytest.raises(TypeError, match="contiguous int64 array as visits"):
        Kernel(visit)(CpuBackend(0), 4, array, np.zeros(2, np.int64))


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32, np.int64])
@pytest.mark.parametrize("size", [0, 5, 9000])
def test_offsets_are_running_sums(dtype, size):
    counts = np.random.default_rng(0).integers(0, 250, 2 * size).astype(dtype)
    for some in (counts[:size], counts[::2]):
        assert CpuBackend(0).offsets(some, size).tolist() == [0, *accumulate(map(int, some))]


def may_raise(i: int, out: Int64s) -> None:
    for j in range(0, 3, out[i]):
        out[j] = 1


def test_a_kernel_that_may_raise_is_refused():
    with pytest.raises(TypeError, match="may raise"):
        Kernel(may_raise)(CpuBackend(0), 1, np.ones(3, np.int64))


@pytest.mark.skipif(sys.platform != "linux", reason="needs memory that is mapped but never touched")
def test_offsets_beyond_32_bits():
    """Two triangles whose rows start at entry 2**32."""
    origin, cpu = 2**32, CpuBackend(0)
    indices = np.frombuffer(
        mmap.mmap(-1, 4 * (origin + 14), flags=mmap.MAP_PRIVATE | 0x4000), np.int32
    )  # NORESERVE
    indices[origin:] = [1, 2, 0, 2, 0, 1, 3, 2, 4, 5, 3, 5, 3, 4]
    indptr = origin + np.array([0, 2, 4, 7, 10, 12, 14])
    level = level_of(
        cpu, Rows(indptr, indices, np.array([2**40]), 0), 6, 1, np.diff(indptr) << 40, 1 / (14 << 40), False
    )
    found = moving.new_communities(cpu, level.objective)
    moving.move_nodes(cpu, level, found, moving.AFRESH, found.labels, 0, 0, moving.MOST_SWEEPS)
    assert gg.metrics.ari(found.labels, [0, 0, 0, 1, 1, 1]) == 1
    coarse = contract(cpu, level, Grouping(np.array([0, 0, 0, 1, 1, 1], np.int32), 2)).rows
    assert (coarse.indices.tolist(), coarse.weights.tolist()) == ([1, 0], [2**40] * 2)


def labels_of(job):
    method, seed = job
    return method(random_graph(5000, 25_000), seed=seed).labels.tolist()


JOBS = [(method, seed) for method in METHODS for seed in range(3)]


def test_calls_from_several_threads():
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(labels_of, JOBS)) == list(map(labels_of, JOBS))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_calls_after_a_fork_in_the_middle_of_work():
    gg.set_threads(3)
    expected = list(map(labels_of, JOBS))
    with ThreadPoolExecutor(1) as executor:
        busy = executor.map(labels_of, JOBS)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(labels_of, JOBS).get(200) == expected
        assert list(busy) == expected


@pytest.mark.parametrize("method", ["louvain", "ecg"])
def test_ctrl_c_stops_a_job_and_the_next_one_works(method):
    code = f"""
        import signal, threading, gpugraph as gg
        g = gg.generators.lfr(20_000).graph
        expected = gg.{method}(g).modularity
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
        threading.Timer(0.1, signal.raise_signal, [{signal.SIGINT}]).start()
        try:
            while True:
                gg.{method}(g, **({{"ensemble_size": 60_000}} if "{method}" == "ecg" else {{}}))
        except KeyboardInterrupt:
            print(gg.{method}(g).modularity == expected)
    """
    assert python(code) == "True"


def test_the_number_of_threads(monkeypatch):
    monkeypatch.setenv("GPUGRAPH_THREADS", "5")
    assert thread_count() == 5
    gg.set_threads(3)
    assert thread_count() == 3
    gg.set_threads(None)
    monkeypatch.setenv("GPUGRAPH_THREADS", "many")
    for misuse in (thread_count, lambda: gg.set_threads(0)):
        with pytest.raises(gg.InputError, match="at least 1"):
            misuse()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity")
def test_the_pool_honours_cpu_affinity():
    code = """
        import os, gpugraph.backend
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        print(gpugraph.backend.thread_count())
    """
    assert python(code) == "1"


def test_the_cache_serves_notices_changes_and_survives_damage(tmp_path):
    (tmp_path / "kernels.py").write_text(
        "from gpugraph.backend.kernel import kernel\nfrom gpugraph.backend.language import Int64s\n"
        "from helpers import value\n@kernel()\ndef fill(i: int, out: Int64s) -> None:\n    out[i] = value()\n"
    )
    code = """
        import sys, numpy, kernels, gpugraph.backend
        kernels.fill(gpugraph.backend.CpuBackend(0), 1, out := numpy.zeros(1, numpy.int64))
        print(out[0], "compiled" if "numba" in sys.modules else "cached")
    """

    def run(value, cache="cache"):
        (tmp_path / "helpers.py").write_text(f"def value():\n    return {value}\n")
        path = os.pathsep.join([str(tmp_path), *sys.path])
        return python(
            code, PYTHONPATH=path, PYTHONDONTWRITEBYTECODE="1", GPUGRAPH_CACHE=str(tmp_path / cache)
        )

    assert [run(1), run(1), run(2)] == ["1 compiled", "1 cached", "2 compiled"]
    for file in (tmp_path / "cache").iterdir():
        file.write_bytes(file.read_bytes()[:-100])
    assert [run(2), run(2)] == ["2 compiled", "2 cached"]
    assert run(2, cache="kernels.py/not-a-folder") == "2 compiled"


def test_import_is_light():
    heavy = "{'numba', 'cupy', 'scipy', 'pandas', 'pyarrow', 'typer'}"
    code = f"""
        import sys, threading
        from gpugraph import ecg
        print({heavy} & set(sys.modules), threading.active_count())
    """
    assert python(code) == "set() 1"


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_a_sort_shared_among_threads(threads):
    gg.set_threads(threads)
    keys = np.random.default_rng(0).integers(-1000, 1000, 600_001)
    expected = np.sort(keys)
    CpuBackend(keys.size).sort(keys)
    assert np.array_equal(keys, expected)
