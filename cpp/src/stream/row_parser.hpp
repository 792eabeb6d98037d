// CSV from a stream, as rows. Bytes may arrive cut anywhere, and the rows are the same.
//
// Unlike a reader of files, it cannot look ahead and must not stop: a row is handed on as soon as
// its line ends, and a bad one costs only itself.
#pragma once

#include "scene/frame.hpp"
#include "stream/layout.hpp"
#include "stream/numerals.hpp"

namespace offpath {

inline constexpr size_t kLongestLine = 64 << 10;  // bytes

// As the tracker gave it, so that it can go to any model. Texts are UTF-8, empty where there is no
// such column, and valid only during the call that hands them on.
struct StreamRow {
  std::string_view id, camera, object_class;
  double time;
  double place[4];  // x and y, or left, top, right and bottom
  bool frame_number, box;
  uint64_t line;
};

class RowListener {
 public:
  virtual ~RowListener() = default;
  virtual void on_row(const StreamRow& row) = 0;
  virtual void on_malformed(uint64_t line, const std::string& problem) = 0;
};

class RowParser {
 public:
  RowParser(StreamSettings settings, RowListener& listener);

  // Both throw InputError if the stream has no usable header, and for nothing else.
  void feed(std::string_view bytes);
  void finish();  // takes a last line that has no line end

  uint64_t rows = 0, malformed = 0;
  uint64_t untracked = 0;  // detections that no track has claimed, which are passed over

 private:
  enum class Split { kWhole, kOpenQuote, kStrayQuote };

  void take_line(std::string_view line);
  void seek_header(std::string_view line);
  Layout best_layout(std::string_view line, char& delimiter);
  bool adopt_header(std::string_view line);
  void continue_open_row(std::string_view line);
  void abandon_open_row();
  void refuse(uint64_t line, const std::string& problem);

  Split split(std::string_view line, char delimiter);
  bool read_row(Split outcome, StreamRow& row);
  bool read_number(ColumnRole role, double& value);
  bool read_time(double& value);
  bool read_text(ColumnRole role, std::string_view& text, std::string& spare);
  bool complain(ColumnRole role, std::string_view why);
  void deliver(StreamRow& row, uint64_t line);
  std::string_view cell(ColumnRole role) const { return cells_[layout_.column[role]]; }

  StreamSettings settings_;
  RowListener& listener_;
  Layout layout_;
  char delimiter_ = 0;  // 0 until the header is found; a space stands for any run of blanks
  Numerals numerals_;
  uint64_t line_ = 0;

  std::string partial_;  // the start of a line whose end has not arrived
  bool overlong_ = false, after_return_ = false;
  std::string open_row_;  // lines of a row whose quote has not closed
  uint64_t open_line_ = 0;

  std::vector<std::string_view> cells_;
  std::string unquoted_, problem_, moment_, id_, camera_, object_class_;
};

}  // namespace offpath
