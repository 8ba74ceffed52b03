// What a library's generated entry points use.
#pragma once

#include <stdint.h>

#include "bridge.h"

#define SLOT(type) __attribute__((packed, aligned(8))) __typeof__(type)
#define NO_PYTHON_TEXT "fakecuda's Python interpreter is not available"

enum outcome call_bridge(const struct library *library, int index, void *frame);

// How long an answer holds; see leases.py.
struct lease {
    const volatile uint64_t *revision;  // null if it must not be repeated
    uint64_t granted_at;
    uint64_t written;  // a bit for each output
};

static inline bool lease_holds(const struct lease *lease) {
    return lease->revision && *lease->revision == lease->granted_at;
}
