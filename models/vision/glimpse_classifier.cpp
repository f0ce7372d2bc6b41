#include "models/vision/glimpse_classifier.hpp"

#include <cmath>

#include "autograd/modes.hpp"
#include "autograd/ops.hpp"
#include "models/io/save_model.hpp"
#include "nn/zoo/hard_attention.hpp"

namespace heed {
namespace {

void list_glimpse_fields(ConfigSchema& field, GlimpseClassifierConfig& config) {
  field.architecture("glimpse-classifier");
  field.labels("labels", config.labels);
  field("glimpses", config.glimpses, 1, 1024);
  field("patch", config.retina.patch, 1, 256);
  field("scales", config.retina.scales, 1, 16);
  field("zoom", config.retina.zoom, 1, 256);
  field.layer_size("hidden_size", config.hidden_size);
  field("deviation", config.deviation, 0.0009765625F, 2);
  field("wander", config.wander);
}

// One row for each glimpse, with equal weights on the pixels of one axis that it saw sharply.
AttentionLayer sharp_pixels(const std::string& name, const std::vector<double>& centres, int pixels,
                            int patch) {
  AttentionMap map{.title = name};
  for (int pixel = 0; pixel < pixels; ++pixel) map.keys.push_back(std::to_string(pixel));
  for (double centre : centres) {
    map.queries.push_back(fmt::format("glimpse {}", map.queries.size() + 1));
    const long first = std::lround(centre - patch / 2.0);
    for (int pixel = 0; pixel < pixels; ++pixel) {
      map.weights.push_back(pixel >= first && pixel < first + patch ? 1 : 0);
    }
  }
  return {name, {map}};
}

}  // namespace

GlimpseClassifier::GlimpseClassifier(const GlimpseClassifierConfig& config)
    : config_(checked_config(config, list_glimpse_fields)),
      glimpse_(child("glimpse", Glimpse(config.hidden_size, config.retina))),
      core_(child("core", GRUCell(config.hidden_size, config.hidden_size))),
      locate_(child("locate", Linear(config.hidden_size, 2))),
      baseline_(child("baseline", Linear(config.hidden_size, 1))),
      output_(child("output", Linear(config.hidden_size, std::ssize(config.labels)))) {}

GlimpseClassifier::Episode GlimpseClassifier::look(const std::vector<Encoded>& batch) const {
  const Tensor images = stack_along(each(batch, &Encoded::pixels), 0);
  const Shape places{images.size(0), 2};
  Random fixed(0);
  Random* exploring = training_random();

  Episode episode{{}, {zeros(places)}, {}, {}};
  Tensor state = core_(glimpse_(images, episode.locations[0])).hidden;  // [B, hidden]
  for (int t = 1; t < config_.glimpses; ++t) {
    const Tensor aim = tanh(locate_(state));
    Tensor location = aim.detach();
    if (config_.wander) {
      location = 2 * rand(places, exploring != nullptr ? *exploring : fixed) - 1;
    } else if (exploring != nullptr) {
      location = location + config_.deviation * randn(places, *exploring);
      episode.log_probabilities.push_back(-0.5F *
                                          sum(square((location - aim) / config_.deviation), 1));
      episode.baselines.push_back(squeeze(baseline_(state.detach()), 1));
    }
    episode.locations.push_back(clamp(location, -1, 1));
    state = core_(glimpse_(images, episode.locations.back()), {state}).hidden;
  }
  episode.logits = output_(state);
  return episode;
}

// Three terms: to name what was seen, to look where that paid, and to foresee the reward.
Loss GlimpseClassifier::loss(const std::vector<Encoded>& batch) const {
  const Episode episode = look(batch);
  const Ids labels(each(batch, &Encoded::label));
  Loss loss = cross_entropy(episode.logits, labels);
  const Tensor reward = to_tensor(argmax(episode.logits) == labels);
  for (std::size_t t = 0; t < episode.baselines.size(); ++t) {
    loss.sum = loss.sum + reinforce(episode.log_probabilities[t], reward, episode.baselines[t]) +
               mse_loss(episode.baselines[t], reward).sum;
  }
  return loss;
}

int GlimpseClassifier::count_right(const std::vector<Encoded>& batch) const {
  return count_true(argmax(look(batch).logits) == Ids(each(batch, &Encoded::label)));
}

GlimpseClassifier::Encoded GlimpseClassifier::encode(const LabelledImage& example) const {
  if (example.pixels.rank() != 2) {
    detail::fail("expected an image [height, width], got {}", example.pixels.shape());
  }
  return {example.pixels, detail::label_index(config_.labels, example.label)};
}

GlimpsePath GlimpseClassifier::path(const Tensor& pixels) const {
  const Inference inference;
  return path_of(look({encode({pixels})}), pixels);
}

GlimpsePath GlimpseClassifier::path_of(const Episode& episode, const Tensor& pixels) const {
  GlimpsePath path{pixels.size(1), pixels.to_vector(), config_.retina.patch};
  path.title = detail::predict_label(episode.logits, config_.labels).answer;
  for (const Tensor& location : episode.locations) {
    path.x.push_back((location.at({0, 0}) + 1.0) / 2 * pixels.size(1));
    path.y.push_back((location.at({0, 1}) + 1.0) / 2 * pixels.size(0));
  }
  return path;
}

Prediction GlimpseClassifier::predict(const Tensor& pixels) const {
  const Inference inference;
  const Episode episode = look({encode({pixels})});
  Prediction prediction = detail::predict_label(episode.logits, config_.labels);
  const GlimpsePath seen = path_of(episode, pixels);
  prediction.attention = {prediction.answer,
                          {sharp_pixels("rows", seen.y, pixels.size(0), seen.patch),
                           sharp_pixels("columns", seen.x, pixels.size(1), seen.patch)}};
  return prediction;
}

GlimpseClassifier GlimpseClassifier::load(const std::filesystem::path& folder) {
  return load_model<GlimpseClassifier>(folder, list_glimpse_fields);
}

void GlimpseClassifier::save(const std::filesystem::path& folder) const {
  save_model(folder, *this, config_, list_glimpse_fields);
}

}  // namespace heed
