"""The handler for each kind of operation. A module registers its own when it is imported, as by program.pyx."""

cdef dict _handlers = {}


cdef register_handler(str kind, Handler handler):
    _handlers[kind] = <size_t>handler


cdef Handler find_handler(str kind) except NULL:
    return <Handler><size_t>_handlers[kind]
