"""Which row of the tables describes which model."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dollhouse.catalog.importing.sheets import Facts


class Row(NamedTuple):
    """What a row says, and the folder of its table."""

    folder: str
    facts: Facts


def rows_by_file[Key](
    rows: Sequence[Row], paths: Mapping[Key, Sequence[str]]
) -> tuple[dict[Key, Facts], dict[str, Facts], list[tuple[str, str]]]:
    """Each model's row; the rows that name none; and a problem for each row that could mean several.

    A row names a model by the end of one of its `paths`. Longer names choose first.
    """
    named: dict[str, dict[Key, str]] = {}
    for key, own in paths.items():
        for end in (end for path in own for end in _ends(path)):
            named.setdefault(end.casefold(), {})[key] = own[0]
    chosen, spare, problems = dict[Key, Facts](), dict[str, Facts](), list[tuple[str, str]]()
    for folder, facts in sorted(rows, key=lambda row: (-row.facts.model.count("/"), -len(row.facts.model))):
        if not (fitting := named.get(facts.model.casefold())):
            spare[facts.model] = facts
            continue
        free = {key: path for key, path in fitting.items() if chosen.get(key, facts) == facts}
        free = {key: path for key, path in free.items() if path.startswith(f"{folder}/")} or free
        if len(free) == 1:
            chosen[next(iter(free))] = facts
        elif free:
            shown = sorted(posixpath.relpath(path, posixpath.commonpath(free.values())) for path in free.values())
            doubt = f"Its row fits {len(free)} files, such as {shown[0]} and {shown[1]}, and is used for none."
            problems.append((facts.model, f"{doubt} Give more of the path."))
        else:
            problems.append((facts.model, "Its row is not used, since another describes the same file. Keep one."))
    return chosen, spare, problems


def _ends(path: str) -> Iterator[str]:
    """With and without the file's ending."""
    steps = path.split("/")
    for first in range(len(steps)):
        yield (end := "/".join(steps[first:]))
        yield posixpath.splitext(end)[0]
