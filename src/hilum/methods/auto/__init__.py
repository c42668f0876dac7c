"""The default method: one model per input, fused out of fold."""
