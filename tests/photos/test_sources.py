import csv
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dollhouse import UsageError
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
    return [entry.name for entry in Sources(sources)]


def test_a_folder_gives_its_pictures_once_and_not_our_own_output(folder):
    (folder / "loop").symlink_to(folder)
    assert names(folder, folder / "a.jpg") == ["B", "a", "sub [1]/a"]


def test_globs_and_names_that_look_like_globs(folder):
    assert names(folder / "**" / "a.*") == ["a", "sub [1]/a"]
    assert [entry.read() for entry in Sources([folder / "sub [1]"])] == [b"sub [1]/a.png"]


def test_tar_members_are_read_in_place(folder):
    with tarfile.open(folder / "00000.tar", "w") as tar:
        tar.add(folder / "a.jpg", "../000000001.jpg")
        tar.add(folder / "notes.txt", "000000001.txt")
    (entry,) = Sources([folder / "00000.tar"])
    assert (entry.name, entry.read()) == ("00000/000000001", b"a.jpg")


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
    found = [(entry.read(), entry.focal_px, entry.carried) for entry in Sources([folder / "list.csv"])]
    assert found == [(b"a.jpg", 520.5, {"listing": "007"}), (b"B.JPG", None, {"listing": "008"})]


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1))
def test_carried_text_stays_as_it_is(tmp_path_factory, text):
    manifest = tmp_path_factory.mktemp("text") / "list.csv"
    with manifest.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([["path", "note"], ["a.jpg", text]])
    assert [entry.carried for entry in Sources([manifest])] == [{"note": text}]


def test_a_parquet_manifest_keeps_its_types_and_its_repeated_rows(folder):
    pq.write_table(pa.table({"path": ["a.jpg", "a.jpg"], "price": [1, 2]}), folder / "list.parquet")
    sources = Sources([folder / "list.parquet"])
    assert sources.carried() == pa.schema({"price": pa.int64()})
    assert len({entry.id for entry in sources}) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file\na.jpg", "no `path` column"),
        (b'path,focal_px\na.jpg,"1,200"', "row 2: focal_px is '1,200'"),
        (b"path,note\na.jpg,one,two", "row 2 cannot be read"),
        (b"path,note\n,one", "row 2 has no path"),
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
