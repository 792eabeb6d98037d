// From bytes to lines, the header and the fate of each row. row_cells.cpp reads within a line.
#include "stream/row_parser.hpp"

#include <utility>

#include "error.hpp"
#include "stream/text.hpp"

namespace offpath {
namespace {

constexpr uint64_t kHeaderWithin = 100;  // lines
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kHowToStart = "The rows need a header first, such as track_id,t,x,y.";

[[noreturn]] void stop(uint64_t line, std::string_view why) {
  throw InputError("line " + std::to_string(line) + ": " + std::string(why));
}

}  // namespace

RowParser::RowParser(StreamSettings settings, RowListener& listener)
    : settings_(std::move(settings)), listener_(listener) {
  for (const auto& [role, name] : settings_.columns) {
    if (std::ranges::find(kRoleNames, role) != kRoleNames.end()) continue;
    std::string choices;
    for (const std::string_view known : kRoleNames) choices.append(", ").append(known);
    throw InputError("offpath knows no column " + in_quotes(role) + ". Choose from" +
                     choices.replace(0, 1, ":") + ".");
  }
}

void RowParser::feed(std::string_view bytes) {
  // The next of each kind of line end is sought once, so a kind that is absent costs one scan.
  size_t feed = bytes.find('\n'), carriage = bytes.find('\r');
  for (size_t at = 0; at < bytes.size();) {
    if (feed < at) feed = bytes.find('\n', at);
    if (carriage < at) carriage = bytes.find('\r', at);
    const size_t end = std::min({feed, carriage, bytes.size()});
    std::string_view line = bytes.substr(at, end - at);
    at = end + 1;
    if (std::exchange(after_return_, end == carriage) && line.empty() && end == feed) continue;

    if (!overlong_ && partial_.size() + line.size() > kLongestLine) {
      if (!delimiter_) stop(line_ + 1, "the header is longer than the limit of 64 KiB.");
      abandon_open_row();
      refuse(line_ + 1, "this line is longer than the limit of 64 KiB.");
      overlong_ = true;
    }
    if (!overlong_ && (end == bytes.size() || !partial_.empty())) line = partial_.append(line);
    if (end == bytes.size()) return;
    ++line_;
    if (!std::exchange(overlong_, false)) take_line(line);
    partial_.clear();
  }
}

void RowParser::finish() {
  if (!partial_.empty()) feed("\n");
  abandon_open_row();
  if (!delimiter_) {
    throw InputError((line_ ? "no line names the columns. " : "the input is empty. ") +
                     std::string(kHowToStart));
  }
}

void RowParser::take_line(std::string_view line) {
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (!delimiter_) return seek_header(line);
  const Split outcome = split(line, delimiter_);
  if (StreamRow row; read_row(outcome, row)) {
    abandon_open_row();
    return deliver(row, line_);
  }
  if (!open_row_.empty()) return continue_open_row(line);
  if (outcome == Split::kOpenQuote) {
    open_row_ = line, open_line_ = line_;
  } else if (outcome == Split::kWhole && std::ranges::all_of(cells_, &std::string_view::empty)) {
    return;
  } else if (!adopt_header(line)) {
    refuse(line_, problem_);
  }
}

void RowParser::deliver(StreamRow& row, uint64_t line) {
  ++(row.id.empty() ? untracked : rows);
  row.line = line;
  if (!row.id.empty()) listener_.on_row(row);
}

void RowParser::refuse(uint64_t line, const std::string& problem) {
  ++malformed;
  listener_.on_malformed(line, problem);
}

// A quoted cell may hold line ends. But a line that is a good row by itself is never taken for part
// of one, or else a single stray quote would swallow the stream.
void RowParser::continue_open_row(std::string_view line) {
  open_row_.append("\n").append(line);
  if (open_row_.size() > kLongestLine || line_ - open_line_ > 100) return abandon_open_row();
  if (line.find('"') == line.npos) return;
  const Split outcome = split(open_row_, delimiter_);
  if (outcome == Split::kOpenQuote) return;
  if (StreamRow row; read_row(outcome, row)) {
    deliver(row, open_line_);
  } else {
    refuse(open_line_, problem_);
  }
  open_row_.clear();
}

void RowParser::abandon_open_row() {
  if (open_row_.empty()) return;
  open_row_.clear();
  refuse(open_line_, "a quote opens in this row and never closes.");
}

Layout RowParser::best_layout(std::string_view line, char& delimiter) {
  Layout best;
  int highest = -1;
  std::string spare;
  line = as_utf8(line, spare);
  for (const char candidate : {',', ';', '\t', '|', ' '}) {
    if (candidate != ',' && line.find(candidate) == line.npos) continue;
    if (split(line, candidate) != Split::kWhole) cells_.clear();
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    Layout layout(cells_, settings_);
    const int rating = layout.known + kRoles * layout.problem.empty();
    if (rating > highest) highest = rating, best = std::move(layout), delimiter = candidate;
  }
  return best;
}

// A header may come again, as when a tracker restarts, and its columns hold from there on.
bool RowParser::adopt_header(std::string_view line) {
  char delimiter = 0;
  Layout layout = best_layout(line, delimiter);
  if (!layout.problem.empty()) return false;
  layout_ = std::move(layout), delimiter_ = delimiter;
  numerals_ = Numerals(settings_.decimal_mark, delimiter);
  return true;
}

// Titles and blank lines may come first. What is plainly a bad header or a row stops the stream at
// once, since a live source might take long to send another hundred lines.
void RowParser::seek_header(std::string_view line) {
  if (line.find('\0') != line.npos || line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF"))
    stop(line_, "this is UTF-16 or no text at all. A stream must be CSV in UTF-8.");
  if (adopt_header(line)) return;
  char delimiter = 0;
  const Layout layout = best_layout(line, delimiter);
  if (layout.known >= (delimiter == ' ' ? 3 : 2)) stop(line_, layout.problem);
  for (const char candidate : {',', ';', '\t', '|'}) {
    split(line, candidate);
    const auto numeric = [](std::string_view text) { return Numerals().read(text).has_value(); };
    if (std::ranges::count_if(cells_, numeric) >= 3)
      stop(line_, "no line above this row names the columns. " + std::string(kHowToStart));
  }
  if (line_ >= kHeaderWithin)
    stop(line_, "no line so far names the columns. " + std::string(kHowToStart));
}

}  // namespace offpath
