"""wgmma and tensor copies. A module is imported when a kernel first names one of its handlers."""
