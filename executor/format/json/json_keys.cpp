#include "executor/format/json/json_keys.h"

#include "executor/expression/json_values.h"

namespace weir {
namespace {

/// An object with more keys that name nothing is a map, whose keys are not worth remembering.
constexpr size_t most_unknown_keys = 1000;

}  // namespace

JsonKeys::JsonKeys(const JsonTarget& root, RowBuilder& rows) : rows_(rows) {
  keys_.push_back({.target = &root, .survey = rows.findings().survey.get(), .sample = rows.schema().sample});
}

bool JsonKeys::has_named_a_column(size_t run, size_t row_in_run) const {
  return std::ranges::any_of(of_columns_,
                             [=](const Sightings* column) { return column->run == run && column->has(row_in_run); });
}

bool JsonKeys::have_all_named_a_column(size_t run) const {
  return std::ranges::any_of(of_columns_,
                             [run](const Sightings* column) { return column->run == run && column->has_all; });
}

JsonKeys::Object* JsonKeys::enter(Key& key) {
  const bool is_passed_over = key.target == nullptr && key.survey == nullptr;
  if (key.inner != nullptr) return is_passed_over && key.inner->unknown_keys > most_unknown_keys ? nullptr : key.inner;
  const size_t depth = key.owner != nullptr ? key.owner->depth : 0;
  if (key.owner != nullptr && ((key.target != nullptr && !key.target->is_row()) ||
                               depth >= std::min(rows_.schema().limits.json_nesting, deepest_surveyed_object)))
    return nullptr;
  if (key.survey != nullptr && key.owner != nullptr) key.survey->add_object();
  key.inner = &objects_.emplace_back(Object{key, depth + 1, {.owner = key.owner, .is_end = true}});
  if (key.target != nullptr) key.inner->by_field.resize(key.target->fields.size());
  return key.inner;
}

/// A survey lists keys in the order of their first rows. Only the general path goes row by row, so it must add them.
bool JsonKeys::attach_survey(Key& key, std::string_view name) const {
  const Key& parent = key.owner->parent;
  if (parent.survey == nullptr) return true;
  Survey* const own = parent.survey->find(name);
  if (own == nullptr || (key.owner->depth == 1 && !rows_.schema().surveys_key(name))) return own != nullptr;
  key.survey = own;
  key.sample = parent.sample != nullptr ? parent.sample->find(name) : nullptr;
  key.is_watched = key.leaf == nullptr || key.sample == nullptr || !key.sample->is_settled_as(key.target->field->type);
  return true;
}

JsonKeys::Key* JsonKeys::add(Object& object, std::string_view token, uint32_t hash) {
  std::string unescaped;
  const std::string_view name = unquoted_json(token, unescaped);
  const JsonTarget* const fields = object.parent.target;
  Key key{.owner = &object, .token = token, .target = fields != nullptr ? fields->find(name) : nullptr};
  if (key.target != nullptr && rows_.schema().wanted[key.target->leaf]) key.leaf = &rows_.leaf(key.target->leaf);
  if (!attach_survey(key, name)) return nullptr;
  if (key.target == nullptr && object.parent.survey == nullptr && ++object.unknown_keys > most_unknown_keys)
    return nullptr;
  if (key.target != nullptr) {
    Sightings*& shared = object.by_field[static_cast<size_t>(key.target - fields->fields.data())];
    if (shared == nullptr) {
      shared = &sightings_.emplace_back();
      if (object.depth == 1) of_columns_.push_back(shared);
    }
    key.sightings = shared;
  }
  object.by_token.add(hash, static_cast<EntryId>(object.keys.size()));
  return object.keys.emplace_back(&keys_.emplace_back(key));
}

}  // namespace weir
