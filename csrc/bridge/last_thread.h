#pragma once

#include <stdbool.h>

// While this is on, the threads that the calling one starts do not keep the process alive.
void start_workers_here(bool on);
