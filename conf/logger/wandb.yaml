project: phonecnn
entity: null
tags: []
mode: null # null: WANDB_MODE if it is set, else online if you are logged in, else offline
upload_audio: false # also upload the corpus's audio, and the report that holds it, names and all
upload_names: false # also upload speakers' names, paths, and W&B's record of this machine
