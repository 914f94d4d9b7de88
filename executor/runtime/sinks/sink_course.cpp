#include "executor/runtime/sinks/sink_course.h"

#include <fmt/core.h>

#include "executor/platform/random_name.h"

namespace weir {
namespace {

/// Whether the position is of a state that the sink's rows have been in, perhaps under a sink that was dropped since.
bool is_earlier_state(const SinkPosition& position, const SinkRecord& record, const Lineage& lineage) {
  return std::ranges::count(record.generations, position.generation) > 0 &&
         lineage.includes(position.run, position.position);
}

class CourseChooser {
 public:
  explicit CourseChooser(const SinkSituation& situation)
      : the_(situation),
        record_(situation.record),
        stored_(situation.target.position),
        appends_(situation.definition.appends()) {}

  SinkCourse choose() const {
    if (the_.traits.holds == SinkTraits::Holds::nothing) return for_unreadable_target();
    if (the_.mandate == Mandate::erase) return {Step::sweep_all, the_.now, {}, false, suffix_beside_stored_rows()};
    if (const std::optional<SinkCourse> course = is_own() ? for_own_target() : std::nullopt) return *course;
    if (appends_ && keeps() && (stored_ || !the_.target.is_empty)) return append_after_others();
    if (the_.target.is_empty) return fill(Step::none);
    if (keeps()) return fill(Step::protect);
    if (appends_ && the_.mandate == Mandate::none && the_.origin.rereads_input && last_shared())
      throw input_comes_again();
    return fill(the_.mandate == Mandate::begin ? Step::none : Step::survey);
  }

 private:
  using Step = SinkCourse::Step;

  bool keeps() const { return record_.choice == ExistingRows::keep; }
  bool has_one_row() const { return the_.definition.shape.full_key().empty(); }
  bool has_own_generation() const {
    return stored_ && std::ranges::count(record_.generations, stored_->generation) > 0;
  }

  /// What an earlier sink of the same rows has stored counts only where it keeps them from being appended again.
  bool is_own() const {
    if (!stored_ || stored_->position > the_.now) return false;
    return (appends_ && keeps() ? is_earlier_state : is_own_position)(*stored_, record_, the_.lineage);
  }

  /// The last position that the target and this server have in common, if the target holds this view's rows.
  std::optional<LogPosition> last_shared() const {
    return has_own_generation() ? the_.lineage.last_shared(stored_->run, stored_->position) : std::nullopt;
  }

  std::string suffix_beside_stored_rows() const {
    if (the_.target.is_empty || (!appends_ && !has_one_row())) return "";
    // A view's only row has no key by which it could replace a row that is kept, unless that is its own.
    const bool is_related =
        has_own_generation() && (last_shared() || the_.lineage.includes(stored_->run, stored_->position));
    if (appends_ || (keeps() && !is_related)) return '.' + random_name();
    return stored_ ? stored_->key_suffix : "";
  }

  SinkCourse for_unreadable_target() const {
    const bool goes_on = is_own() && (appends_ || stored_->position >= the_.complete_from);
    return goes_on ? SinkCourse{Step::none, stored_->position, stored_->position} : SinkCourse{};
  }

  /// Takes the target over, and writes every row of the view.
  SinkCourse fill(Step first_step) const {
    const LogPosition remembered = record_.memory ? record_.memory->position.position : LogPosition{};
    return {first_step, std::max(remembered, the_.origin.created_at), {}, true, suffix_beside_stored_rows()};
  }

  SinkCourse append_from(LogPosition position, std::string suffix) const {
    return {Step::none, the_.now, position, true, std::move(suffix)};
  }

