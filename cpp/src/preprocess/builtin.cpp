#include "preprocess/preprocessor.hpp"

namespace offpath {

std::unique_ptr<Preprocessor> make_despike(const Part& learned);
std::unique_ptr<Preprocessor> make_kalman(const Part& learned);
std::unique_ptr<Preprocessor> make_mend(const Part& learned);

std::unique_ptr<Preprocessor> make_preprocessor(std::string_view name, const Part& learned) {
  if (name == "despike") return make_despike(learned);
  if (name == "kalman") return make_kalman(learned);
  if (name == "mend") return make_mend(learned);
  return nullptr;
}

}  // namespace offpath
