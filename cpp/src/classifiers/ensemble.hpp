// The default classifier: vector fields and other experts, pooled with learned weights.
#pragma once

#include <array>

#include "classifiers/classifier.hpp"
#include "classifiers/experts.hpp"
#include "classifiers/field_bank.hpp"

namespace offpath {

// How far a track counts as young, as mature and as ended. Each phase has its own weights.
using Phases = std::array<float, 3>;

// The experts, without the weights. A track's state is the fields' and then a Sketch.
class Panel {
 public:
  explicit Panel(const Part& learned);

  size_t state_size() const { return bank_.state_size() + sizeof(Sketch); }
  size_t classes() const { return bank_.classes(); }
  size_t size() const { return 1 + experts_.size(); }

  void advance(const Batch& batch) const;  // from a track's first point on
  void end(const Batch& batch) const;

  Phases phases(void* state) const;

  // Calls hear(expert, scores) for each expert, the fields first. The best class scores 0.
  template <class Hear>
  void consult(void* state, Hear&& hear) const {
    const Features features = sketch(state).describe(scales_);
    float scores[kMaxClasses];
    for (size_t expert = 0; expert < size(); ++expert) {
      score(expert, state, features, scores);
      hear(expert, scores);
    }
  }

 private:
  Sketch& sketch(void* state) const;
  void score(size_t expert, void* state, const Features& features, float* out) const;

  FieldBank bank_;
  Sketch::Scales scales_;
  float mature_age_, least_score_;
  std::vector<std::unique_ptr<Expert>> experts_;
};

class Ensemble final : public Classifier {
 public:
  explicit Ensemble(const Part& learned);

  size_t state_size() const override { return panel_.state_size(); }
  size_t classes() const override { return panel_.classes(); }

  void start(const Batch& batch) const override { panel_.advance(batch); }
  void advance(const Batch& batch) const override { panel_.advance(batch); }
  void end(const Batch& batch) const override { panel_.end(batch); }
  void probabilities(const Batch& batch, float* out) const override;

 private:
  Panel panel_;
  Array<float> weights_;  // shape (experts, phases)
  Array<float> biases_;   // shape (classes, phases)
  float doubt_;           // the probability that is spread evenly over the classes
};

}  // namespace offpath
