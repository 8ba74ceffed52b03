from fakecuda._executor.state.group cimport Handler


cdef register_handler(str kind, Handler handler)
cdef Handler find_handler(str kind) except NULL
