# The values of texels: as they are stored, as a kernel gets them, and blended. A texel is four words, one a channel.

from libc.math cimport copysign, fabs, floor, isfinite, pow, signbit
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from fakecuda._executor.textures.table cimport FLOATING, SIGNED, UNSIGNED, Format, Texture

cdef extern from "lanes/narrow.h" nogil:
    enum:
        RZ, F32_NAN
    float from_f16(uint32_t bits)
    uint32_t to_f16(float value, int rounding)
    float as_f32(uint32_t bits)
    uint32_t f32_bits(float value)
    double as_f64(uint64_t bits)
    uint64_t f64_bits(double value)
    float flush(float value)

cdef enum:
    ONE = 256  # weights, and places between texels and between levels, have eight bits of fraction
    MAX_QUADS = 4  # two slices in each of two levels


cdef struct Quad:
    # Two by two texels, x first.
    int32_t weights[4]
    bint is_used[4]  # also if its weight was rounded to zero
    uint32_t texels[4][4]


cdef inline void give_all_to_first(Quad *quad, int32_t weight) noexcept nogil:
    quad.weights[:] = [weight, 0, 0, 0]
    quad.is_used[:] = [True, False, False, False]


cdef inline uint32_t extended(const Format *format, uint32_t word) noexcept nogil:
    """The bits of one channel, from the low end of a word."""
    cdef int unused = 32 - 8 * format.channel_bytes
    if format.kind == SIGNED:
        return <int32_t>(word << unused) >> unused
    return word << unused >> unused


cdef inline void read_texel(const Format *format, const char *place, uint32_t *texel) noexcept nogil:
    cdef int channel
    for channel in range(format.channels):
        if format.channel_bytes == 4:
            texel[channel] = (<const uint32_t *>place)[channel]
        elif format.channel_bytes == 2:
            texel[channel] = extended(format, (<const uint16_t *>place)[channel])
        else:
            texel[channel] = extended(format, (<const uint8_t *>place)[channel])


cdef inline bint is_srgb(const Texture *texture, int channel) noexcept nogil:
    cdef const Format *format = &texture.storage.format
    return (
        texture.sampler.srgb and texture.sampler.normalized_values
        and format.kind == UNSIGNED and format.channel_bytes == 1
        and channel < (3 if format.channels == 4 else 1)
    )


cdef inline double srgb_light(uint32_t code) noexcept nogil:
    cdef double value = code / 255.0
    return value / 12.92 if value <= 0.04045 else pow((value + 0.055) / 1.055, 2.4)


cdef inline int srgb_exponent(uint32_t code) noexcept nogil:
    """The GPU's table has eight bits for each code, and one exponent for eight codes."""
    return exponent_of(srgb_light(code | 7), -7)


cdef inline double from_srgb(uint32_t code) noexcept nogil:
    return rounded(srgb_light(code), 7, srgb_exponent(code))


cdef inline uint32_t cut_to_half(float value) noexcept nogil:
    """Toward zero. A NaN keeps the top of its payload."""
    cdef uint32_t bits = f32_bits(value)
    return to_f16(value, RZ) if value == value else bits >> 16 & 0x8000 | 0x7C00 | max(bits >> 13 & 0x3FF, 1U)


cdef inline uint32_t border_channel(const Texture *texture, int channel) noexcept nogil:
    """The border's colour is first converted to the texture's format."""
    cdef const Format *format = &texture.storage.format
    cdef float colour = texture.sampler.border[channel]
    cdef int bits = 8 * format.channel_bytes - (format.kind == SIGNED)
    cdef double size = min(fabs(colour), 1.0) if colour > 0 or (colour < 0 and format.kind == SIGNED) else 0.0
    cdef uint32_t word = f32_bits(colour)
    if format.kind == FLOATING:
        return cut_to_half(colour) if format.channel_bytes == 2 else word
    if not texture.sampler.normalized_values:
        return extended(format, word)
    if is_srgb(texture, channel):
        return <uint32_t>(255 * (12.92 * size if size <= 0.0031308 else 1.055 * pow(size, 1 / 2.4) - 0.055) + 0.5)
    word = (<int64_t>(size * (16 << bits)) * ((1 << bits) - 1) + (8 << bits) - 1) >> (bits + 4)
    return -word if colour < 0 else word


cdef inline uint32_t normalized(int32_t code, int32_t largest) noexcept nogil:
    return f32_bits(<float>max(code, -largest) / <float>largest)


cdef inline uint32_t point_value(const Texture *texture, int channel, uint32_t stored) noexcept nogil:
    cdef const Format *format = &texture.storage.format
    if not texture.sampler.normalized_values:
        return f32_bits(from_f16(stored)) if format.kind == FLOATING and format.channel_bytes == 2 else stored
    if is_srgb(texture, channel):
        return f32_bits(<float>from_srgb(stored))
    return normalized(stored, (1 << (8 * format.channel_bytes - (format.kind == SIGNED))) - 1)


