"""Device and host memory, pools, copies and memsets."""
