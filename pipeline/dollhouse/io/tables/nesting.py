"""Reading only some members of a Parquet file's nested columns."""

from collections.abc import Mapping, Sequence

import pyarrow as pa

Members = Mapping[str, Sequence[str]]
"""By the name of a struct, or of a list of structs: the members to keep, in their order."""


def narrowed(fields: Sequence[pa.Field], members: Members) -> tuple[list[pa.Field], list[str]]:
    """The fields with only those members, and the paths by which Parquet knows what is left."""
    kept, paths = [], []
    for field in fields:
        if field.name not in members:
            kept.append(field)
            paths.append(field.name)
            continue
        is_list = pa.types.is_list(field.type)
        struct = field.type.value_type if is_list else field.type
        inner, below = narrowed([struct.field(name) for name in members[field.name]], members)
        kept.append(field.with_type(pa.list_(pa.struct(inner)) if is_list else pa.struct(inner)))
        paths += [f"{field.name}{'.list.element' * is_list}.{path}" for path in below]
    return kept, paths
