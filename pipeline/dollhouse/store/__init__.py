"""A run on disk or in an object store. `docs/formats.md` describes its files."""
