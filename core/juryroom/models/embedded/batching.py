"""DSPy hands an engine one request at a time; a model in this process is far faster on several at once."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_GATHER_SECONDS = 0.02

# Every batch runs on this one thread: PyTorch keeps caches and a memory arena for each thread that calls it.
_MODEL_THREAD = ThreadPoolExecutor(1, thread_name_prefix="model")


class Batcher(Generic[Job, Result]):
    """Callers block in `submit` while the jobs that have gathered run together."""

    def __init__(self, run: Callable[[Sequence[Job]], Sequence[Result]]) -> None:
        self._run = run
        self._waiting: SimpleQueue[tuple[Job, Future[Result]]] = SimpleQueue()

    def submit(self, job: Job) -> Result:
        future: Future[Result] = Future()
        self._waiting.put((job, future))
        _MODEL_THREAD.submit(self._drain)
        return future.result()

    def _drain(self) -> None:
        gathered = 0
        while gathered != self._waiting.qsize():
            gathered = self._waiting.qsize()
            time.sleep(_GATHER_SECONDS)
        batch = [self._waiting.get() for _ in range(gathered)]
        try:
            results = self._run([job for job, _ in batch]) if batch else []
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), result in zip(batch, results, strict=True):
                future.set_result(result)
