"""Kernels that come from the cache."""

import subprocess
import sys

CALLEE = """
import numpy as np
from dollhouse.jit import kernel

@kernel
def squares(count):
    return np.arange(count) ** 2
"""
CALLER = """
from callee import squares
from dollhouse.jit import kernel

@kernel
def total(count):
    return squares(count).sum()

print(squares(4).tolist(), sum(squares.stats.cache_hits.values()), total(4))
"""
LOADER = """
from callee import squares
from dollhouse.jit import loading_kernels

with loading_kernels():
    pass
print(len(squares.overloads))
squares(4)
"""


def test_kernels_are_read_ahead_from_the_cache_but_never_compiled_ahead(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE)
    cold, warm = (subprocess.check_output([sys.executable, "-c", LOADER], cwd=tmp_path, text=True) for _ in range(2))
    assert (cold, warm) == ("0\n", "1\n")


def test_a_cached_kernel_runs_and_a_new_one_can_call_it(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE)
    (tmp_path / "caller.py").write_text(CALLER)
    subprocess.run([sys.executable, "-c", "import callee; callee.squares(4)"], cwd=tmp_path, check=True)
    assert subprocess.check_output([sys.executable, "caller.py"], cwd=tmp_path, text=True) == "[0, 1, 4, 9] 1 14\n"
