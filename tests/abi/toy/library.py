package = "toy"
sonames = ["libtoy.so.1"]
headers = ["toy.h"]
status, failure = "toyStatus_t", "TOY_BROKEN"
