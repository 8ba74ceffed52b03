"""What a handler works on: the grid, the thread block, the group of warps and its operands."""
