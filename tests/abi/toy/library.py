package, sonames, headers = "toy", ["libtoy.so.1"], ["toy.h"]
status, failure = "toyStatus_t", "TOY_BROKEN"
