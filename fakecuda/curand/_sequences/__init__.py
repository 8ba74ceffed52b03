"""The algorithms. Each makes a GPU's words in a GPU's order, and knows how its distributions consume them."""
