#include "classifiers/ensemble.hpp"
#include "classifiers/vector_fields.hpp"

namespace offpath {

std::unique_ptr<Classifier> make_classifier(std::string_view name, const Part& learned) {
  if (name == "ensemble") return std::make_unique<Ensemble>(learned);
  if (name == "vector_fields") return std::make_unique<VectorFields>(learned);
  return nullptr;
}

}  // namespace offpath
