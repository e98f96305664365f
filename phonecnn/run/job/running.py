"""One job, run from its saved config without Hydra."""

from contextlib import nullcontext, suppress
from typing import Any

from phonecnn.errors import UserError, explain, require
from phonecnn.progress import console
from phonecnn.run.config.arguments import NOTHING, InMemory
from phonecnn.run.job import cluster
from phonecnn.run.job.worker import run_in_worker
from phonecnn.store.atomic import write_text
from phonecnn.store.cache import using_cache
from phonecnn.store.own_files import OwnFiles
from phonecnn.store.run_folder import RunFolder, locked


def run_job(
    folder: RunFolder,
    config: dict[str, Any] | None = None,
    share_gpus: bool = False,
    given: InMemory = NOTHING,
) -> None:
    """Take the job as far as its end, or record why not and raise that as a `UserError`.

    `config` stands in for the saved one on ranks that cannot wait for it to be written.
    `share_gpus` spreads jobs that run side by side over the machine's GPUs.
    """
    config = config or folder.read_config()
    if not cluster.is_leader():
        _execute(folder, config, None, given)
        return
    with locked(folder.path, "job"):
        if folder.finished:
            console.print(f"Already finished. Report: {folder.path / 'report.html'}")
            if folder.outdated:
                console.print(
                    "Some of its methods have since been corrected. To compute its figures again, "
                    f"delete {folder.metrics_file} and repeat this command."
                )
            return
        if folder.metrics_file.exists():
            OwnFiles(folder.path).set_aside(folder.metrics_file)  # It is damaged.
        folder.failure_file.unlink(missing_ok=True)
        try:
            with (
                using_cache(),
                cluster.slot(folder.path.parent) if share_gpus else nullcontext() as slot,
            ):
                _execute(folder, config, slot, given)
        except Exception as error:
            reason = explain(error)
            with suppress(OSError):  # The reason may be a full disk.
                write_text(folder.failure_file, reason + "\n")
            raise UserError(reason) from None


def _execute(folder: RunFolder, config: dict[str, Any], slot: int | None, given: InMemory) -> None:
    if "analyses" in config:
        from phonecnn.run.job.analysing import analyse

        analyse(folder, config, slot, given)
        return
    if cluster.is_distributed(config.get("trainer", {})) and not cluster.ranks_are_started():
        require(not given.objects, "On several devices, name callbacks by their _target_.")
        run_in_worker(folder, config)
        return
    from phonecnn.run.job.training import train_and_test

    train_and_test(folder, config, slot, given)
