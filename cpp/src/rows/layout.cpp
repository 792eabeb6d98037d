#include "rows/layout.hpp"

#include <algorithm>

#include "rows/text.hpp"

namespace offpath {
namespace {

using Roles = std::vector<ColumnRole>;

constexpr std::string_view kPoint =
    "? pos? ?pos position? ?position ?coord ?coordinate coord? foot? ?foot world? local?";
constexpr std::string_view kCenter = "center? ?center centre? ?centre c? ?c centroid? ?centroid";

std::vector<std::string> words(std::string_view text, char axis = '?') {
  std::vector<std::string> found(1);
  for (const char letter : text) {
    if (letter == ' ') {
      found.emplace_back();
    } else {
      found.back() += letter == '?' ? axis : letter;
    }
  }
  return found;
}

std::vector<std::string> side(std::string_view text) {
  std::vector<std::string> found;
  for (const std::string& name : words(text)) {
    for (const char* prefix : {"", "bb", "bbox", "box"}) found.push_back(prefix + name);
  }
  return found;
}

// In lower case, with letters and digits only. Of two in one header, the earlier here is taken.
std::vector<std::string> usual_names(ColumnRole role) {
  switch (role) {  // clang-format off
    case kTrackId:
      return words("trackid trackerid trackingid trajid trajectoryid objectid objid pedestrianid "
                   "pedid personid vehicleid agentid targetid track trajectory particle tid id");
    case kTime: return words("t timestamp time datetime ts frametime utctime epoch unixtime seconds");
    case kDate: return words("date");
    case kFrame: return words("frame frameid framenumber framenum frameno framenr frameindex frameidx");
    case kX: return words(std::string(kPoint) + " easting", 'x');
    case kY: return words(std::string(kPoint) + " northing", 'y');
    case kLon: return words("lon longitude lng long");
    case kLat: return words("lat latitude");
    case kLeft: return side("left xmin minx x1 xtl");
    case kTop: return side("top ymin miny y1 ytl");
    case kRight: return side("right xmax maxx x2 xbr");
    case kBottom: return side("bottom ymax maxy y2 ybr");
    case kCenterX: return words(kCenter, 'x');
    case kCenterY: return words(kCenter, 'y');
    case kWidth: return side("width w");
    case kHeight: return side("height h");
    case kLabel: return words("label activity");
    case kTruth: return words("truth");
    case kObjectClass: return words("objectclass classname class objecttype agenttype category classid cls");
    case kConfidence: return words("confidence conf detconf detectionconfidence score detscore");
    case kClock: return words("clock clocktime wallclock walltime");
    default: return words("camera cameraid cameraname cam camid sensorid sensor");
  }  // clang-format on
}

std::string key_of(std::string_view name) {
  std::string key;
  for (const char letter : name) {
    const char small = lower(letter);
    if (is_digit(small) || (small >= 'a' && small <= 'z') || uint8_t(small) >= 0x80) key += small;
  }
  return key;
}

// Parts a name such as "x (m)" or "time_ms" into the keys of its stem and its unit.
std::pair<std::string, std::string> stem_and_unit(std::string_view name) {
  static const auto units = words("s sec secs ms us ns m cm mm ft px deg utc");
  const bool bracketed = name.ends_with(')') || name.ends_with(']');
  const size_t cut = bracketed ? name.find_first_of("([", 1) : name.find_last_of(" _");
  if (cut == name.npos) return {};
  const std::string unit = key_of(name.substr(cut));
  if (!bracketed && std::ranges::find(units, unit) == units.end()) return {};
  return {key_of(name.substr(0, cut)), unit};
}

// The role that a name stands for and its rank among that role's names, or null.
const std::pair<ColumnRole, int>* usual_role(std::string_view name) {
  static const auto roles = [] {
    std::map<std::string, std::pair<ColumnRole, int>> all;
    for (int role = 0; role < kRoles; ++role) {
      int rank = 0;
      for (const std::string& key : usual_names(ColumnRole(role)))
        all[key] = {ColumnRole(role), rank++};
    }
    return all;
  }();
  auto found = roles.find(key_of(name));
  if (found == roles.end()) found = roles.find(stem_and_unit(name).first);
  return found == roles.end() ? nullptr : &found->second;
}

int column_named(const std::vector<std::string>& names, const std::string& wanted) {
  auto found = std::ranges::find(names, wanted);
  if (found == names.end()) found = std::ranges::find(names, key_of(wanted), key_of);
  return wanted.empty() || found == names.end() ? Layout::kAbsent : int(found - names.begin());
}

std::string lacking(const Layout& layout, std::string_view what, ColumnRole role) {
  std::string listed;
  for (size_t at = 0; at < std::min<size_t>(layout.names.size(), 12); ++at)
    listed += (at ? ", " : "") + in_quotes(layout.names[at]);
  return "no column for " + std::string(what) + " among " + listed +
         ". Add it, or say which it is with --column " + std::string(kRoleNames[role]) + "=NAME.";
}

}  // namespace

std::optional<double> units_in_a_second(std::string_view unit) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"s", 1},    {"ms", 1e3},       {"us", 1e6},      {"\u00b5s", 1e6},
      {"ns", 1e9}, {"min", 1.0 / 60}, {"h", 1.0 / 3600}};
  for (const auto& [name, count] : kUnits) {
    if (name == unit) return count;
  }
  return {};
}

