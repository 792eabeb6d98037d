#include "allocations.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

thread_local uint64_t allocations = 0, failing_allocation = UINT64_MAX;

void* operator new(size_t size, std::align_val_t alignment) {
  void* memory = nullptr;
  if (allocations++ == failing_allocation ||
      posix_memalign(&memory, std::max(size_t(alignment), sizeof(void*)), size)) {
    throw std::bad_alloc();
  }
  return memory;
}

void* operator new(size_t size) { return operator new(size, std::align_val_t(16)); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { std::free(memory); }
