"""JSON Lines: one object per line, whose keys are the columns."""

import json
from collections.abc import Iterator
from typing import IO, Any

from dollhouse.errors import UsageError
from dollhouse.io.tables.columns import Columns
from dollhouse.io.tables.rows import IsKey, Rows


def read_json_lines(file: IO[bytes], location: str, is_key: IsKey) -> Rows:
    """The file is read twice, since a key may first appear on its last line."""
    columns = Columns()
    for _, row in _objects(file, location):
        columns.add_values(row)
    file.seek(0)
    names = columns.schema.names
    cells = ((number, [row.get(name) for name in names]) for number, row in _objects(file, location))
    return Rows(list(columns.schema), cells)


def flat_object(text: str | bytes) -> dict[str, Any]:
    """A JSON object, with its lists and objects as JSON text. Raises `ValueError` for anything else."""
    if not isinstance(content := json.loads(text), dict):
        raise ValueError("it is not an object in braces")
    return {_valid(key): _cell(value) for key, value in content.items()}


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return _valid(value) if isinstance(value, str) else value


def _valid(text: str) -> str:
    """JSON can spell half of a surrogate pair, as when a caption is cut inside an emoji, but Arrow cannot."""
    return text.encode(errors="replace").decode()


def _objects(file: IO[bytes], location: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(file, 1):
        try:
            if line.strip():
                yield number, flat_object(line)
        except ValueError as error:
            advice = "Write one JSON object per line, in UTF-8."
            raise UsageError(f"{location}, row {number} cannot be read: {error}. {advice}") from error