  std::optional<SinkCourse> for_own_target() const {
    if (the_.target.is_empty && !appends_) return std::nullopt;
    const LogPosition reached = stored_->position;
    const LogPosition erasures_since = std::max(reached, record_.first_created_at);
    if (record_.replacement && reached < record_.replacement->at) return after_replacement(erasures_since);
    if (appends_ && reached != LogPosition{} && reached < the_.origin.view_created_at) return after_earlier_view();
    const bool needs_all_rows = !appends_ && !the_.target.missing_columns.empty();
    const bool knows_erasures = appends_ || keeps() || erasures_since >= the_.erasures_complete_from;
    return SinkCourse{knows_erasures ? Step::none : Step::survey_lacking, erasures_since,
                      needs_all_rows ? LogPosition{} : reached, needs_all_rows, stored_->key_suffix};
  }

  std::optional<SinkCourse> after_replacement(LogPosition reached) const {
    const LogPosition replaced_at = record_.replacement->at;
    if (reached < record_.replacement->covered_from) {
      if (appends_) return std::nullopt;
      return SinkCourse{keeps() ? Step::none : Step::survey_lacking, replaced_at, {}, false, stored_->key_suffix};
    }
    if (the_.traits.holds == SinkTraits::Holds::lines) return append_from(replaced_at, "");
    // It is the same after a crash, so that rows which are written again get the same keys.
    const std::string suffix =
        fmt::format(".{:016x}", hash_bytes(the_.lineage.run_at(replaced_at) + sortable(replaced_at)));
    return SinkCourse{
        Step::sweep_retired, replaced_at, {}, false, appends_ && !the_.target.is_empty ? suffix : stored_->key_suffix};
  }

  /// The target has rows of a view that ran the same query and was dropped. The present view has computed them again.
  std::optional<SinkCourse> after_earlier_view() const {
    const bool has_them_all = the_.origin.last_input && stored_->position >= *the_.origin.last_input;
    if (has_them_all) return append_from(the_.origin.created_at, suffix_beside_stored_rows());
    if (the_.mandate == Mandate::keep) return append_from(the_.now, suffix_beside_stored_rows());
    throw cannot_tell_what_is_written();
  }

  /// For a sink that appends and keeps, when the target does not have its position.
  SinkCourse append_after_others() const {
    const std::string suffix = suffix_beside_stored_rows();
    const bool is_told = the_.mandate == Mandate::keep;
    if (!record_.memory) {
      if (the_.mandate == Mandate::none && !the_.target.is_empty) throw cannot_tell_what_is_written();
      return append_from({}, suffix);
    }
    const LogPosition remembered = record_.memory->position.position;
    if (const std::optional<LogPosition> shared = last_shared(); shared && *shared >= remembered) {
      if (the_.origin.rereads_input && !is_told) throw input_comes_again();
      return append_from(*shared, suffix);
    }
    if (the_.target.is_empty) return append_from({}, suffix);
    if (the_.is_memory_exact) return append_from(remembered, suffix);
    if (is_told) return append_from(the_.now, suffix);
    throw cannot_tell_what_is_written();
  }

  Obstacle cannot_tell_what_is_written() const {
    return Obstacle(
        fmt::format("it is not known which of the view's rows {} already holds, so appending them could repeat some. "
                    "With ALTER SINK, set "
                    "'existing-rows' = 'keep' to append only the rows that are still to come, or 'existing-rows' = "
                    "'delete' to write it afresh",
                    the_.traits.description));
  }

  Obstacle input_comes_again() const {
    return Obstacle(fmt::format(
        "{} holds rows from after this server's state, and the server will read their input again. With ALTER SINK, "
        "set "
        "'existing-rows' = 'delete' to take those rows back, or 'existing-rows' = 'keep' to append them a second time",
        the_.traits.description));
  }

  const SinkSituation& the_;
  const SinkRecord& record_;
  const std::optional<SinkPosition>& stored_;
  bool appends_;
};

}  // namespace

bool is_own_position(const SinkPosition& position, const SinkRecord& record, const Lineage& lineage) {
  return is_earlier_state(position, record, lineage) &&
         (position.position == LogPosition{} || position.position >= record.first_created_at);
}

SinkCourse choose_course(const SinkSituation& situation) { return CourseChooser(situation).choose(); }

}  // namespace weir
