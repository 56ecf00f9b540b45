"""Mapping a function over a stream of work, with a bounded number of tasks in flight."""

import errno
import itertools
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from dollhouse.errors import NO_SPACE, DollhouseError, UsageError, is_storage_error, storage_failure

if TYPE_CHECKING:
    from distributed import Client


_LOCAL_WINDOW = 4  # tasks in flight per local worker
_REMOTE_WINDOW = 2048  # enough pending work for an autoscaler to see
_PAUSES = (1, 3, 10)  # seconds before each further try of a task whose storage failed
_LASTING = {*NO_SPACE, errno.EACCES, errno.EROFS, errno.ENAMETOOLONG}


class Pool(ExitStack):
    """A Dask cluster that is started, or joined, when the first task needs it. Use it in a `with` block."""

    def __init__(self, workers: int | None = None, scheduler: str | None = None) -> None:
        super().__init__()
        if workers is not None and (scheduler or workers < 1):
            raise UsageError("Give either --workers, as 1 or more, or --scheduler.")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.scheduler, self._workers = scheduler, workers or cores

    @cached_property
    def client(self) -> Client:
        from dollhouse.dataflow.cluster import local_client, remote_client  # Dask takes half a second to import

        return self.enter_context(remote_client(self.scheduler) if self.scheduler else local_client(self._workers))

    @property
    def size(self) -> int:
        """How many tasks can run at once."""
        return max(sum(self.client.nthreads().values()), 1) if self.scheduler else self._workers

    def supply(self, paths: list[Path]) -> None:
        """Copy files of this machine's cache to every remote worker's, in that order."""
        from dollhouse.dataflow.cluster import CacheFiles

        self.client.register_plugin(CacheFiles(paths))

    def map[Item, Result](
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        *,
        ordered: bool = False,
        few: int = 0,
        if_killed: Callable[[Item], Result] | None = None,
    ) -> Iterator[tuple[Item, Result]]:
        """Each item with its result. Up to `few` items are not worth a local cluster, and are done in this process.

        An item whose task keeps killing its workers is given to `if_killed` instead.
        """
        stream = iter(items)
        head = list(itertools.islice(stream, few + 1))
        if not head or (len(head) <= few and not self.scheduler):
            return ((item, function(item)) for item in head)
        return self._on_cluster(function, itertools.chain(head, stream), ordered, if_killed)

    def _on_cluster[Item, Result](
        self,
        function: Callable[[Item], Result],
        items: Iterator[Item],
        ordered: bool,
        if_killed: Callable[[Item], Result] | None,
    ) -> Iterator[tuple[Item, Result]]:
        from distributed import KilledWorker, as_completed

        window = _REMOTE_WINDOW if self.scheduler and not ordered else _LOCAL_WINDOW * self.size
        queue: Any = deque() if ordered else as_completed(loop=self.client.loop)
        flying: dict[str, Item] = {}
        priorities = itertools.count(0, -1)

        def submit(task: Callable[[Item], Result], item: Item, first: bool = False) -> None:
            # In the order given: the small shards at the end of a run let the workers finish together.
            future = self.client.submit(_Patient(task, item), pure=False, priority=next(priorities))
            flying[future.key] = item
            (queue.add if not ordered else queue.appendleft if first else queue.append)(future)

        try:
            while True:
                for item in itertools.islice(items, window - len(flying)):
                    submit(function, item)
                if not flying:
                    return
                future = queue.popleft() if ordered else next(queue)
                item = flying.pop(future.key)
                try:
                    result = future.result().value
                except KilledWorker as error:
                    if if_killed is None:
                        raise DollhouseError("Workers keep dying. Check their memory, then run it again.") from error
                    submit(if_killed, item, first=True)
                    continue
                yield item, result
        except DollhouseError:
            raise
        except Exception as error:
            if self.client.status == "running" and not type(error).__module__.startswith(("distributed", "concurrent")):
                raise
            raise DollhouseError("The scheduler was lost. Start it again; the same command resumes.") from error


class _Patient:
    """A call that outlasts a short failure of its storage.

    Its argument and its result are inside objects, since Dask would walk through a list item by item.
    """

    def __init__(self, function: Callable[[Any], Any], item: Any) -> None:
        self._function, self._item = function, item

    def __call__(self) -> SimpleNamespace | None:
        for pause in (*_PAUSES, None):
            try:
                return SimpleNamespace(value=self._function(self._item))
            except Exception as error:
                if not is_storage_error(error):
                    raise
                if pause is None or getattr(error, "errno", None) in _LASTING:
                    raise storage_failure(error) from None
                time.sleep(pause)
        return None
