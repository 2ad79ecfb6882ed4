import os
import subprocess
import sys
from functools import partial

import pytest
from distributed import Client
from joblib.externals.loky import get_reusable_executor

import facepad
from facepad.experiments import workers
from facepad.experiments.workers import Failure, open_workers, thread_budget

SPEC = 'recipes = "lbp-svm"\nprotocols = {kind = "k-fold", k = 3}\nseeds = [0, 1]\n'
DYING_WORKER = """
import os, sys
from pathlib import Path
from facepad.experiments import runs

def train(*arguments, train=runs.train, **options):
    if Path(sys.argv[2]).exists():
        os._exit(9)
    return train(*arguments, **options)
runs.train = train

import asyncio
from distributed import Worker

async def work():
    async with Worker(sys.argv[1], nthreads=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as worker:
        await worker.finished()
asyncio.run(work())
"""


def results_in(folder):
    files = [folder / "results.csv", *folder.glob("runs/*/scores*.csv")]
    return {file.relative_to(folder): file.read_bytes() for file in files}


@pytest.fixture(scope="module")
def experiment(manifest, tmp_path_factory):
    """Run the one spec into a new folder, and give the bytes of its table and scores."""
    file = tmp_path_factory.mktemp("spec") / "spec.toml"
    file.write_text(SPEC)

    def run(**options):
        folder = tmp_path_factory.mktemp("out")
        assert not facepad.experiment(file, manifest, folder, **options).failures
        return results_in(folder)

    return run


@pytest.fixture(scope="module")
def local(experiment):
    results = experiment()
    assert len(results) == 1 + 6 * 2
    return results


@pytest.fixture
def two_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    yield
    get_reusable_executor(reuse=True).shutdown()


def test_local_processes_share_the_threads_and_give_the_same_result(experiment, local, two_threads):
    assert experiment(jobs=2) == local
    with open_workers(2, None) as spread:
        assert dict(spread([thread_budget, thread_budget])) == {0: 1, 1: 1}


def test_a_process_that_dies_fails_its_own_task_alone(two_threads):
    with open_workers(2, None) as spread:
        results = dict(spread([partial(os._exit, 9), *(partial(abs, -number) for number in (1, 2, 3))]))
    assert isinstance(results.pop(0), Failure)
    assert results == {1: 1, 2: 2, 3: 3}


def test_a_cluster_gives_the_same_result_also_when_a_worker_dies(experiment, local, free_port, tmp_path):
    address = f"tcp://127.0.0.1:{free_port}"
    environment = os.environ | {"FACEPAD_CACHE": str(tmp_path / "cache"), "OMP_NUM_THREADS": "1"}
    scheduler = ["-m", "distributed.cli.dask_scheduler", "--host", address, "--dashboard-address", "127.0.0.1:0"]
    commands = [[*scheduler, "--no-dashboard"], *(["-c", DYING_WORKER, address, tmp_path / name] for name in "ab")]
    processes = [subprocess.Popen([sys.executable, *command], env=environment, cwd=tmp_path) for command in commands]
    try:
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        assert experiment(cluster=address) == local
        assert len(list(tmp_path.glob("cache/crops/*.zip"))) == 6 * 14
        (tmp_path / "a").touch()
        assert experiment(cluster=address) == local
        assert [process.poll() for process in processes] == [None, 9, None]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.parametrize(
    ("options", "words"), [(["--cluster", ""], "needs the address"), (["--cluster", "", "--jobs", "2"], "either")]
)
def test_a_wrong_choice_of_workers_is_an_error(run, spec, manifest, tmp_path, options, words):
    status, _, errors = run("experiment", spec(SPEC), manifest, "-o", tmp_path, *options)
    assert status == 2
    assert words in errors


def test_a_cluster_that_does_not_answer_is_an_error(run, spec, manifest, tmp_path, free_port, monkeypatch):
    monkeypatch.setattr(workers, "CONNECTION_SECONDS", 0.2)
    status, _, errors = run("experiment", spec(SPEC), manifest, "-o", tmp_path, "--cluster", f"127.0.0.1:{free_port}")
    assert status == 2
    assert "No Dask scheduler answers" in errors
