#include "arguments.hpp"

#include <getopt.h>

#include <charconv>

#include "error.hpp"
#include "stream/text.hpp"

namespace offpath::run {
namespace {

constexpr const char* kHelp = R"(Usage: offpath-run MODEL [SOURCE] [OPTIONS]

Judge tracks as they happen. Reads CSV rows, such as track_id,t,x,y, in time order from
standard input or the file SOURCE, and writes events as JSON Lines.

Options:
  --false-alarm-rate R  The share of normal tracks that may alert, if not the model's.
  --timeout T           A longer gap ends a track; the model's by default.
  --max-tracks N        Live at once in each camera; 10,000 by default.
  --camera NAME         Watch only this camera, and name it in events.
  --object-class NAME   Watch only this class of object. May be repeated.
  --column ROLE=NAME    Say which column is which, as in x=pos_east. May be repeated.
  --fps N               Frames a second, for rows with frame numbers.
  --anchor POINT        Of a box: bottom_center, center or top_center.
  --plugin LIB          Load native detectors from this library. May be repeated.
  --version             Show the version.
  -h, --help            Show this text.

SIGTERM and SIGINT end all tracks and exit. SIGUSR1 writes the counters to standard error.
)";

constexpr option kOptions[] = {{"false-alarm-rate", required_argument, nullptr, 'r'},
                               {"timeout", required_argument, nullptr, 't'},
                               {"max-tracks", required_argument, nullptr, 'n'},
                               {"camera", required_argument, nullptr, 'c'},
                               {"object-class", required_argument, nullptr, 'o'},
                               {"column", required_argument, nullptr, 'm'},
                               {"fps", required_argument, nullptr, 'f'},
                               {"anchor", required_argument, nullptr, 'a'},
                               {"plugin", required_argument, nullptr, 'p'},
                               {"version", no_argument, nullptr, 'v'},
                               {"help", no_argument, nullptr, 'h'},
                               {}};

[[noreturn]] void mistake(const std::string& what) {
  throw InputError(what + ". \"offpath-run --help\" shows the usage.");
}

template <class Number>
Number positive(const std::string& name, std::string_view text) {
  Number value = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr == end && value > 0) return value;
  mistake(name + " is " + in_quotes(text) + ", not a " +
          (std::is_integral_v<Number> ? "whole " : "") + "number above 0");
}

void take_option(int key, const std::string& name, const std::string& value, Arguments& arguments) {
  WatchOptions& watch = arguments.watch;
  if (key == 'r') watch.monitor.false_alarm_rate = positive<double>(name, value);
  if (key == 't') watch.monitor.timeout = positive<double>(name, value);
  if (key == 'n') watch.monitor.most_tracks = positive<size_t>(name, value);
  if (key == 'c') watch.camera = value;
  if (key == 'o') watch.object_classes.push_back(value);
  if (key == 'f') watch.fps = positive<double>(name, value);
  if (key == 'a') watch.anchor = anchor_named(value);
  if (key == 'p') arguments.plugins.push_back(value);
  if (key == 'v') arguments.answer = "offpath-run " OFFPATH_VERSION "\n";
  if (key == 'h') arguments.answer = kHelp;
  if (key == 'm') {
    const size_t equals = value.find('=');
    if (equals == value.npos) mistake("--column is " + in_quotes(value) + ", not ROLE=NAME");
    watch.columns[value.substr(0, equals)] = value.substr(equals + 1);
  }
}

}  // namespace

Arguments parse_arguments(int count, char** words) {
  Arguments arguments;
  for (int key, index = 0; (key = getopt_long(count, words, ":h", kOptions, &index)) != -1;) {
    if (key == ':') mistake(std::string(words[optind - 1]) + " needs a value");
    if (key == '?') {
      const std::string_view word = words[optind - 1];
      const char letter[] = {'-', char(optopt), 0};
      mistake("there is no option " + in_quotes(word.starts_with("--") ? word : letter));
    }
    take_option(key, std::string("--") + kOptions[index].name, optarg ? optarg : "", arguments);
  }
  if (!arguments.answer.empty()) return arguments;
  if (optind == count) mistake("give a model, as made by \"offpath fit\"");
  arguments.model = words[optind++];
  if (optind < count) arguments.source = words[optind++];
  if (optind < count) mistake("there is one argument too many: " + in_quotes(words[optind]));
  return arguments;
}

}  // namespace offpath::run