cdef inline double power_of_two(int exponent) noexcept nogil:
    return as_f64(<uint64_t>(exponent + 1023) << 52)


cdef inline int exponent_of(double value, int least) noexcept nogil:
    return max(<int>(f64_bits(value) >> 52 & 0x7FF) - 1023, least)


cdef inline double rounded(double value, int fraction_bits, int least_exponent) noexcept nogil:
    """To the nearest number of a narrow format. Ties go away from zero."""
    cdef int last = exponent_of(value, least_exponent) - fraction_bits
    return copysign(<int64_t>(fabs(value) * power_of_two(-last) + 0.5) * power_of_two(last), value)


cdef inline double weighted_sum(const double *values, const int32_t *weights, int last) noexcept nogil:
    """The texels of a quad are cut to one fixed-point format, whose last bit has the exponent `last`."""
    cdef int64_t total = 0
    cdef int corner
    for corner in range(4):
        total += <int64_t>(values[corner] * power_of_two(-last)) * weights[corner]
    return total * power_of_two(last)


cdef inline uint32_t blend_floats(const Quad *quads, int count, int channel, bint is_half) noexcept nogil:
    cdef int kept_bits = 14 if is_half else 27, least = -14 if is_half else -126, top = least, exponent, quad, corner
    cdef double total = 0, plain = -0.0, value, largest  # `plain` shows infinities, NaN and the sign of zero
    cdef double[MAX_QUADS] sums
    cdef uint32_t stored
    cdef double[4] values
    for quad in range(count):
        largest = 0
        for corner in range(4):
            values[corner] = 0
            if quads[quad].is_used[corner]:
                stored = quads[quad].texels[corner][channel]
                value = from_f16(stored) if is_half else flush(as_f32(stored))
                plain += value
                if quads[quad].weights[corner] and isfinite(value):
                    values[corner], largest = value, max(largest, fabs(value))
        exponent = exponent_of(largest, least)
        sums[quad], top = weighted_sum(values, quads[quad].weights, exponent - kept_bits), max(top, exponent)
    if plain != plain:
        return 0x7FFFE000 if is_half else F32_NAN
    if not isfinite(plain) or (plain == 0 and signbit(plain)):
        return f32_bits(<float>plain)
    exponent = ((top + 3) & -4) - 3 - kept_bits  # the quads meet in an accumulator that shifts four bits at a time
    for quad in range(count):
        total += floor(sums[quad] * power_of_two(-exponent)) if count > 1 else sums[quad] * power_of_two(-exponent)
    total = rounded(total * power_of_two(exponent - 8), 10 if is_half else 23, least if is_half else -150)
    return f32_bits(flush(<float>total))


cdef inline uint32_t blend_srgb(const Quad *quads, int count, int channel) noexcept nogil:
    cdef double total = 0
    cdef double[4] values
    cdef int quad, corner, exponent
    for quad in range(count):
        exponent = -7
        for corner in range(4):
            values[corner] = 0
            if quads[quad].weights[corner]:
                values[corner] = from_srgb(quads[quad].texels[corner][channel])
                exponent = max(exponent, srgb_exponent(quads[quad].texels[corner][channel]))
        total += weighted_sum(values, quads[quad].weights, exponent - 7)
    return f32_bits(<float>rounded(total / ONE, 10, -14))


cdef inline uint32_t blend(const Texture *texture, const Quad *quads, int count, int channel) noexcept nogil:
    """Normalised integers are blended with 16 bits, whatever their width."""
    cdef const Format *format = &texture.storage.format
    cdef int64_t total = 0, code
    cdef int quad, corner
    if format.kind == FLOATING:
        return blend_floats(quads, count, channel, format.channel_bytes == 2)
    if is_srgb(texture, channel):
        return blend_srgb(quads, count, channel)
    for quad in range(count):
        for corner in range(4):
            if quads[quad].weights[corner]:
                code = quads[quad].texels[corner][channel]
                total += quads[quad].weights[corner] * (<int64_t><int32_t>code if format.kind == SIGNED else code)
    if not texture.sampler.normalized_values:
        return (total + (ONE // 2 if format.channel_bytes < 4 else 0)) >> 8
    if format.kind == UNSIGNED:
        return normalized((total * (257 if format.channel_bytes == 1 else 1) + ONE // 2) >> 8, 0xFFFF)
    if format.channel_bytes == 2:
        return normalized((total + ONE // 2) >> 8, 0x7FFF)
    return normalized(total + ((257 * (total >> 4) + 1024) >> 11), 0x7FFF)


cdef inline uint32_t gathered_value(const Texture *texture, int channel, uint32_t stored) noexcept nogil:
    """A gathered texel passes through the filter, with all the weight."""
    cdef Quad alone
    give_all_to_first(&alone, ONE)
    alone.texels[0][channel] = stored
    return blend(texture, &alone, 1, channel)
