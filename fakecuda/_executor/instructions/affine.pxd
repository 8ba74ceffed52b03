from fakecuda._executor.state.group cimport Record


cdef add_affine_rule(Record *record, str name)
