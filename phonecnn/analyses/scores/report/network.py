"""A network's layers and its input."""

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.features.front_end import FrontEnd
from phonecnn.layers.layer import Layer
from phonecnn.report.section import Section, Table


def network_section(layers: list[Layer], parameters: int, front_end: FrontEnd) -> Section:
    settings, (rows, frames) = front_end.settings, front_end.shape
    window_ms, hop_ms = (1000 * each / SAMPLE_RATE for each in (settings.window, front_end.hop))
    table = [
        {
            "layer": layer.name,
            "output": " x ".join(map(str, layer.shape)),
            "parameters": layer.parameters,
            "field_rows": layer.fields[0].size if layer.fields else None,
            "field_frames": layer.fields[1].size if layer.fields else None,
        }
        for layer in layers
    ]
    caption = (
        "Outputs are units x rows x frames. A field is the part of the input that a unit sees."
    )
    return Section(
        name="network",
        title="Network",
        order=90,
        notes=[
            f"The network has {parameters:,} parameters. Its input is {rows} rows "
            f"({settings.kind}, {settings.compression}) by {frames} frames, with a window of "
            f"{window_ms:g} ms and a hop of {hop_ms:.1f} ms."
        ],
        metrics={"model/parameters": parameters},
        tables=[
            Table(
                "network",
                "Layers",
                table,
                caption,
                headings={"field_rows": "Field, in rows", "field_frames": "Field, in frames"},
            )
        ],
    )
