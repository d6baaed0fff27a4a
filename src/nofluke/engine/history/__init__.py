"""What earlier runs say about this one."""
