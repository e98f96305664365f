"""What each layer knows: probes, ABX, KL and CKA."""
