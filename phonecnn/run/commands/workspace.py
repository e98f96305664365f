"""The `workspace` command: W&B dashboards for each kind of experiment."""

from phonecnn.errors import UserError, require, require_choice
from phonecnn.run.commands.parsing import command
from phonecnn.run.config.arguments import Arguments

_EXAMPLES = """\
examples:
  {workspace} entity=my-team
  {workspace} entity=my-team project=vowels kinds=[phones,layers]
"""


def save_workspaces(arguments: Arguments) -> None:
    from phonecnn.progress import console
    from phonecnn.report.workspaces import workspace
    from phonecnn.run.config.composing import single_config
    from phonecnn.run.job.wandb_run import choose_mode

    if not (config := single_config("workspace", arguments)):
        return
    layouts, kinds = config["workspaces"], config["kinds"] or list(config["workspaces"])
    require(isinstance(kinds, list), "kinds is a list, as in kinds=[phones,layers].")
    for kind in kinds:
        require_choice("An entry of kinds", kind, layouts)
    require(
        choose_mode(None) == "online",
        "Workspaces are saved on W&B's server. Run `wandb login`, and unset WANDB_MODE.",
    )
    for kind in kinds:
        made = workspace(str(config["entity"]), str(config["project"]), kind, **layouts[kind])
        try:
            console.print(f"{kind}: {made.save().url}")
        except Exception as error:
            raise UserError(
                f"W&B did not save the workspace: {error} Check entity, and that the project has "
                "at least one run."
            ) from None


def main() -> None:
    description = "Save a W&B workspace for each kind of experiment."
    command(description, lambda program: _EXAMPLES.format(workspace=program), save_workspaces)
