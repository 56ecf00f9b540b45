"""One reader per file format. Each gives Z-up geometry, in the file's own units unless it says otherwise."""
