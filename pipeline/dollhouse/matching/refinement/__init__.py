"""Improving a matched room piece by piece (S 3.5): moving, turning, swapping, adding, dropping, and shifting walls."""
