#include "training/checkpoint.hpp"

#include <nlohmann/json.hpp>

#include "nn/io/atomic_file.hpp"

namespace heed::detail {
namespace {

// Version 2 adds "plan" and "pace". A run of set steps or epochs has neither, and stays version 1.
constexpr int checkpoint_format_version = 2;
constexpr const char* run_key = "heed_run";
constexpr std::string_view option_prefix = "heed_option ";

nlohmann::ordered_json validation_to_json(const Validation& validation) {
  nlohmann::ordered_json line = {{"step", validation.step},
                                 {"epoch", validation.epoch},
                                 {"seconds", validation.seconds},
                                 {"train_loss", validation.train_loss}};
  if (validation.valid_loss) line["valid_loss"] = *validation.valid_loss;
  if (validation.valid_score) line["valid_score"] = *validation.valid_score;
  return line;
}

Validation validation_from_json(const nlohmann::ordered_json& line) {
  Validation validation{line.at("step"), line.at("epoch"), line.at("seconds"),
                        line.at("train_loss")};
  if (line.contains("valid_loss")) validation.valid_loss = line["valid_loss"].get<double>();
  if (line.contains("valid_score")) validation.valid_score = line["valid_score"].get<double>();
  return validation;
}

std::string run_to_json(const RunState& state) {
  nlohmann::ordered_json run = {{"format_version", state.plan.empty() ? 1 : 2},
                                {"settings", state.settings},
                                {"planned_steps", state.planned_steps},
                                {"minutes", state.minutes},
                                {"step", state.step},
                                {"seconds", state.seconds},
                                {"loss_sum", state.train_loss.sum},
                                {"loss_count", state.train_loss.count},
                                {"history", nlohmann::ordered_json::array()},
                                {"kept", nlohmann::ordered_json::array()}};
  for (const Validation& line : state.history) run["history"].push_back(validation_to_json(line));
  for (const Snapshot& snapshot : state.kept) {
    run["kept"].push_back({{"step", snapshot.step}, {"merit", snapshot.merit}});
  }
  if (!state.plan.empty()) {
    run["plan"] = plan_text(state.plan);
    run["pace"] = {{"deadline", state.pace.deadline},
                   {"step_seconds", state.pace.step_seconds},
                   {"validation_steps", state.pace.validation_steps}};
  }
  return run.dump();
}

RunState run_from_json(const std::string& text, const std::string& origin) try {
  const auto run = nlohmann::ordered_json::parse(text);
  if (run.at("format_version").get<int>() > checkpoint_format_version) {
    fail("{} has a newer format; upgrade heed to resume it", origin);
  }
  RunState state{run.at("settings").get<Metadata>(),
                 run.at("planned_steps"),
                 run.at("minutes"),
                 run.at("step"),
                 run.at("seconds"),
                 {run.at("loss_sum"), run.at("loss_count")}};
  for (const auto& line : run.at("history")) state.history.push_back(validation_from_json(line));
  for (const auto& kept : run.at("kept")) state.kept.push_back({kept.at("step"), kept.at("merit")});
  if (run.contains("plan")) {
    const auto& pace = run.at("pace");
    state.pace = {pace.at("deadline"), pace.at("step_seconds"), pace.at("validation_steps")};
    try {
      state.plan = parse_plan(run["plan"].get<std::string>());
    } catch (const Error& error) {
      fail("{} is damaged: {}", origin, error.what());
    }
  }
  if (state.step < 1 || state.step > state.planned_steps ||
      state.history.empty() != state.kept.empty()) {
    fail("{} is damaged: it is at step {} of {}", origin, state.step, state.planned_steps);
  }
  return state;
} catch (const nlohmann::json::exception& error) {
  fail("{} is not a training checkpoint: {}", origin, error.what());
}

Metadata options_among(const Metadata& metadata) {
  Metadata options;
  for (const auto& [key, value] : metadata) {
    if (key.starts_with(option_prefix)) options[key.substr(option_prefix.size())] = value;
  }
  return options;
}

std::string kept_prefix(const Snapshot& snapshot) { return fmt::format("kept/{}/", snapshot.step); }

std::vector<NamedTensor> tensors_under(const std::string& prefix, const TensorFile& file) {
  std::vector<NamedTensor> found;
  for (const auto& [name, tensor] : file.tensors) {
    if (name.starts_with(prefix)) found.push_back({name.substr(prefix.size()), tensor});
  }
  return found;
}

}  // namespace

void save_checkpoint(const std::filesystem::path& path, const Module& model,
                     const Optimizer& optimizer, const RunState& state) {
  std::vector<NamedTensor> tensors;
  const auto add = [&](const std::string& prefix, const std::vector<NamedTensor>& group) {
    for (const auto& [name, tensor] : group) tensors.push_back({prefix + name, tensor});
  };
  add("model/", model.named_parameters());
  add("optimizer/", optimizer.state());
  add("average/", state.moving_average);
  for (const Snapshot& snapshot : state.kept) add(kept_prefix(snapshot), snapshot.weights);
  Metadata metadata = {{run_key, run_to_json(state)}};
  for (const auto& [name, value] : state.options) {
    metadata[fmt::format("{}{}", option_prefix, name)] = value;
  }
  save_tensors(path, tensors, metadata);
}

RunState load_checkpoint(const std::filesystem::path& path, const Module& model,
                         Optimizer& optimizer, const std::function<void(const RunState&)>& check) {
  TensorFile file = from_first(is_first_process() ? load_tensors(path) : TensorFile());
  RunState state = run_from_json(file.metadata[run_key], path.string());
  state.options = options_among(file.metadata);
  check(state);

  for (Snapshot& snapshot : state.kept) {
    // Passing through the model checks the names and shapes, and puts them in the model's order.
    assign_weights(model, tensors_under(kept_prefix(snapshot), file), path.string());
    snapshot.weights = clone_all(model.named_parameters());
  }
  assign_weights(model, tensors_under("model/", file), path.string());
  optimizer.load_state(tensors_under("optimizer/", file));
  state.moving_average = tensors_under("average/", file);
  return state;
}

Metadata options_in_checkpoint(const std::filesystem::path& path) {
  return options_among(load_tensors(path).metadata);
}

void write_log(const std::filesystem::path& path, const RunState& state) {
  std::string text;
  for (const Validation& validation : state.history) {
    nlohmann::ordered_json line = validation_to_json(validation);
    line["planned_steps"] = state.planned_steps;
    if (state.plan.size() > 1) line["plan"] = plan_text(state.plan);
    text += line.dump() + '\n';
  }
  write_atomically(path, text);
}

}  // namespace heed::detail
