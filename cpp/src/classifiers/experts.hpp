// The ensemble's experts. offpath/classifiers/experts/ has what each of them learns, and why.
#pragma once

#include "classifiers/field_bank.hpp"
#include "classifiers/sketch.hpp"

namespace offpath {

class Expert {
 public:
  virtual ~Expert() = default;
  // Writes a score for each class: a log-probability, on a scale and from a zero of its own.
  virtual void score(const Features& features, float* out) const = 0;
};

std::unique_ptr<Expert> make_expert(const Part& learned, int classes);

}  // namespace offpath
