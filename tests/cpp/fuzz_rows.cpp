// Any bytes through the row parser, whole and in pieces, and on through a model.
#include <cmath>
#include <cstdlib>

#include "error.hpp"
#include "rows/text.hpp"
#include "stream/csv_watch.hpp"

using namespace offpath;

namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

bool is_utf8(std::string_view text) {
  std::string spare;
  return as_utf8(text, spare) == text;
}

struct Transcript final : RowListener {
  void on_row(const TableRow& row, bool) override {
    require(!row.id.empty() && row.id.size() <= kLongestName);
    text.append(row.id).append(row.camera).append(row.object_class);
    const Position point = row.point(Anchor::kCenter);
    for (const double number : {row.t, point.x, point.y}) {
      require(std::isfinite(number));
      text += std::to_string(number);
    }
  }
  void on_untracked() override { text += "untracked"; }
  void on_malformed(uint64_t line, const std::string& problem) override {
    text += std::to_string(line) + problem;
  }
  std::string text;
};

std::string parsed(std::string_view bytes, const InputSettings& settings, size_t piece) {
  Transcript transcript;
  RowReader reader(settings);
  CsvParser parser(reader, transcript);
  try {
    for (size_t at = 0; at < bytes.size(); at += piece) {
      const std::string_view part = bytes.substr(at, piece);
      const std::vector<char> alone(part.begin(), part.end());  // so that ASan sees its edges
      parser.feed({alone.data(), alone.size()});
    }
    parser.finish();
  } catch (const InputError& error) {
    transcript.text += error.what();
  }
  return transcript.text;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto model = load_model(std::getenv("OFFPATH_FUZZ_MODEL"), Plugins());
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  InputSettings settings;
  if (size % 3 == 1) settings.decimal_mark = ',', settings.date_order = "mdy";
  if (size % 5 == 1) settings.columns = {{"x", "a"}, {"frame", "b"}, {"camera", ""}};
  const std::string whole = parsed(bytes, settings, size);
  require(is_utf8(whole) && whole == parsed(bytes, settings, 1 + size % 7));

  WatchOptions options(*model);
  if (size % 2) options.input.object_classes = {"a"};
  options.monitor.most_tracks = 4;
  CsvWatch watch(model, options);
  try {
    watch.feed(bytes);
    watch.finish();
  } catch (const InputError&) {
    require(watch.events.empty());
  }
  require(is_utf8(watch.events) && is_utf8(watch.notes));
  return 0;
}
