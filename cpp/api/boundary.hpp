// Where C meets C++: exceptions become statuses, and null pointers messages.
#pragma once

#include "error.hpp"
#include "model/model.hpp"
#include "offpath/offpath.h"

struct offpath_model {
  std::shared_ptr<const offpath::Model> model;
};

namespace offpath::api {

// Keeps the message of the exception being handled, and returns its status.
offpath_status failure() noexcept;

template <class Work>
offpath_status guarded(Work&& work) noexcept {
  try {
    work();
    return OFFPATH_OK;
  } catch (...) {
    return failure();
  }
}

template <class T>
T* given(T* pointer, const char* name) {
  if (!pointer) throw InputError(std::string(name) + " is NULL");
  return pointer;
}

template <class T>
std::span<const T> given(const T* items, size_t count, const char* name) {
  return {count ? given(items, name) : items, count};
}

// A result, emptied first so that it is harmless if the call then fails.
template <class T>
T& emptied(T* result, const char* name) {
  return *given(result, name) = T{};
}

}  // namespace offpath::api
