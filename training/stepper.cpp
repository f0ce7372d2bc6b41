#include "training/stepper.hpp"

#include <algorithm>
#include <cmath>

#include "autograd/modes.hpp"
#include "autograd/node.hpp"
#include "optim/clipping.hpp"
#include "training/divergence.hpp"

namespace heed::detail {

Stepper::Stepper(const Module& model, Optimizer& optimizer, const TrainingTask& task,
                 const TrainingOptions& options)
    : model_(model), optimizer_(optimizer), task_(task), options_(options) {
  if (task.batches < 1 || !task.loss) fail("train: the task needs a loss and at least one batch");
  for (const Tensor& parameter : model.parameters()) {
    owned_.insert(Internals::origin(parameter).node.get());
  }
  std::unordered_set<const Node*> optimised;
  for (const Tensor& parameter : optimizer.parameters()) {
    optimised.insert(Internals::origin(parameter).node.get());
    if (!owned_.contains(Internals::origin(parameter).node.get())) {
      fail("train: the optimiser has a tensor of shape {} that the model does not own",
           parameter.shape());
    }
  }
  for (const auto& [name, weight] : model.named_parameters()) {
    if (weight.requires_grad() && !optimised.contains(Internals::origin(weight).node.get())) {
      untrained_.push_back(name);
    }
  }
}

LossTotal Stepper::take(int step, float rate) {
  lap("(outside the steps)");
  model_.zero_grad();
  const LossTotal total = exchange.sum(gather_gradients(step), optimizer_.parameters());
  norm_ = 0;
  if (total.count == 0) return total;

  // The gradients are those of a sum. One factor turns them into the mean's and clips them.
  double scale = 1 / static_cast<double>(total.count);
  norm_ = scale * gradient_norm(optimizer_.parameters());
  if (!std::isfinite(norm_)) {
    throw Diverged(fmt::format("train: the gradient is not finite at step {}", step));
  }
  if (options_.clip > 0) scale *= clipping_factor(norm_, options_.clip);

  optimizer_.set_rate(rate);
  optimizer_.step(static_cast<float>(scale));
  return total;
}

LossTotal Stepper::gather_gradients(int step) {
  if (epoch_of(step) != epoch_) {
    epoch_ = epoch_of(step);
    if (task_.begin_epoch) task_.begin_epoch(epoch_);
  }
  const int first = (step - 1) % steps_per_epoch() * options_.accumulate;
  const int count = std::min(options_.accumulate, task_.batches - first);

  LossTotal total;
  const Scoped<Share> share(current_share, {process_rank(), process_count()});
  Random seeds(options_.seed, step);
  for (int batch = first; batch < first + count; ++batch) {
    const Training training(seeds.bits() + process_rank());
    const Loss loss = task_.loss(batch);
    if (loss.count <= 0 && loss.item() == 0) continue;  // item() refuses a sum without its count
    const float sum = loss.sum.item();
    if (!std::isfinite(sum)) {
      throw Diverged(fmt::format("train: the loss is {} at step {}; a lower rate may help",
                                 std::isnan(sum) ? "NaN" : "infinite", step));
    }
    check_ownership(loss.sum);
    loss.sum.backward();
    total += {sum, loss.count};
  }
  return total;
}

// Such a tensor would silently be neither trained nor saved.
void Stepper::check_ownership(const Tensor& loss) const {
  for (const Node* leaf : leaves(loss)) {
    if (!leaf->frozen && !owned_.contains(leaf)) {
      fail(
          "train: the loss uses a trainable tensor of shape {} that the model does not own; adopt "
          "it with parameter() or child(), or freeze it",
          leaf->outputs[0].shape);
    }
  }
}

double steps_per_validation(const TrainingOptions& options, int steps_per_epoch) {
  if (options.validate_every > 0) return options.validate_every;
  const double epoch = steps_per_epoch;
  return epoch * std::max(1.0, std::ceil(options.validation_gap / epoch));
}

}  // namespace heed::detail
