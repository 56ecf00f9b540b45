import bz2
import csv
import gzip
import io
import lzma
import random
import tarfile
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dollhouse import UnreadablePhotoError, UsageError
from dollhouse.photos.reading import read_photo
from dollhouse.photos.sources import Sources
from hypothesis import given
from hypothesis import strategies as st


@pytest.fixture
def folder(tmp_path):
    for name in ("a.jpg", "B.JPG", "notes.txt", "._a.jpg", "sub [1]/a.png", "old/.dollhouse", "old/overlay.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(name.encode())
    return tmp_path


def names(*sources):
    return [entry.name for entry in Sources(sources).entries()]


def test_a_folder_gives_its_pictures_once_and_not_our_own_output(folder):
    (folder / "loop").symlink_to(folder)
    assert names(folder, folder / "a.jpg") == ["B", "a", "sub [1]/a"]


def test_globs_and_names_that_look_like_globs(folder):
    assert names(folder / "**" / "a.*") == ["a", "sub [1]/a"]
    assert [read_photo(entry) for entry in Sources([folder / "sub [1]"]).entries()] == [b"sub [1]/a.png"]


def test_tar_members_are_read_in_place(folder):
    with tarfile.open(folder / "00000.tar", "w") as tar:
        tar.add(folder / "a.jpg", "../000000001.jpg")
        tar.add(folder / "notes.txt", "000000001.txt")
    (entry,) = Sources([folder / "00000.tar"]).entries()
    assert (entry.name, read_photo(entry)) == ("00000/000000001", b"a.jpg")


@pytest.mark.parametrize(
    "text",
    [
        "path,focal_px,listing\na.jpg,520.5,007\nB.JPG,,008\n",
        "\ufeffPath ;Focal px;listing;\r\na.jpg;520,5;007;\r\n;;;\r\nB.JPG;;008;\r\n",
        'Our photos\n\n"path"\t"focal_px"\t"listing"\n"a.jpg"\t520.5\t"007"\n./B.JPG\tNA\t008',
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(folder, text):
    (folder / "list.csv").write_bytes(text.encode())
    found = [(read_photo(entry), entry.focal_px, entry.carried) for entry in Sources([folder / "list.csv"]).entries()]
    assert found == [(b"a.jpg", 520.5, {"listing": "007"}), (b"B.JPG", None, {"listing": "008"})]


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1))
def test_carried_text_stays_as_it_is(tmp_path_factory, text):
    manifest = tmp_path_factory.mktemp("text") / "list.csv"
    with manifest.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([["path", "note"], ["a.jpg", text]])
    assert [entry.carried for entry in Sources([manifest]).entries()] == [{"note": text}]


def test_a_parquet_manifest_keeps_its_types_and_its_repeated_rows(folder):
    pq.write_table(pa.table({"path": ["a.jpg", "a.jpg"], "price": [1, 2]}), folder / "list.parquet")
    sources = Sources([folder / "list.parquet"])
    assert sources.columns.schema == pa.schema({"price": pa.int64()})
    assert len({entry.id for entry in sources.entries()}) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"where\na.jpg", "no `path` column"),
        (b"url,file\na.jpg,b.jpg", "'url' or 'file'. Say which with --path-column"),
        (b'path,focal_px\na.jpg,"1,200"', "row 2: focal_px is '1,200'"),
        (b"path,note\na.jpg,one,two", "row 2 cannot be read"),
        ("path\né.jpg".encode("cp1252"), "not UTF-8"),
        ("path\na.jpg".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_doubtful_manifest_is_refused_with_its_cause(folder, content, cause):
    (folder / "list.csv").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        names(folder / "list.csv")


def test_missing_and_empty_sources_are_refused(tmp_path):
    for source, cause in (
        (tmp_path / "gone", "does not exist"),
        (tmp_path, "No photos"),
        (tmp_path / "*.jpg", "Nothing"),
    ):
        with pytest.raises(UsageError, match=cause):
            names(source)


def test_the_surest_column_gives_the_photos_unless_another_is_named(folder):
    (folder / "list.csv").write_text("url,imageUrl,Foto\nflat.html,a.jpg,B.JPG")
    for column, name in ((None, "a"), ("foto", "B")):
        (entry,) = Sources([folder / "list.csv"], column).entries()
        assert (entry.name, entry.carried["url"]) == (name, "flat.html")
    with pytest.raises(UsageError, match="no column 'Bild'"):
        Sources([folder / "list.csv"], "Bild")


def test_a_workbook_json_lines_and_a_packed_csv_read_like_a_csv(folder):
    book = openpyxl.Workbook()
    book.active.append(["Notes, not photos"])
    sheet = book.create_sheet()
    for row in (["Photo"], [], ["Path", "Focal px", "listing"], ["a.jpg", 520.5, 7], [], ["B.JPG", None, "008"]):
        sheet.append(row)
    sheet["C4"].number_format = "000"
    book.save(folder / "list.xlsx")
    lines = '\ufeff{"path": "a.jpg", "focal_px": 520.5, "listing": "007"}\r\n\r\n{"listing": "008", "path": "B.JPG"}'
    (folder / "list.jsonl").write_bytes(lines.encode())
    (folder / "list.csv.gz").write_bytes(gzip.compress(b"path,focal_px,listing\na.jpg,520.5,007\nB.JPG,,008"))
    for name in ("list.xlsx", "list.jsonl", "list.csv.gz"):
        found = [(entry.name, entry.focal_px, entry.carried) for entry in Sources([folder / name]).entries()]
        assert found == [("a", 520.5, {"listing": "007"}), ("B", None, {"listing": "008"})]


@pytest.mark.parametrize(
    ("name", "cause"), [("x.xlsx", "not an .xlsx"), ("x.jsonl", "row 1"), ("x.parquet", "not a Parquet")]
)
def test_a_broken_table_is_refused_with_its_cause(folder, name, cause):
    (folder / name).write_text("path\na.jpg")
    with pytest.raises(UsageError, match=cause):
        names(folder / name)


def packed(folder, suffix, members):
    """An archive of the kind that its ending says."""
    if suffix == ".zip":
        with zipfile.ZipFile(folder / "shard.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return folder / "shard.zip"
    with tarfile.open(fileobj=(plain := io.BytesIO()), mode="w") as tar:
        for name, content in members.items():
            (info := tarfile.TarInfo(name)).size = len(content)
            tar.addfile(info, io.BytesIO(content))
    packers = {".tar": bytes, ".tgz": gzip.compress, ".tar.bz2": bz2.compress, ".tar.xz": lzma.compress}
    pack = packers.get(suffix, lambda data: pa.compress(data, "zstd", asbytes=True))
    (folder / f"shard{suffix}").write_bytes(pack(plain.getvalue()))
    return folder / f"shard{suffix}"


@pytest.mark.parametrize("suffix", [".zip", ".tar", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst"])
def test_an_archives_pictures_are_read_in_any_order(tmp_path, suffix):
    pictures = {f"in/{number}.left.jpg": random.Random(number).randbytes(30_000) for number in range(4)}
    others = {"in/2.json": b'{"n": 2}', "in/3.json": b"{", "__MACOSX/._0.jpg": b"", "more.zip": b""}
    archive = packed(tmp_path, suffix, pictures | others)
    *entries, nested = Sources([tmp_path]).entries()
    assert [entry.name for entry in entries] == [f"shard/in/{number}.left" for number in range(4)]
    assert [entry.carried for entry in entries] == [None, None, {"n": 2}, {"sidecar": "{"}]
    assert [read_photo(entries[n]) for n in (1, 3, 0, 0)] == [pictures[f"in/{n}.left.jpg"] for n in (1, 3, 0, 0)]
    with pytest.raises(UnreadablePhotoError, match="inside another"):
        read_photo(nested)
    archive.write_bytes(archive.read_bytes()[:70_000])
    with pytest.raises(UnreadablePhotoError, match="cannot be read to its end"):
        read_photo(Sources([archive]).entries()[-1])


def test_an_archive_that_is_not_read_says_so(tmp_path):
    (tmp_path / "photos.rar").touch()
    assert "not read" in Sources([tmp_path]).entries()[0].problem


def test_img2datasets_lists_of_urls_are_not_taken_beside_its_shards(tmp_path):
    packed(tmp_path, ".tar", {"0.jpg": b"0"})
    pq.write_table(pa.table({"url": ["gone.jpg"]}), tmp_path / "shard.parquet")
    assert names(tmp_path / "*") == names(tmp_path) == ["shard/0"]


def test_pictures_in_parquet_are_read_in_any_order(tmp_path):
    pictures = [bytes([number]) * 9 for number in range(7)]
    columns = {"url": ["gone.jpg"] * 7, "jpg": pictures, "mask": pictures}
    pq.write_table(pa.table(columns), tmp_path / "set.parquet", row_group_size=3)
    entries = Sources([tmp_path]).entries()
    assert entries[0].carried == {"url": "gone.jpg"}
    assert [read_photo(entries[n]) for n in (1, 2, 3, 6, 4, 4, 0)] == [pictures[n] for n in (1, 2, 3, 6, 4, 4, 0)]


def test_parts_of_one_list_keep_their_own_rows_for_a_shared_photo(folder):
    (folder / "1.csv").write_text("path,listing\na.jpg,1\nB.JPG,1")
    (folder / "2.csv").write_text("path,listing\na.jpg,2\nB.JPG,1")
    assert names(folder / "*.csv") == ["a", "B", "a"]
