# Arguments of Lightning's Trainer. Give any other with a plus, as in +trainer.profiler=simple.
max_epochs: 10
min_epochs: null
max_steps: -1
max_time: null
accelerator: auto # CUDA if there is a GPU, else the CPU
devices: 1
num_nodes: 1
strategy: auto
precision: 32-true
deterministic: null
gradient_clip_val: null
accumulate_grad_batches: 1
check_val_every_n_epoch: 1
limit_train_batches: null
limit_val_batches: null
log_every_n_steps: 50
fast_dev_run: false
enable_progress_bar: true
