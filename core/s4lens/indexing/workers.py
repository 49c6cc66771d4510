"""Configuration of the batch scheduler and its tasks for an ingest or reindex."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from s4lens.indexing.tasks import IngestConfig
from s4lens.parallel.batching import BatchScheduler, BatchTask
from s4lens.parallel.dask import restore_local_settings, strip_local_settings
from s4lens.settings import Settings

type ConfigurableTask[Item, Result] = Callable[[IngestConfig, Sequence[Item]], Sequence[Result]]


def create_scheduler(settings: Settings) -> BatchScheduler:
    """Return a scheduler for the worker count or the Dask cluster that `settings` selects."""
    return BatchScheduler(0 if settings.workers == 1 else settings.workers, settings.scheduler)


def bind_config[Item, Result](
    task: ConfigurableTask[Item, Result], config: IngestConfig
) -> BatchTask[Item, Result]:
    """Return `task` with `config` as its first argument.

    On a cluster, each worker supplies its own API keys and model directory.
    """
    if not config.settings.scheduler:
        return partial(task, config)
    remote_config = replace(config, settings=strip_local_settings(config.settings))
    return partial(_run_with_local_settings, task, remote_config)


def _run_with_local_settings[Item, Result](
    task: ConfigurableTask[Item, Result], config: IngestConfig, items: Sequence[Item]
) -> Sequence[Result]:
    return task(replace(config, settings=restore_local_settings(config.settings)), items)
