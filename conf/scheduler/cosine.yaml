_target_: torch.optim.lr_scheduler.CosineAnnealingLR
interval: step
planned_epochs: ${trainer.max_epochs} # the rate falls to eta_min over these
T_max: null # null: all their steps
eta_min: 0.0
