// From one line to its cells, and from those to a row.
#include <cmath>

#include "monitor/event.hpp"
#include "stream/row_parser.hpp"
#include "stream/text.hpp"
#include "stream/timestamps.hpp"
#include "table/formula.hpp"

namespace offpath {

RowParser::Split RowParser::split(std::string_view line, char delimiter) {
  const char *at = line.data(), *const end = at + line.size();
  const char also = delimiter == ' ' ? '\t' : delimiter;
  const auto blank = [&](char letter) {
    return uint8_t(letter) <= ' ' &&
           (letter == ' ' || letter == '\0' || (letter == '\t' && delimiter != '\t'));
  };
  cells_.clear(), unquoted_.clear();
  for (;; ++at) {
    while (at != end && blank(*at)) ++at;
    if (at != end && *at == '"') {
      if (unquoted_.capacity() < line.size()) unquoted_.reserve(line.size());  // views must hold
      const size_t start = unquoted_.size();
      for (++at;; ++at) {
        if (at == end) return Split::kOpenQuote;
        if (*at == '"' && (++at == end || *at != '"')) break;
        unquoted_ += *at;
      }
      cells_.push_back(std::string_view(unquoted_).substr(start));
      while (at != end && delimiter != ' ' && blank(*at)) ++at;
      if (at != end && *at != delimiter && *at != also) return Split::kStrayQuote;
    } else {
      const char* const start = at;
      while (at != end && *at != delimiter && *at != also) ++at;
      const char* stop = at;
      while (stop != start && blank(stop[-1])) --stop;
      cells_.emplace_back(start, stop - start);
    }
    if (at == end) return Split::kWhole;
  }
}

// False, with `problem_` set, unless the cells are a row. An untracked detection gets an empty id.
bool RowParser::read_row(Split outcome, StreamRow& row) {
  if (outcome != Split::kWhole) {
    problem_ = "text follows a closing quote. Write a quote inside a cell twice.";
    return false;
  }
  const size_t width = layout_.names.size();
  while (cells_.size() > width && cells_.back().empty()) cells_.pop_back();
  if (cells_.size() != width) {
    problem_ = "this row has " + std::to_string(cells_.size()) +
               (cells_.size() == 1 ? " cell" : " cells") + ", where the header has " +
               std::to_string(width) + ".";
    return false;
  }
  const std::vector<ColumnRole>& roles = layout_.position;
  row.frame_number = layout_.time == kFrame;
  row.box = roles.size() == 4;
  if (!read_time(row.time)) return false;
  double* const p = row.place;
  for (size_t k = 0; k < roles.size(); ++k) {
    if (!read_number(roles[k], p[k])) return false;
  }
  if (row.box && roles[0] == kCenterX) {
    const double dx = p[2] / 2, dy = p[3] / 2;
    p[2] = p[0] + dx, p[3] = p[1] + dy, p[0] -= dx, p[1] -= dy;
  } else if (row.box && roles[2] == kWidth) {
    p[2] += p[0], p[3] += p[1];
  }
  if (!read_text(kTrackId, row.id, id_) || !read_text(kCamera, row.camera, camera_) ||
      !read_text(kObjectClass, row.object_class, object_class_)) {
    return false;
  }
  if (!layout_.lists_untracked) return !row.id.empty() || complain(kTrackId, "");
  if (is_untracked(row.id)) row.id = {};
  return true;
}

bool RowParser::read_number(ColumnRole role, double& value) {
  if (const auto number = numerals_.read(cell(role))) {
    value = *number;
    return std::abs(value) < 1e100 || complain(role, ", which is too large");
  }
  return complain(role, Numerals::is_open(cell(role))
                            ? ", whose comma could mark decimals or thousands"
                            : ", not a finite number");
}

bool RowParser::read_time(double& value) {
  const ColumnRole role = layout_.time;
  std::string_view text = cell(role);
  if (role == kFrame) return read_number(role, value);
  const bool clock = text.substr(0, 3).find(':') != text.npos;
  const bool date = text.size() > 7 && (text[4] == '-' || text[4] == '/') && is_digit(text[3]);
  if (const auto number = clock || date ? std::nullopt : numerals_.read(text)) {
    value = *number / layout_.per_second;
    return std::abs(value) < 1e100 || complain(role, ", which is too large");
  }
  if (clock && role == kTime && layout_.has(kDate)) {
    const std::string_view day = cell(kDate);
    text = moment_.assign(day.substr(0, day.find_first_of("T "))).append(" ").append(text);
  }
  const auto stamp = read_timestamp(text, settings_.date_order);
  if (!stamp) return complain(role, ", neither a number nor a time such as 2024-03-01T08:15:00Z");
  if (!stamp->zoned && !settings_.time_zone.empty() && settings_.time_zone != "UTC")
    return complain(role, ", and a stream knows no time zones. Add the offset, as in +01:00");
  value = stamp->seconds;
  return true;
}

bool RowParser::read_text(ColumnRole role, std::string_view& text, std::string& spare) {
  if (!layout_.has(role)) return true;
  text = as_utf8(table::unescaped(cell(role)), spare);
  return text.size() <= kLongestId || complain(role, ", longer than the limit of 255 bytes");
}

bool RowParser::complain(ColumnRole role, std::string_view why) {
  problem_ = in_quotes(layout_.names[layout_.column[role]]) + " is " +
             (cell(role).empty() ? "empty" : in_quotes(cell(role)).append(why)) + ".";
  return false;
}

}  // namespace offpath
