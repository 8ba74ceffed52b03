"""PTX text to the objects of `syntax`."""
