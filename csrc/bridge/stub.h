// What a library's generated entry points use.
#pragma once

#include "bridge.h"

#define SLOT(type) __attribute__((packed, aligned(8))) __typeof__(type)
#define NO_PYTHON_TEXT "fakecuda's Python interpreter is not available"

enum outcome call_bridge(const struct library *library, int index, void *frame);
