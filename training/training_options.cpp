#include "training/plan.hpp"
#include "training/run_folder.hpp"
#include "training/train.hpp"

namespace heed::detail {

void check_options(const TrainingOptions& options) {
  const auto at_least = [](int least, int value, const char* what) {
    if (value < least) fail("train: {} must be at least {}, got {}", what, least, value);
  };
  at_least(1, options.epochs, "epochs");
  at_least(0, options.steps, "steps");
  at_least(1, options.accumulate, "accumulate");
  at_least(0, options.schedule.warmup, "warmup");
  at_least(0, options.validation_gap, "validation_gap");
  at_least(0, options.validate_every, "validate_every");
  at_least(0, options.patience, "patience");
  at_least(1, options.average, "average");
  check_not_negative(options.minutes, "train", "minutes");
  check_not_negative(options.clip, "train", "clip");
  check_fraction(options.moving_average, "train", "moving_average");
  check_plan(options.plan);
  if (options.folder.empty()) {
    if (options.resume) fail("train: resuming needs a folder");
  } else if (is_first_process()) {
    check_run_folder(options.folder, options.resume);
  }
}

}  // namespace heed::detail
