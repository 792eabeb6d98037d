// What the C++ tests share. They run in a folder of models and rows that tests/native prepares.
#pragma once

#include <offpath/offpath.h>

#include <string>
#include <vector>

bool add_test(const char* name, void (*test)());
void check(bool passed, const char* what, const char* file, int line);

#define TEST(name)                                        \
  static void name();                                     \
  static const bool name##_added = add_test(#name, name); \
  static void name()
#define CHECK(...) check(bool(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define CHECK_OK(call) CHECK((call) == OFFPATH_OK)

extern const char* plugin_path;  // of the library made from cpp/examples/speeding.c

std::string contents(const std::string& path);
bool holds(const std::string& text, const std::string& part);

struct VideoFrame {
  double t;
  std::vector<offpath_point> points;
};
const std::vector<VideoFrame>& video();  // rows.csv

// A monitor of its own, closed at the end of its scope.
struct Watching {
  explicit Watching(const offpath_model* model);
  explicit Watching(const std::string& name = "default", const offpath_plugins* plugins = nullptr);
  Watching(const Watching&) = delete;
  ~Watching() { offpath_monitor_close(monitor); }

  std::string json() const;  // of `events`
  std::string update(double t, const std::vector<offpath_point>& points);
  std::string flush();
  std::string play();  // all of the video
  offpath_counters counters() const;

  offpath_monitor* monitor = nullptr;
  offpath_events events = {};
};
