"""What a record has to do with races. `hazards.py` gives each its role, and the stressed blocks act on that."""

# A role is one of these,
LOAD = 1  # it may miss a store that nothing orders before it
STORE = 2
ATOMIC = 3  # a write that every thread sees at once
BARRIER = 4
FENCE = 5  # all earlier stores are visible to all
# with these added.
ORDERS_BLOCK = 8  # the block's earlier stores are visible within it
UPDATED = 16  # shifted by the number of each element of a load that the thread goes on to overwrite
