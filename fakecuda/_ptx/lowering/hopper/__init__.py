"""The instructions of sm_90a, and tensor copies."""
