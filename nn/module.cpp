#include "nn/module.hpp"

#include <algorithm>
#include <cmath>
#include <typeinfo>
#include <unordered_set>
#include <utility>

#include "autograd/kernels/update.hpp"
#include "autograd/node.hpp"

namespace heed {

using detail::fail;
using detail::ModuleRecord;

namespace {

const detail::Node* node_of(const Tensor& x) { return detail::Internals::origin(x).node.get(); }

// An error that names its layer already.
struct LayerError : Error {
  using Error::Error;
};

// The module's dotted name within the outermost module that owns it, or "" if none does.
std::string full_name(const ModuleRecord& module) {
  const std::shared_ptr<const ModuleRecord> parent = module.parent.lock();
  if (!parent) return "";
  const auto entry = std::ranges::find(parent->entries, &module,
                                       [](const ModuleRecord::Entry& e) { return e.child.get(); });
  const std::string outer = full_name(*parent);
  return outer.empty() ? entry->name : outer + "." + entry->name;
}

void add_entry(ModuleRecord& record, ModuleRecord::Entry entry) {
  if (entry.name.empty()) fail("Module: a parameter or child needs a name");
  for (const ModuleRecord::Entry& other : record.entries) {
    // "a" beside "a.b" could give two parameters one dotted name.
    if ((other.name + ".").starts_with(entry.name + ".") ||
        entry.name.starts_with(other.name + ".")) {
      fail("Module: the name \"{}\" is used twice", std::min(entry.name, other.name));
    }
  }
  record.entries.push_back(std::move(entry));
}

}  // namespace

Module::Module() : record_(std::make_shared<ModuleRecord>()) {}

Module& Module::operator=(Module&& other) noexcept {
  const std::shared_ptr<ModuleRecord> parent = record_ ? record_->parent.lock() : nullptr;
  if (parent && other.record_ && other.record_->parent.expired()) {
    for (ModuleRecord::Entry& entry : parent->entries) {
      if (entry.child == record_) entry.child = other.record_;
    }
    other.record_->parent = std::exchange(record_->parent, {});
  }
  record_ = std::move(other.record_);
  return *this;
}

ModuleRecord& ModuleRecord::of(const Module& module) {
  if (!module.record_) fail("Module: this module has been moved from");
  return *module.record_;
}

Tensor Module::parameter(const std::string& name, const Tensor& initial) {
  if (!initial.defined()) fail("Module: parameter \"{}\" is undefined", name);
  const bool tied = node_of(initial) != nullptr && node_of(initial)->is_leaf();
  Tensor leaf = tied ? initial : trainable(initial.clone());
  add_entry(ModuleRecord::of(*this), {name, leaf, nullptr});
  return leaf;
}

void Module::adopt(const std::string& name, const Module& module) {
  if (!module.record_) fail("Module: child \"{}\" has been moved from", name);
  add_entry(ModuleRecord::of(*this), {name, {}, module.record_});
  module.record_->parent = record_;
}

void Module::add_hook_point(const std::string& name) {
  std::vector<std::string>& points = ModuleRecord::of(*this).hook_points;
  if (name.empty()) fail("Module: a hook point needs a name");
  if (std::ranges::count(points, name) == 0) points.push_back(name);
}

Tensor Module::hook_point(std::string_view name, const Tensor& x) const {
  return detail::run_hooks(record_.get(), name, x);
}

std::vector<NamedTensor> Module::named_parameters() const {
  std::vector<NamedTensor> named = detail::parameters_with_aliases(*this);
  std::unordered_set<const detail::Node*> seen;
  std::erase_if(named,
                [&](const NamedTensor& p) { return !seen.insert(node_of(p.tensor)).second; });
  return named;
}

std::vector<Tensor> Module::parameters() const {
  std::vector<Tensor> tensors;
  for (const NamedTensor& p : named_parameters()) tensors.push_back(p.tensor);
  return tensors;
}

std::int64_t Module::parameter_count() const {
  std::int64_t count = 0;
  for (const Tensor& p : parameters()) count += p.numel();
  return count;
}

void Module::freeze() const {
  for (const Tensor& p : parameters()) p.set_requires_grad(false);
}

void Module::unfreeze() const {
  for (const Tensor& p : parameters()) p.set_requires_grad(true);
}

void Module::zero_grad() const {
  for (const Tensor& p : parameters()) p.zero_grad();
}

std::string Module::summary() const {
  const std::vector<NamedTensor> named = named_parameters();
  std::size_t width = 9;
  bool after_backward = false;
  for (const NamedTensor& p : named) {
    width = std::max(width, p.name.size());
    after_backward |= p.tensor.grad().defined();
  }
  const auto row = [&](const std::string& name, const std::string& shape, const auto& count,
                       const std::string& note) {
    return fmt::format("{:<{}}  {:<14} {:>10}{}{}", name, width, shape, count,
                       note.empty() ? "" : "  ", note);
  };
  std::string table =
      row("parameter", "shape", "count", after_backward ? "gradient norm" : "") + "\n";
  for (const auto& [name, p] : named) {
    std::string note = !p.requires_grad() ? "frozen" : after_backward ? "never reached" : "";
    if (const Tensor g = p.grad(); g.defined()) {
      note = fmt::format("{:.3g}", std::sqrt(detail::sum_of_squares(g.data(), g.numel())));
    }
    table += row(name, to_string(p.shape()), p.numel(), note) + "\n";
  }
  return table + row("total", "", parameter_count(), "");
}

std::string to_string(const Module& module) { return module.summary(); }

GradientCheck check_gradients(const std::function<Tensor()>& function, const Module& module,
                              const GradientCheckOptions& options) {
  std::vector<NamedTensor> named = module.named_parameters();
  std::erase_if(named, [](const NamedTensor& p) { return !p.tensor.requires_grad(); });
  return detail::check_named_gradients(function, named, options);
}

void detail::for_each_entry(
    const ModuleRecord& record, const std::string& prefix,
    const std::function<void(const std::string&, const ModuleRecord::Entry&)>& visit) {
  for (const ModuleRecord::Entry& entry : record.entries) {
    visit(prefix + entry.name, entry);
    if (entry.child) for_each_entry(*entry.child, prefix + entry.name + ".", visit);
  }
}

// Only a plain Error is renamed, so that a handler for a type derived from it still catches that.
void detail::rethrow_from_layer(const ModuleRecord* module, const Error& error) {
  if (module == nullptr || typeid(error) != typeid(Error)) throw;
  fail_in_layer(*module, error.what());
}

void detail::fail_in_layer(const ModuleRecord& module, const std::string& message) {
  const std::string name = full_name(module);
  if (name.empty()) throw Error(message);
  throw LayerError(fmt::format("{}: {}", name, message));
}

std::vector<NamedTensor> detail::parameters_with_aliases(const Module& module) {
  std::vector<NamedTensor> named;
  for_each_entry(ModuleRecord::of(module), "", [&](const std::string& name, const auto& entry) {
    if (!entry.child) named.push_back({name, entry.parameter});
  });
  return named;
}

std::string detail::name_within(const Module& whole, const ModuleRecord* part) {
  std::string found;
  for_each_entry(ModuleRecord::of(whole), "", [&](const std::string& name, const auto& entry) {
    if (found.empty() && entry.child.get() == part) found = name;
  });
  return found;
}

int detail::positive(int size, const char* layer, const char* what) {
  if (size <= 0) fail("{}: {} must be positive, got {}", layer, what, size);
  return size;
}

}  // namespace heed
