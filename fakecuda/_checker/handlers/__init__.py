"""The handlers of the operations that `instrument/` adds. They run one warp at a time, with no GIL."""
