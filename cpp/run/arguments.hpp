#pragma once

#include "stream/csv_watch.hpp"

namespace offpath::run {

struct Arguments {
  std::string model, source = "-";
  std::vector<std::string> plugins;
  WatchOptions watch;
  std::string answer;  // to --help or --version, in place of any work
};

// Throws InputError on a mistake.
Arguments parse_arguments(int count, char** words);

}  // namespace offpath::run
