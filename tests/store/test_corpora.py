"""Corpora as they arrive, through `match` and out again."""

import io
import json
import os
import shutil
import socket
import stat
import tarfile
import time
import zipfile

import dollhouse
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dollhouse.photos import web
from serving import Server
from stored import files_with, room, rows_of


@pytest.fixture
def server(tmp_path, put, monkeypatch):
    monkeypatch.setattr(web, "_PAUSES", (0.01,) * 3)
    for number in range(4):
        put(tmp_path / f"served/{number}.jpg", number)
    with Server(tmp_path / "served") as started:
        yield started


def write_list(folder, *lines, header="url"):
    (folder / "list.csv").write_text("\n".join([header, *lines]))
    return folder / "list.csv"


def test_each_url_is_downloaded_once_and_gives_the_local_files_room(server, put, tmp_path):
    put(server.folder / "copy of 0 é.jpg", 0)
    names = ["0.jpg", "1.jpg", "copy of 0 é.jpg", "2.jpg", "1.jpg"]
    manifest = write_list(tmp_path, *(f"{server.url}/{name},{n}" for n, name in enumerate(names)), header="Image URL,n")
    summary = dollhouse.match(manifest, tmp_path / "run", preset="fast", workers=2)
    assert (summary.ok, summary.pending, server.downloads()) == (5, 0, sorted(set(names)))
    rows = rows_of(tmp_path / "run", "n")
    assert [row["duplicate_of"] for row in rows.values()] == [None, None, rows["0"]["id"], None, rows["1"]["id"]]
    assert rows["1"]["score"] == dollhouse.Matcher(preset="fast").match(server.folder / "1.jpg").score
    assert dollhouse.match(manifest, tmp_path / "run", preset="fast").matched == 0
    assert len(server.downloads()) == 4


def test_a_photo_that_changes_on_its_server_is_matched_anew(match, server, put, tmp_path):
    manifest = write_list(tmp_path, *(f"{server.url}/{number}.jpg" for number in range(3)))
    match(manifest, tmp_path / "run")
    before = rows_of(tmp_path / "run")
    put(server.folder / "0.jpg", 0)
    put(server.folder / "1.jpg", 8)
    (server.folder / "2.jpg").unlink()
    summary, after = match(manifest, tmp_path / "run"), rows_of(tmp_path / "run")
    assert (summary.matched, summary.ok) == (1, 3)
    assert [after[name] == before[name] for name in "012"] == [True, False, True]


