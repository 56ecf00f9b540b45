"""Making a catalog from users' 3D files: readers give parts, parts become scans and plans, and those a catalog."""
