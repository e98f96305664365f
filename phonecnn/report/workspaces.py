"""A ready W&B workspace for one kind of experiment."""

from collections.abc import Sequence
from typing import Any

from phonecnn.errors import UserError


def workspace(
    entity: str,
    project: str,
    kind: str,
    tags: Sequence[str],
    curves: Sequence[str],
    scores: Sequence[str],
    figures: Sequence[str],
    tables: Sequence[str],
) -> Any:
    """Lay the panels out. Nothing is sent until the result's `save` is called."""
    try:
        import wandb_workspaces.reports.v2 as panels
        from wandb_workspaces import workspaces
    except ImportError:
        raise UserError("Workspaces need an extra package: pip install wandb-workspaces") from None

    sections: dict[str, list[Any]] = {
        "Scores": [panels.BarPlot(title=key, metrics=[key]) for key in scores],
        "Training": [panels.LinePlot(title=key, x="epoch", y=[key]) for key in curves],
        "Figures": [panels.MediaBrowser(title=x, media_keys=[f"figures/{x}"]) for x in figures],
        "Tables": [panels.WeavePanelSummaryTable(table_name=f"tables/{name}") for name in tables],
    }
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name=f"phonecnn {kind}",
        sections=[workspaces.Section(k, v, is_open=True) for k, v in sections.items() if v],
        runset_settings=workspaces.RunsetSettings(filters=[workspaces.Tags().isin(list(tags))]),
    )
