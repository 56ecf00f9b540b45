"""Reading a run as a user would."""

import pyarrow.parquet as pq


def rows_of(run, key="name"):
    rows = pq.read_table(run / "results").to_pylist()
    assert len({row["id"] for row in rows}) == len({row[key] for row in rows}) == len(rows)
    return {row[key]: row for row in rows}


def room(row):
    return {key: row[key] for key in ("status", "camera", "room", "objects", "score")}


def files_with(folder, *words):
    """The files, also compressed tables, whose name or content holds one of the words."""
    found = []
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        content = repr(pq.read_table(path).to_pydict()).encode() if path.suffix == ".parquet" else path.read_bytes()
        if any(word.encode() in content or word in path.relative_to(folder).as_posix() for word in words):
            found.append(path.relative_to(folder).as_posix())
    return found
