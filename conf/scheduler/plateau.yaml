_target_: torch.optim.lr_scheduler.ReduceLROnPlateau
monitor: val/loss
mode: min
factor: 0.5
patience: 3
