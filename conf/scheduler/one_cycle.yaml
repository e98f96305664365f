_target_: torch.optim.lr_scheduler.OneCycleLR
interval: step
planned_epochs: ${trainer.max_epochs} # the length of the cycle
total_steps: null # null: all their steps
max_lr: null # null: the optimiser's rate
pct_start: 0.3
cycle_momentum: false
