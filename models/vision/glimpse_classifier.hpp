#pragma once

#include <filesystem>

#include "models/prediction.hpp"
#include "nn/losses.hpp"
#include "nn/recurrent_cell.hpp"
#include "nn/zoo/glimpse.hpp"
#include "viz/glimpse_path.hpp"

namespace heed {

struct LabelledImage {
  Tensor pixels = {};  // [height, width], from 0 to 1
  std::string label = {};
};

struct GlimpseClassifierConfig {
  std::vector<std::string> labels = {};
  int glimpses = 3;  // the first is at the centre
  RetinaOptions retina = {};
  int hidden_size = 64;
  float deviation = 0.15F;  // of the noise with which training explores
  bool wander = false;      // look at random places instead, for comparison
};

// The recurrent model of visual attention (Mnih et al., 2014). It never sees a whole image sharply.
// It takes a glimpse, updates its state, chooses where to look next, and in the end names what it
// saw. Where to look is learned by REINFORCE, with a reward of 1 for the right name.
class GlimpseClassifier : public Module {
 public:
  explicit GlimpseClassifier(const GlimpseClassifierConfig& config);
  static GlimpseClassifier load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;
  const GlimpseClassifierConfig& config() const { return config_; }

  // pixels [height, width].
  // Its attention has a row for each glimpse, with the columns and rows that were seen sharply.
  Prediction predict(const Tensor& pixels) const;
  GlimpsePath path(const Tensor& pixels) const;  // for to_svg()

  struct Encoded {
    Tensor pixels;
    int label = 0;
  };
  Encoded encode(const LabelledImage& example) const;
  Loss loss(const std::vector<Encoded>& batch) const;
  int count_right(const std::vector<Encoded>& batch) const;

 private:
  struct Episode {
    Tensor logits;                                     // [B, labels]
    std::vector<Tensor> locations;                     // [B, 2] for each glimpse
    std::vector<Tensor> log_probabilities, baselines;  // [B] for each location that was chosen
  };
  Episode look(const std::vector<Encoded>& batch) const;
  GlimpsePath path_of(const Episode& episode, const Tensor& pixels) const;

  GlimpseClassifierConfig config_;
  Glimpse glimpse_;
  GRUCell core_;
  Linear locate_, baseline_, output_;
};

}  // namespace heed
