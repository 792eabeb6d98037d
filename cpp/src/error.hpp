#pragma once

#include <stdexcept>

namespace offpath {

// Input that cannot be used. The message says where, what was found and what to do.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A file that cannot be opened or read.
struct FileError : InputError {
  using InputError::InputError;
};

// A model file that is cut, altered, too new or inconsistent.
struct ModelError : InputError {
  using InputError::InputError;
};

// A plugin that is missing or that broke its contract.
struct PluginError : InputError {
  using InputError::InputError;
};

}  // namespace offpath
