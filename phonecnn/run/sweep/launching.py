"""Running a sweep's jobs through the launcher that Hydra's config names."""

from functools import partial
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from phonecnn.errors import UserError
from phonecnn.progress import console
from phonecnn.run.config.composing import Composer, Overrides, own_hydra
from phonecnn.run.config.overrides import quoted
from phonecnn.run.job.running import run_job
from phonecnn.run.sweep.planning import Plan
from phonecnn.store.run_folder import RunFolder


@own_hydra()
def launch(composer: Composer, plans: list[Plan], output: Path) -> None:
    """Return when all jobs have ended. What became of each is in its folder."""
    config = composer.with_hydra(plans[0].overrides | _no_hydra_files(output))
    HydraConfig.instance().set_config(config)
    side_by_side = "joblib" in config.hydra.launcher._target_
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=HydraContext(composer.loader, Callbacks(config)),
        task_function=partial(_run, [plan.folder for plan in plans], side_by_side),
        config=config,
    )
    own = [[v for k, v in plan.overrides.items() if not k.startswith("hydra")] for plan in plans]
    try:
        returned = launcher.launch(own, initial_job_idx=0)
    except Exception as error:
        console.print(f"The launcher stopped: {type(error).__name__}: {error}")
        return
    for each in returned:
        each.return_value  # noqa: B018 (raises what the job's wrapper raised)


def _run(folders: list[RunFolder], side_by_side: bool, config: DictConfig) -> None:
    folder = folders[HydraConfig.get().job.num]
    console.print(f"\nJob {folder.path.name}")
    try:
        run_job(folder, share_gpus=side_by_side)
    except UserError as error:
        console.print(f"Job {folder.path.name} failed: {error}")


def _no_hydra_files(output: Path) -> Overrides:
    settings = {
        "hydra.sweep.dir": quoted(str(output)),
        "hydra.sweep.subdir": "'.'",
        "hydra.output_subdir": "null",
        "hydra.job.chdir": "false",
        "hydra/job_logging": "none",
        "hydra/hydra_logging": "none",
    }
    return {key: f"{key}={value}" for key, value in settings.items()}
