"""What the tests' fork server does once, so that each of their many workers need not."""

import dollhouse
from dollhouse.jit import loading_kernels

for command in ("build_catalog", "export", "match", "measure", "merge", "order_catalog", "popup", "report", "score"):
    getattr(dollhouse, command)

with loading_kernels():
    pass