def test_no_entry_stops_a_run_and_each_has_its_true_reason(match, server, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        closed = probe.getsockname()[1]
    (tmp_path / "loop.jpg").symlink_to("loop.jpg")
    (server.folder / "page.jpg").write_text("<html>Please log in</html>")
    troubles = {"403": (403, {}), "429": (429, {}), "500": (500, {}), "drop": "drop"}
    troubles |= {"circle": (302, {"Location": "/circle"}), "huge": (200, {"Content-Length": 10**10})}
    server.trouble = lambda request: time.sleep(3) if request.name == "slow" else troubles.get(request.name)
    causes = {
        f"{server.url}/403": "403 Forbidden",
        f"{server.url}/404": "404 Not Found",
        f"{server.url}/429": "429 Too Many Requests",
        f"{server.url}/500": "500 Internal Server Error",
        f"{server.url}/drop": "broke off",
        f"{server.url}/circle": "redirects",
        f"{server.url}/huge": "over the limit",
        f"{server.url}/slow": "timed out",
        f"{server.url}/page.jpg": "not a picture",
        f"https://127.0.0.1:{server.server_port}/0.jpg": "TLS",
        f"http://127.0.0.1:{closed}/0.jpg": "connection refused",
        "http://[broken/0.jpg": "not valid",
        "unknown://0.jpg": "cannot be opened",
        f"{'x' * 300}.jpg": "too long",
        f"{'y/' * 3000}.jpg": "too long",
        "loop.jpg": "symbolic links",
        "served": "not a regular file",
        "C:\\Users\\me\\0.jpg": "Windows drive",
        "": "no path",
    }
    lines = [f"{path},{number}" for number, path in enumerate([*causes, f"{server.url}/0.jpg"])]
    summary = match(write_list(tmp_path, *lines, header="path,n"), tmp_path / "run", photo_timeout=1)
    assert (summary.ok, summary.failed) == (1, len(causes))
    for row, cause in zip(rows_of(tmp_path / "run", "n").values(), causes.values(), strict=False):
        assert cause in row["reason"]
    assert (len(server.times("403")), len(server.times("500"))) == (1, 4)


def test_a_host_gets_few_connections_and_the_pause_that_it_asks_for(match, server, put, tmp_path, monkeypatch):
    monkeypatch.setattr("dollhouse.store.sharding._SHARDS_PER_WORKER", 1)
    for number in range(20):
        put(server.folder / f"{number}.txt", f"no photo {number}".encode())
    server.delay = 0.05
    server.trouble = lambda request: request.name == "0.jpg" and not server.times("0.jpg") and (429, {"Retry-After": 1})
    manifest = write_list(tmp_path, f"{server.url}/0.jpg", *(f"{server.url}/{number}.txt" for number in range(20)))
    assert match(manifest, tmp_path / "run", connections=3).ok == 1
    refused, served = server.times("0.jpg")
    assert served - refused >= 1
    assert 1 < server.busiest <= 3


def test_secrets_stay_in_one_place_and_a_renewed_signature_is_the_same_photo(match, server, tmp_path):
    def signed(signature):
        server.trouble = lambda request: (
            not (signature in request.path and request.headers["Authorization"]) and (403, {})
        )
        address = server.url.replace("//", "//agent:SECRET-word@")
        urls = [f"{address}/{name}?X-Amz-Expires={len(signature)}&X-Amz-Signature={signature}" for name in names]
        return write_list(tmp_path, *(f"{url},see {url}" for url in urls), header="image_url,note"), urls

    names, out = ["0.jpg", "1.jpg", "gone.jpg"], tmp_path / "out"
    manifest, urls = signed("SECRET%2Fa/b.c")
    summary = match(manifest, out / "run")
    assert (summary.ok, "SECRET" in repr(summary)) == (2, False)
    assert dollhouse.export(out / "run", out / "scenes", photos=urls[0]).without_photo == 0
    dollhouse.export(out / "run", out / "coco", format="coco")
    dollhouse.report(out / "run", group_by="note")
    assert files_with(out, "SECRET", "agent") == ["run/secrets/000000.parquet"]
    assert stat.S_IMODE((out / "run/secrets/000000.parquet").stat().st_mode) == 0o600
    assert json.loads((out / "scenes/0/scene.json").read_text())["path"] == f"{server.url}/0.jpg"
    for wrong in (urls[2], urls[0].replace("0.jpg", "9.jpg")):
        with pytest.raises(dollhouse.UsageError) as refusal:
            dollhouse.fit(out / "run", wrong, (1, 1, 1))
        assert "SECRET" not in str(refusal.value)

    before, (manifest, _) = rows_of(out / "run"), signed("SECRET-renewed")
    assert dollhouse.export(out / "run", out / "scenes").without_photo == 2
    match(manifest, out / "run")
    assert rows_of(out / "run") == before
    assert dollhouse.export(out / "run", out / "scenes").without_photo == 0


def test_tables_and_archives_can_themselves_be_on_the_web(match, server, tmp_path):
    write_list(server.folder, "0.jpg", header="file_name")
    with tarfile.open(server.folder / "shard.tar", "w") as tar:
        tar.add(server.folder / "1.jpg", "a.jpg")
    sources = [f"{server.url}/{name}?token=SECRET" for name in ("list.csv", "shard.tar", "2.jpg")]
    assert match(sources, tmp_path / "run").ok == 3
    assert sorted(rows_of(tmp_path / "run")) == ["0", "2", "shard/a"]
    assert {name.partition("/")[0] for name in files_with(tmp_path / "run", "SECRET")} == {"secrets"}


def test_every_container_gives_the_same_room_and_its_own_columns(match, picture, put, tmp_path):
    def add(tar, name, content):
        info = tarfile.TarInfo(name)
        info.size = len(content)
        tar.addfile(info, io.BytesIO(content))

    corpus = put(tmp_path / "corpus/loose.jpg", 0).parent
    with tarfile.open(corpus / "web.tar.gz", "w:gz") as tar:
        add(tar, "1.json", b'{"caption": "a bed", "width": 9, "tags": ["x"], "exif": "GPS", "focal_px": 250}')
        add(tar, "1.jpg", picture(1))
        add(tar, "2.jpg", picture(0))
    with zipfile.ZipFile(corpus / "pack.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("flat/3.jpg", picture(3))
    images = [{"bytes": picture(4), "path": "four.jpg"}, {"bytes": picture(5), "path": None}]
    pq.write_table(pa.table({"image": images, "label": [4, 5]}), corpus / "train.parquet", row_group_size=1)
    assert match(corpus, tmp_path / "run").ok == 6
    rows = rows_of(tmp_path / "run")
    assert sorted(rows) == ["loose", "pack/flat/3", "train/000001", "train/four", "web/1", "web/2"]
    assert room(rows["web/2"]) == room(rows["loose"])
    described = rows["web/1"]
    assert (described["caption"], described["source_width"], described["tags"]) == ("a bed", 9, '["x"]')
    assert (described["camera"]["focal_px"], "exif" in described, rows["train/four"]["label"]) == (250, False, 4)
    assert dollhouse.export(tmp_path / "run", tmp_path / "scenes").without_photo == 0
    assert match(corpus, tmp_path / "run").matched == 0


def test_parquets_rarer_types_are_carried_without_loss(match, put, tmp_path):
    put(tmp_path / "a.jpg", 0)
    instant = pa.array([1_700_000_000_123_456_789], pa.timestamp("ns", "UTC"))
    columns = {
        "taken": instant,
        "naive": instant.cast(pa.timestamp("ns")),
        "day": instant.cast(pa.date32()),
        "exposure": pa.array([1_000_001], pa.duration("ns")),
        "visits": pa.ListArray.from_arrays([0, 1], instant),
        "town": pa.array(["Bath"], pa.string_view()),
        "kind": pa.array(["flat"]).dictionary_encode(),
        "price": pa.array([12.5]).cast(pa.decimal128(9, 2)),
        "nothing": pa.nulls(1),
    }
    paths = {"path": pa.array(["a.jpg"], pa.string_view()), "focal_px": pa.nulls(1)}
    pq.write_table(pa.table(paths | columns), tmp_path / "list.parquet")
    assert match(tmp_path / "list.parquet", tmp_path / "run").ok == 1
    assert match(tmp_path / "list.parquet", tmp_path / "run").matched == 0
    results = pq.read_table(tmp_path / "run/results")
    for name, column in columns.items():
        assert results[name].combine_chunks().equals(column.cast(results[name].type)), name
        if name != "visits":
            assert len(dollhouse.search(tmp_path / "run", group_by=name)) == 1
    assert results["taken"].type == instant.type
    dollhouse.report(tmp_path / "run", group_by="taken")
    assert dollhouse.export(tmp_path / "run", tmp_path / "scenes").scenes == 1


def test_backslashes_and_names_that_are_not_utf8(match, put, tmp_path):
    folder = tmp_path / os.fsdecode(b"H\xe4user")
    put(folder / "photos" / os.fsdecode(b"K\xfcche.jpg"), 0)
    put(folder / "photos/sub/b.jpg", 1)
    with zipfile.ZipFile(folder / "photos/long.zip", "w") as archive:
        archive.write(put(tmp_path / "c.jpg", 2), f"{'c' * 400}.jpg")
    manifest = write_list(folder, ".\\photos\\sub\\b.jpg,7", header="path,listing")
    assert match([folder / "photos", manifest], folder / "run").ok == 3
    rows = rows_of(shutil.copytree(folder / "run", tmp_path / "where-arrow-reads"))
    assert (len(rows), rows["photos/sub/b"]["listing"], rows["K\\xfcche"]["status"]) == (3, "7", "ok")
    exported = dollhouse.export(folder / "run", tmp_path / "scenes")
    assert (exported.scenes, exported.without_photo) == (3, 0)
    assert dollhouse.fit(folder / "run", os.fsdecode(b"K\xfcche.jpg"), (9, 9, 9)).answer
    assert dollhouse.report(folder / "run").is_file()
