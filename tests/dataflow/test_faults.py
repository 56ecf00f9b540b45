"""Real commands, real processes, and things going wrong under them."""

import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import dollhouse
import psutil
import pyarrow.parquet as pq
import pytest
from dollhouse.io.files import SHIPPED
from PIL import Image

DEPLOY = Path(__file__).parents[2] / "deploy"
BIN = Path(sys.executable).parent

LOCAL = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
POISON = """
import os, time
from PIL import JpegImagePlugin

def draft(self, *arguments, plain=JpegImagePlugin.JpegImageFile.draft):
    {b"crash": os.abort, b"hang": lambda: time.sleep(600)}.get(self.info.get("comment"), int)()
    return plain(self, *arguments)

JpegImagePlugin.JpegImageFile.draft = draft
"""


@pytest.fixture(scope="module")
def photos(samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for number in range(24):
        with Image.open(samples[number % len(samples)]) as image:
            image.crop((number, 0, 690 + number, 530)).save(folder / f"{number:02}.jpg")
    return folder


def table(run, **options):
    return pq.read_table(f"{run}/results", **options).sort_by("name")


@pytest.fixture(scope="module")
def undisturbed(photos, tmp_path_factory):
    run = tmp_path_factory.mktemp("undisturbed")
    dollhouse.match(photos, run, workers=2)
    return table(run)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def listens(process, port):
    return any(link.laddr.port == port for link in psutil.Process(process.pid).net_connections())


def wait_for_progress(run, client):
    before = len(list(run.glob("done/*")))
    wait_until(lambda: client.poll() is not None or len(list(run.glob("done/*"))) > before)
    assert client.poll() is None, client.communicate()[1]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def start():
    """Starts a background program, which is killed with its children when the test ends."""
    with ExitStack() as stack:

        def spawn(*line, env=None):
            process = subprocess.Popen(list(map(str, line)), env=os.environ | (env or {}), start_new_session=True)
            stack.enter_context(process)
            stack.callback(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
            return process

        yield spawn


def test_a_killed_worker_ctrl_c_and_a_killed_client_change_nothing(command, photos, undisturbed, tmp_path):
    line = "match", photos, "--out", tmp_path, "--workers", 1
    client = command(*line, wait=False, start_new_session=True)
    wait_for_progress(tmp_path, client)
    family = psutil.Process(client.pid).children(recursive=True)
    listening = [c for p in (psutil.Process(client.pid), *family) for c in p.net_connections() if c.status == "LISTEN"]
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
    with pytest.raises(dollhouse.DollhouseError, match="Another command"):
        dollhouse.match(photos, tmp_path)
    max(family, key=lambda process: process.memory_info().rss).kill()
    wait_for_progress(tmp_path, client)
    os.killpg(client.pid, signal.SIGINT)
    assert "Traceback" not in client.communicate(timeout=60)[1]
    assert client.returncode != 0

    client = command(*line, wait=False)
    wait_for_progress(tmp_path, client)
    family = psutil.Process(client.pid).children(recursive=True)
    client.kill()
    client.communicate()
    wait_until(lambda: not any(p.is_running() and p.status() != "zombie" for p in family))

    assert 0 < dollhouse.status(tmp_path).pending < 24
    assert command(*line).returncode == 0
    assert table(tmp_path) == undisturbed


def test_a_photo_that_crashes_or_hangs_is_one_failed_row(command, photos, undisturbed, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(POISON)
    mixed = shutil.copytree(photos, tmp_path / "photos", ignore=shutil.ignore_patterns("0[89]*", "1[4-9]*", "2*"))
    for number in range(4):
        (mixed / f"x{number}.jpg").touch()  # sixteen files make shards of two
    for name, comment in (("02", "crash"), ("03", "hang")):
        Image.new("RGB", (99, 99)).save(mixed / f"{name}.jpg", comment=comment)
    os.replace(mixed / "03.jpg", mixed / "04b.jpg")  # noqa: PTH105
    arguments = "--out", tmp_path / "run", "--workers", 1, "--photo-timeout", 3
    assert command("match", mixed, *arguments, env={"PYTHONPATH": str(tmp_path)}).returncode == 0
    rows = {row["name"]: row for row in table(tmp_path / "run").to_pylist() if row["name"][0] != "x"}
    assert all("crashed its process, or took over 3 s" in rows.pop(name)["reason"] for name in ("02", "04b"))
    expected = {row["name"]: row["objects"] for row in undisturbed.to_pylist() if row["name"] in rows}
    assert {name: row["objects"] for name, row in rows.items()} == expected
    assert len(expected) == 10


def test_a_full_disk_stops_the_run_and_loses_nothing(command, samples, tmp_path):
    line = "match", samples[0], samples[1], "--out", tmp_path, "--workers", 1
    stopped = command(*line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (15_000, 15_000)))
    assert stopped.returncode == 1
    assert "Free space" in stopped.stderr
    assert dollhouse.status(tmp_path).pending == 2
    assert "2 ok" in command(*line).stdout


@pytest.fixture
def tls(tmp_path):
    subprocess.run([DEPLOY / "certificates.sh", tmp_path / "tls"], check=True, capture_output=True)
    lines = (DEPLOY / "tls.env").read_text().replace("=/tls", f"={tmp_path}/tls").splitlines()
    return dict(line.split("=") for line in lines if not line.startswith("#"))


def test_no_worker_is_dropped_as_it_joins_over_tls(start, tls, capfd):
    scheduler = start(BIN / "dask", "scheduler", "--port", port := free_port(), *LOCAL, env=tls)
    wait_until(lambda: listens(scheduler, port))
    start(BIN / "dask", "worker", f"tls://127.0.0.1:{port}", "--nthreads", 1, "--nworkers", 8, *LOCAL, env=tls)
    log = []
    wait_until(lambda: log.append(capfd.readouterr().err) or "".join(log).count("Registered to") == 8)
    time.sleep(1)
    assert "Remove worker" not in "".join(log) + capfd.readouterr().err


def test_a_tls_cluster_whose_workers_lack_the_weights_and_whose_scheduler_dies(
    command, start, tls, photos, undisturbed, tmp_path
):
    bare = tls | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "none"), "XDG_CACHE_HOME": str(tmp_path / "cache")}

    def cluster():
        address = f"tls://127.0.0.1:{(port := free_port())}"
        scheduler = start(BIN / "dask", "scheduler", "--port", port, *LOCAL, env=tls)
        wait_until(lambda: listens(scheduler, port))
        start(BIN / "dask", "worker", address, "--nthreads", 1, "--nworkers", 2, *LOCAL, env=bare)
        return scheduler, ("match", photos, "--out", tmp_path / "run", "--scheduler", address)

    scheduler, line = cluster()
    client = command(*line, env=tls, wait=False)
    wait_for_progress(tmp_path / "run", client)
    scheduler.kill()
    assert "scheduler was lost" in client.communicate(timeout=120)[1]
    assert client.returncode == 1

    _, line = cluster()
    assert "certificates" in command(*line).stderr
    assert command(*line, env=tls).returncode == 0
    assert table(tmp_path / "run") == undisturbed

    whole = dollhouse.Matcher(exhaustive=True).match(photos / "00.jpg")
    spread = "match", photos / "00.jpg", "--exhaustive", "--out", tmp_path / "spread", *line[-2:]
    assert "renderer on the cluster" in command(*spread, env=tls).stdout
    assert table(tmp_path / "spread")["score"].to_pylist() == [whole.score]


