"""Any network's named layers: their shapes, receptive fields and activations."""
