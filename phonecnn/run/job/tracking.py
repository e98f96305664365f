"""All loggers of a job, from their start to an end that tells the truth."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pytorch_lightning.loggers import Logger

from phonecnn.progress import console
from phonecnn.report.section import Section
from phonecnn.run.job.loggers import log_results, open_logger, split_loggers
from phonecnn.run.job.wandb_run import WandbRun, open_wandb, shared_config


@dataclass
class Tracker:
    """A job's W&B run, if it has one, and its other loggers."""

    folder: Path
    wandb: WandbRun | None = None
    others: list[Logger] = field(default_factory=list)

    @property
    def loggers(self) -> list[Logger]:
        return [*self.others, self.wandb.logger] if self.wandb else self.others

    def replay(self, calls: Iterable[tuple[dict[str, float], int]]) -> None:
        """Log the epochs before a resume. Only a W&B run that resumes online has them already."""
        loggers = self.loggers if self.wandb and self.wandb.fresh else self.others
        for values, step in calls:
            for logger in loggers:
                logger.log_metrics(dict(values), step)
        for logger in self.others:
            logger.save()

    def publish(self, sections: list[Section]) -> None:
        if self.wandb:
            self.wandb.publish(self.folder, sections)
        for logger in self.others:
            with _optional(logger):
                log_results(logger, sections)

    def finish(self, failed: bool) -> None:
        if self.wandb:
            self.wandb.finish(failed)
        for logger in self.others:
            with _optional(logger):
                logger.finalize("failed" if failed else "success")


@contextmanager
def tracking(folder: Path, config: dict[str, Any], job_type: str) -> Iterator[Tracker]:
    """Open the loggers that the config names. A sweep's own results go to W&B alone."""
    wandb, others = split_loggers(config["logger"])
    tracker, failed = Tracker(folder), True
    try:
        for name, block in others.items() if job_type != "sweep" else ():
            tracker.others.append(open_logger(name, block, folder, shared_config(config)))
        if wandb:
            tracker.wandb = open_wandb(folder, config, job_type, wandb)
        yield tracker
        failed = False
    finally:
        tracker.finish(failed)


@contextmanager
def _optional(logger: Logger) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        console.print(f"{type(logger).__name__} failed, and lacks some of the results: {error}")
