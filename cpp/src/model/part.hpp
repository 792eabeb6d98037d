// A checked view of one mapping in a model file.
//
// A model file is untrusted: its checksum may be right and its contents wrong. Every accessor
// throws ModelError unless the entry has the type, shape and range asked for, so a component that
// reads only through them cannot be led out of bounds.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace offpath {

// A C-ordered array inside the model file. It stays valid for as long as the model.
template <class T>
struct Array : std::span<const T> {
  std::vector<int> shape;
};

// The extents expected of an array; kAny accepts any extent.
using Shape = const std::vector<int>&;
inline constexpr int kAny = -1;

class Part {
 public:
  struct File;
  Part(const File& file, const void* node, std::string path);

  // A key may be a path through mappings and lists, such as "zones/0/polygon".
  bool has(std::string_view key) const;  // present and not null
  std::vector<std::string> keys() const;
  bool is_flag(std::string_view key) const;
  bool flag(std::string_view key) const;
  double number(std::string_view key, double low = -1e30, double high = 1e30) const;
  double positive(std::string_view key) const { return number(key, 1e-30); }
  float single(std::string_view key, double low, double high) const {
    return float(number(key, low, high));
  }
  int integer(std::string_view key, int low, int high) const;
  std::string text(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;
  Part child(std::string_view key) const;
  std::vector<Part> children(std::string_view key) const;

  // Arrays of float32, float64 and int32. Every element is finite, or lies in [low, high].
  Array<float> floats(std::string_view key, Shape shape) const;
  Array<double> doubles(std::string_view key, Shape shape) const;
  Array<int32_t> integers(std::string_view key, Shape shape, int low, int high) const;

  void require(bool condition, std::string_view what) const;

 private:
  template <class T>
  Array<T> array(std::string_view key, Shape shape, std::string_view dtype) const;

  const File* file_;
  const void* node_;  // a JSON value; opaque so that only the loader compiles the JSON library
  std::string path_;
};

}  // namespace offpath
