"""The small JSON files of a run."""

import base64
from functools import lru_cache
from typing import Any, Self

import pyarrow as pa
from pydantic import BaseModel

from dollhouse.store.results import carried_names

FORMAT_VERSION = 2


class Header(BaseModel, frozen=True):
    """What `run.json` holds."""

    format_version: int = FORMAT_VERSION
    identity: dict[str, Any]
    """The settings, and hashes of the catalog and models: everything that the results depend on."""
    catalog: str | None
    """Where the catalog was last; None for the built-in one."""
    carried: str = base64.b64encode(pa.schema([]).serialize()).decode()
    """The Arrow schema of the sources' other columns, in base 64."""
    carried_names: dict[str, str] = {}
    """What each of those is called in the results."""
    results_lag: bool = False
    """Whether some files of results were written before the carried columns last changed."""

    @property
    def carried_schema(self) -> pa.Schema:
        return _schema_in(self.carried)

    def carrying(self, schema: pa.Schema) -> Self:
        """With more or wider columns. Those that it has keep their names."""
        names = carried_names(schema.names, settled=self.carried_names)
        return self.model_copy(
            update={"carried": base64.b64encode(schema.serialize()).decode(), "carried_names": names}
        )


@lru_cache(maxsize=8)
def _schema_in(text: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(text)))


class Done(BaseModel, frozen=True):
    """Written last for a shard. Without it, whatever else the shard has written counts as unfinished."""

    fingerprint: str
    counts: dict[str, int]
    reasons: dict[str, int]
    seconds: dict[str, float]
    """Of processor time, by stage, for the photos that were matched when this record was written."""
    matched: int
    finished_at: float
    kept: int = 0
    """Rows that stay as they were, since matching their photos anew failed."""
