"""The public functions, one file each. `dollhouse` loads them when first asked for."""
