"""A room as files that other programs open: glTF, plans, overlays, maps and COCO."""
