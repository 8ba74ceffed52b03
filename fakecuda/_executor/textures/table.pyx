"""What texture and surface handles stand for. As on a GPU, a handle is a small index into one table."""

from libc.stdlib cimport calloc

cdef enum:
    PAGE_ENTRIES = 256
    PAGES = 4096

# Pages are never freed, so a kernel can read an entry while the host changes the table.
cdef Texture* pages[PAGES]
cdef uint64_t next_handle = 1
cdef list free_handles = []


cdef inline Texture* entry(uint64_t handle) noexcept nogil:
    return &pages[handle // PAGE_ENTRIES][handle % PAGE_ENTRIES]


cdef bint is_out_of_table(uint64_t handle) noexcept nogil:
    """Whether it lies outside the table, where a GPU faults. An empty entry inside reads as zeros."""
    return <uint32_t>handle >= PAGES * PAGE_ENTRIES


cdef bint find_texture(uint64_t handle, Texture* texture) noexcept nogil:
    """Copies the entry, if there is one. It proves nothing about its addresses: check each before using it."""
    handle = <uint32_t>handle  # a GPU ignores the upper half
    if is_out_of_table(handle) or pages[handle // PAGE_ENTRIES] == NULL:
        return False
    texture[0] = entry(handle)[0]
    return texture.storage.levels > 0


cdef class Slot:
    """An entry of the table, empty until it is filled. As on a GPU, it can still be read after this object has gone."""

    cdef readonly uint64_t handle

    def __cinit__(self):
        global next_handle
        if free_handles:
            self.handle = free_handles.pop()
            self.clear()
            return
        cdef uint64_t page = next_handle // PAGE_ENTRIES
        if page < PAGES and pages[page] == NULL:
            pages[page] = <Texture*>calloc(PAGE_ENTRIES, sizeof(Texture))
        if page == PAGES or pages[page] == NULL:
            raise MemoryError(f"there is no room for more than {next_handle - 1} textures and surfaces")
        self.handle = next_handle
        next_handle += 1

    def __dealloc__(self):
        if self.handle:
            free_handles.append(self.handle)

    def fill(self, dict storage, dict sampler):
        """The keys are the fields of the structs; `addresses` has one item for each level."""
        cdef Texture texture
        used = storage["addresses"]
        texture.storage = {**storage, "levels": len(used), "addresses": used + [0] * (MAX_LEVELS - len(used))}
        texture.sampler = sampler
        entry(self.handle)[0] = texture

    def clear(self):
        entry(self.handle).storage.levels = 0
