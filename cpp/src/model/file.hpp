// The model file: safetensors, with one metadata entry that holds the model's JSON.
//
// That JSON opens with the format's version and a CRC-32 of every other byte of the file. In it,
// {"$array": NAME} stands for a tensor.
#pragma once

#include "model/part.hpp"

namespace offpath {

inline constexpr int kFormatVersion = 2;
inline constexpr size_t kLargestModel = size_t{1} << 30;  // bytes

// Throws FileError. Stops early on what is no model or too large, which ModelFile then refuses.
std::string read_model_bytes(const std::string& path);

class ModelFile {
 public:
  // Copies the bytes. Throws ModelError unless they are a whole model that this version can read.
  explicit ModelFile(std::string_view bytes);
  ~ModelFile();

  // Fills in the checksum of a newly written file.
  static void seal(std::string& bytes);

  // The format that the file was written in. Its document has been upgraded since.
  int version() const { return version_; }

  Part root() const;
  std::string document_json() const;  // with the keys of every mapping sorted

 private:
  std::unique_ptr<Part::File> file_;
  int version_;
};

}  // namespace offpath
