"""What `tests/released.py` runs beside the released code."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np

import phonecnn
from phonecnn.report import writing


def answer(folder):
    """Give what a run's model makes of a fixed noise that has an offset."""
    model = phonecnn.load(folder)
    noise = np.random.default_rng(0).normal(0.01, 0.02, 1200).astype(np.float32)
    if hasattr(model, "encode"):
        return model.encode(noise, 16000).numpy()
    if model.kind == "phone_resnet":  # It gives labels alone, so its scores are overheard.
        scores = []
        model.network.register_forward_hook(lambda *call: scores.append(call[-1]))
        model.label_intervals(noise, [(0.02, 0.06)], 16000)
        return scores[0].numpy()
    return np.array(list(model.probabilities(noise, 16000).values()))


def _undrawn(folder, figure, *_):
    """Drawing would take most of the time."""
    for path in writing.figure_paths(folder, figure):
        path.parent.mkdir(exist_ok=True)
        path.write_text("a figure")


def _main(output, commands):
    from phonecnn.run.checkpointing import Checkpoints
    from phonecnn.run.command import Arguments
    from phonecnn.run.sweep import run_command

    assert Path(phonecnn.__file__).is_relative_to(Path.cwd())
    save = Checkpoints.on_train_epoch_end

    def save_and_copy(self, trainer, model):
        save(self, trainer, model)
        if trainer.current_epoch == 0 and self.folder.path.parent == output:
            trainer.strategy.checkpoint_io.teardown()
            shutil.copytree(self.folder.path, f"{self.folder.path}-stopped")

    writing.write_figure, Checkpoints.on_train_epoch_end = _undrawn, save_and_copy
    for name, (command, overrides, multirun) in commands.items():
        run_command(command, Arguments([*overrides, f"output_dir={output / name}"], multirun))
        if (output / name / "checkpoints").exists():
            np.save(output / f"{name}.npy", answer(output / name))


if __name__ == "__main__":
    _main(Path(sys.argv[1]), json.loads(sys.argv[2]))