def test_a_worker_of_another_version_is_refused(command, start, samples, tmp_path):
    (tmp_path / "dollhouse-9.9.dist-info").mkdir()
    (tmp_path / "dollhouse-9.9.dist-info/METADATA").write_text("Name: dollhouse\nVersion: 9.9\n")
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    start(BIN / "dask", "scheduler", "--port", port, *LOCAL)
    start(BIN / "dask", "worker", address, *LOCAL, env={"PYTHONPATH": str(tmp_path)})
    refused = command("match", samples[0], "--out", tmp_path / "run", "--scheduler", address)
    assert refused.returncode == 1
    assert "Dollhouse 9.9" in refused.stderr


def test_photos_catalog_and_run_on_s3_that_drops_out(command, start, photos, undisturbed, tmp_path):
    import s3fs

    endpoint = f"http://127.0.0.1:{(port := free_port())}"
    server = start(BIN / "moto_server", "--host", "127.0.0.1", "--port", port)
    wait_until(lambda: listens(server, port))
    store = s3fs.S3FileSystem(key="test", secret="test", endpoint_url=endpoint, use_listings_cache=False)
    store.mkdir("bucket")
    store.put(str(photos), "bucket/photos", recursive=True)
    store.put(str(SHIPPED / "built-in"), "bucket/catalog", recursive=True)

    env = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_ENDPOINT_URL": endpoint}
    env |= {"AWS_EC2_METADATA_DISABLED": "true", "FSSPEC_S3": '{"config_kwargs": {"read_timeout": 1}}'}
    line = "match", "s3://bucket/photos/*.jpg", "--out", "s3://bucket/run", "--catalog", "s3://bucket/catalog"
    client = command(*line, env=env, wait=False)
    wait_until(lambda: store.exists("bucket/run/done"))
    server.send_signal(signal.SIGSTOP)
    time.sleep(6)
    server.send_signal(signal.SIGCONT)
    assert "24 ok" in client.communicate(timeout=200)[0]
    same = ["name", "camera", "objects", "score"]
    assert table("bucket/run", filesystem=store).select(same) == undisturbed.select(same)
    assert "Matched 0" in command(*line, env=env).stdout
    assert "1 scenes" in command("export", "s3://bucket/run", "--photo", "00.jpg", "--out", tmp_path, env=env).stdout
