from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.textures.sampling cimport TexelWatcher


cdef const Record *fetch_texels(Group group, const Record *record, TexelWatcher watcher) noexcept nogil
