// The part of Pipeline that divides a plan into stages.

#include <fmt/core.h>

#include "executor/dataflow/pipeline.h"
#include "executor/operator/row_operators.h"
#include "parser/value/overloaded.h"
#include "planner/plan/signatures.h"

namespace weir {

class Pipeline::Builder {
 public:
  Builder(Pipeline& pipeline, std::span<const std::string> owners)
      : pipeline_(pipeline),
        plan_(pipeline.plan_),
        home_(pipeline.means_.home),
        owners_(owners),
        reader_counts_(plan_.inputs.size() + plan_.steps.size()),
        stage_of_(reader_counts_.size()),
        replaces_rows_(plan_.inputs.size()) {
    for (const Step& step : plan_.steps) {
      bool replaces = step.lifetime && (std::holds_alternative<Aggregate>(step.operation) ||
                                        std::holds_alternative<TopN>(step.operation));
      for (const size_t source : step.sources) {
        ++reader_counts_[source];
        replaces = replaces || replaces_rows_[source];
      }
      replaces_rows_.push_back(replaces);
    }
  }

  void build() {
    for (size_t source = plan_.inputs.size(); source < stage_of_.size(); ++source) {
      if (!is_row_step(step_at(source))) {
        add_stage(source, step_at(source).sources, &step_at(source));
      } else if (reader_counts_[source] != 1) {
        add_stage(source, {source}, nullptr);
      }
    }
    if (plan_.steps.empty()) add_stage(0, {0}, nullptr);
  }

 private:
  const Step& step_at(size_t source) const { return plan_.steps[source - plan_.inputs.size()]; }

  static bool is_row_step(const Step& step) {
    return std::holds_alternative<Values>(step.operation) || std::holds_alternative<Filter>(step.operation) ||
           std::holds_alternative<Project>(step.operation) || std::holds_alternative<AssignWindows>(step.operation) ||
           std::holds_alternative<Unnest>(step.operation);
  }

  std::unique_ptr<RowOperator> make_row_operator(const Step& step) const {
    if (const auto* filter = std::get_if<Filter>(&step.operation))
      return replaces_rows_[step.sources[0]] ? make_deleting_filter(*filter) : make_filter(*filter);
    if (const auto* project = std::get_if<Project>(&step.operation)) return make_project(*project);
    if (const auto* values = std::get_if<Values>(&step.operation)) return make_values(*values, step.leaves);
    if (const auto* unnest = std::get_if<Unnest>(&step.operation))
      return make_unnest(*unnest, pipeline_.means_.batch_rows);
    return make_assign_windows(std::get<AssignWindows>(step.operation), pipeline_.means_.batch_rows);
  }

  void add_stage(size_t output, const std::vector<size_t>& sources, const Step* step) {
    const size_t index = pipeline_.stages_.size();
    Stage& stage = pipeline_.stages_.emplace_back(
        Stage{std::vector<Inlet>(sources.size()), std::vector<Frontier>(sources.size()), false, step});
    for (size_t port = 0; port < sources.size(); ++port) {
      auto& steps = stage.inlets[port].steps;
      size_t source = sources[port];
      for (; source >= plan_.inputs.size() && !stage_of_[source]; source = step_at(source).sources[0])
        steps.emplace(steps.begin(), make_row_operator(step_at(source)), &pipeline_.meters_of(step_at(source)).own);
      (source < plan_.inputs.size() ? pipeline_.readers_[source] : pipeline_.stages_[stage_of_[source].value()].readers)
          .emplace_back(index, port);
    }
    stage_of_[output] = index;
    if (step != nullptr) add_operator(stage, *step);
  }

  void add_state(Stage& stage, KeyedStep step) {
    const size_t number = pipeline_.signatures_.size();
    std::string owner = owners_.empty() ? owner_prefix + sortable(number + 1) : owners_[number];
    const uint32_t version = step.state_version;
    stage.keyed = std::make_unique<KeyedStage>(std::move(step), home_.below(owner));
    pipeline_.signatures_.push_back(
        {std::move(owner), fmt::format("{}; version={} {}", state_signature(plan_, *stage.step), version,
                                       stage.keyed->state().layout_signature())});
  }

  std::unique_ptr<Sorter> make_sorter(const Sort& sort, const StepPlace& place) const {
    const size_t share = home_.store ? home_.store->memory_bytes() / 4 : SIZE_MAX;
    return std::make_unique<Sorter>(sort, place, home_, std::max(share, pipeline_.bounds_.least));
  }

  void add_operator(Stage& stage, const Step& step) {
    pipeline_.meters_of(step).stage = &stage;
    const StepPlace place{plan_, step, pipeline_.means_.batch_rows};
    std::visit(Overloaded{[&](const Sort& sort) { stage.sorter = make_sorter(sort, place); },
                          // A union's stage only gathers its inlets, and the others have no stage of their own.
                          [](const Union&) {}, [](const Scan&) {}, [](const Values&) {}, [](const Filter&) {},
                          [](const Project&) {}, [](const AssignWindows&) {}, [](const Unnest&) {},
                          [&](const auto& operation) {
                            KeyedStep keyed = make_keyed_step(operation, place);
                            add_state(stage, step.lifetime ? with_lifetime(std::move(keyed), place) : std::move(keyed));
                          }},
               step.operation);
    if (stage.aggregate() != nullptr && stage.aggregate()->window.has_bounds() &&
        (!stage.aggregate()->assigned || stage.aggregate()->window.kind != WindowKind::session))
      pipeline_.windowing_ = &stage;
  }

  Pipeline& pipeline_;
  const PhysicalPlan& plan_;
  const StateHome& home_;
  std::span<const std::string> owners_;
  /// By source.
  std::vector<size_t> reader_counts_;
  std::vector<std::optional<size_t>> stage_of_;
  /// For each input and step, whether it can give a row again whose key it has forgotten.
  std::vector<bool> replaces_rows_;
};

Pipeline::Pipeline(const PhysicalPlan& plan, Means means, std::span<const std::string> owners)
    : plan_(plan),
      means_(std::move(means)),
      readers_(plan.inputs.size()),
      scans_(plan.inputs.size()),
      meters_(plan.steps.size()) {
  constexpr size_t usual_row_bytes = 32;
  const size_t most_bytes = std::min(size_t{64} << 20U, means_.memory_bytes / 16);
  bounds_.least = means_.batch_rows * usual_row_bytes;
  bounds_.most = means_.home.store ? std::min(means_.home.store->memory_bytes() / 8, most_bytes) : most_bytes;
  Builder(*this, owners).build();
}

std::optional<std::vector<std::string>> Pipeline::owners_in(std::vector<StateSignature> stored) const {
  std::vector<std::string> owners;
  for (const StateSignature& wanted : signatures_) {
    const auto found = std::ranges::find(stored, wanted.text, &StateSignature::text);
    if (found == stored.end()) return std::nullopt;
    owners.push_back(std::move(found->owner));
    stored.erase(found);
  }
  return stored.empty() ? std::optional{std::move(owners)} : std::nullopt;
}

}  // namespace weir