std::string unit_in(std::string_view name) { return stem_and_unit(name).second; }

Layout::Layout(std::span<const std::string_view> header, const InputSettings& settings)
    : names(header.begin(), header.end()) {
  column.fill(kAbsent);
  std::array<bool, kRoles> ignored = {};
  for (int role = 0; role < kRoles; ++role) {
    const auto wanted = settings.columns.find(kRoleNames[role]);
    if (wanted == settings.columns.end()) continue;
    column[role] = column_named(names, wanted->second);
    mapped[role] = has(ColumnRole(role));
    ignored[role] = wanted->second.empty();
  }
  const auto taken = column;
  std::array<int, kRoles> ranks = {};
  std::vector<int> times;
  for (int at = 0; at < int(names.size()); ++at) {
    const auto* usual = usual_role(names[at]);
    if (!usual || std::ranges::find(taken, at) != taken.end()) continue;
    const auto [role, rank] = *usual;
    if (role == kTime) times.push_back(at);
    if (mapped[role] || ignored[role] || (has(role) && ranks[role] <= rank)) continue;
    column[role] = at, ranks[role] = rank;
  }
  known = int(kRoles - std::ranges::count(column, kAbsent));

  // The first complete set of roles, among those that the mapping favours most.
  const auto choose = [&](const std::vector<Roles>& options) {
    Roles best;
    ptrdiff_t most = -1;
    for (const Roles& roles : options) {
      const auto named =
          std::ranges::count_if(roles, [&](ColumnRole role) { return mapped[role]; });
      if (named > most && std::ranges::all_of(roles, [&](ColumnRole role) { return has(role); }))
        best = roles, most = named;
    }
    return best;
  };
  read = settings.frames_first && has(kFrame) && !mapped[kTime]
             ? Roles{kFrame}
             : choose({{kTime}, {kFrame}, {kDate}});
  position = choose({settings.geographic ? Roles{kLon, kLat} : Roles{kX, kY},
                     {kX, kY},
                     {kLeft, kTop, kRight, kBottom},
                     {kLeft, kTop, kWidth, kHeight},
                     {kCenterX, kCenterY, kWidth, kHeight},
                     {kCenterX, kCenterY},
                     {kLon, kLat}});
  if (position.empty()) problem = has(kX) ? lacking(*this, "y", kY) : lacking(*this, "x", kX);
  if (read.empty()) problem = lacking(*this, "the time (t or frame)", kTime);
  if (!has(kTrackId)) problem = lacking(*this, "a track's id (track_id)", kTrackId);
  if (!problem.empty()) return;

  time = read[0];
  per_second = units_in_a_second(unit_in(name(time))).value_or(1);
  box = position.size() == 4 ? position
                             : choose({{kLeft, kTop, kRight, kBottom},
                                       {kLeft, kTop, kWidth, kHeight},
                                       {kCenterX, kCenterY, kWidth, kHeight}});
  lists_untracked = !box.empty() || key_of(name(kTrackId)) == "trackerid";
  std::erase(times, column[time]);  // another column of times may tell the time of day
  if (!has(kClock) && !ignored[kClock] && !times.empty()) column[kClock] = times[0];
  read.insert(read.end(), position.begin(), position.end());
  read.insert(read.end(), {kTrackId, kLabel, kTruth, kObjectClass, kCamera});
  for (const ColumnRole role : read) {
    if (!has(role)) continue;
    const std::string& title = name(role);
    if ((mapped[role] ? std::ranges::count(names, title)
                      : std::ranges::count(names, key_of(title), key_of)) > 1) {
      problem = "several columns are named " + in_quotes(title) + ". Rename all but one.";
    }
  }
  read.insert(read.end(), box.begin(), box.end());
  read.insert(read.end(), {kDate, kConfidence, kClock});
  if (has(kLon) && has(kLat)) read.insert(read.end(), {kLon, kLat});
  std::erase_if(read, [&](ColumnRole role) { return !has(role); });
  std::ranges::sort(read);
  read.erase(std::unique(read.begin(), read.end()), read.end());
}

}  // namespace offpath
