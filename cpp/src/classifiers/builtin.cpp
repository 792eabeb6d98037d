#include "classifiers/classifier.hpp"

namespace offpath {

std::unique_ptr<Classifier> make_classifier(std::string_view, const Part&) { return nullptr; }

}  // namespace offpath
