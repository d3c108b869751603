"""What every net that we train shares. It needs PyTorch, so import it only to train."""
