// Replaces operator new, to count allocations and to make them fail.
#pragma once

#include <cstdint>

extern thread_local uint64_t allocations;
extern thread_local uint64_t failing_allocation;  // the value of `allocations` at which one throws
