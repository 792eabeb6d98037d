#pragma once

#include "stream/csv_watch.hpp"

namespace offpath::run {

struct Arguments {
  std::string model, source = "-";
  std::vector<std::string> plugins;

  struct Option {
    int key;
    std::string name, value;
  };
  std::vector<Option> options;

  // The model's own settings, overridden by the options. Throws InputError for a bad one.
  WatchOptions options_for(const Model& loaded) const;
  std::string answer;  // to --help or --version, in place of any work
};

// Throws InputError on a mistake.
Arguments parse_arguments(int count, char** words);

}  // namespace offpath::run
