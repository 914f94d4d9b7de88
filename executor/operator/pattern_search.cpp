#include "executor/operator/pattern_search.h"

#include <fmt/core.h>

#include "parser/value/text.h"

namespace weir {
namespace {

constexpr uint64_t bit_of(size_t number) { return uint64_t{1} << number; }

void write_path(const PatternPath& path, ByteWriter& out) {
  out.fixed(path.state);
  out.count(path.runs.size());
  for (const PatternPath::Run& run : path.runs) out.fixed(run);
}

PatternPath read_path(ByteReader& in, const Match& plan, size_t most_rows) {
  PatternPath path{in.fixed<uint32_t>()};
  for (size_t count = in.count(); count > 0; --count) {
    const auto run = in.fixed<PatternPath::Run>();
    if (run.variable >= plan.variables.size() || run.end <= path.size() || run.end > most_rows) throw DamagedRecord();
    path.runs.push_back(run);
  }
  if (path.state >= plan.program.states.size() || path.runs.empty()) throw DamagedRecord();
  return path;
}

}  // namespace

std::optional<uint32_t> PatternPath::find(const RowPick& pick) const {
  int64_t skipped = pick.offset;
  for (size_t i = 0; i < runs.size(); ++i) {
    const size_t index = pick.is_first ? i : runs.size() - 1 - i;
    if (pick.variable && runs[index].variable != *pick.variable) continue;
    const uint32_t begin = index == 0 ? 0 : runs[index - 1].end;
    const uint32_t end = runs[index].end;
    if (skipped < end - begin) return static_cast<uint32_t>(pick.is_first ? begin + skipped : end - 1 - skipped);
    skipped -= end - begin;
  }
  return std::nullopt;
}

PatternSearch::PatternSearch(const Match& plan, PatternRows rows, std::string_view stored)
    : plan_(&plan), rows_(std::move(rows)) {
  for (const uint32_t state : plan.program.first) starting_ |= bit_of(plan.program.states[state].variable);
  for (size_t variable = 0; variable < plan.variables.size(); ++variable)
    asking_ |= plan.variables[variable].match_test ? bit_of(variable) : 0;
  remembers_failures_ = asking_ == 0 && plan.program.states.size() <= 64;
  if (!stored.empty()) load_from(stored);
  dead_from_ = start_;
  tried_from_ = next_;
}

void PatternSearch::load_from(std::string_view stored) {
  ByteReader in(stored);
  in.fixed_into(start_, next_, starts_held_);
  reached_ = in.time();
  if (start_ > next_ || next_ > rows_.stored()) throw DamagedRecord();
  for (size_t count = in.count(); count > 0; --count) {
    if (paths_.emplace_back(read_path(in, *plan_, next_ - start_)).size() != next_ - start_) throw DamagedRecord();
  }
  if (in.flag()) best_ = read_path(in, *plan_, next_ - start_);
  in.expect_end();
}

std::string PatternSearch::store(size_t dropped_rows) const {
  ByteWriter out;
  out.fixed(start_ - dropped_rows, next_ - dropped_rows, starts_held_, reached_);
  out.count(paths_.size());
  for (const PatternPath& path : paths_) write_path(path, out);
  out.flag(best_.has_value());
  if (best_) write_path(*best_, out);
  return out.take();
}

Instant PatternSearch::deadline() const {
  return plan_->within && start_ < rows_.size() ? rows_[start_].time + *plan_->within : end_of_time;
}

bool PatternSearch::run(Instant seal) {
  constexpr size_t most_work = 4096;
  if (std::exchange(is_asking_, false)) move_on();
  for (size_t work = 0; work < most_work; work += 1 + paths_.size()) {
    if (paths_.empty() && !begin_attempt()) return false;
    const bool has_row = next_ < rows_.size();
    const Instant end = deadline();
    if (end != end_of_time && (has_row ? rows_[next_].time : seal) >= end) {
      reached_ = std::max(reached_, end);
      conclude(true);
    } else if (has_row) {
      take_row(rows_[next_]);
      if (is_asking_) return true;
      move_on();
    } else if (seal == end_of_time) {
      conclude(false);
    } else {
      return false;
    }
  }
  return true;
}

bool PatternSearch::begin_attempt() {
  while (start_ < rows_.size() && (rows_[start_].passes & starting_) == 0) ++start_;
  tried_from_ = next_ = start_;
  tried_.clear();
  starts_held_ = 0;
  if (start_ == rows_.size()) return false;
  for (const uint32_t state : plan_->program.first) paths_.push_back({state});
  return true;
}

void PatternSearch::take_row(const PatternRow& row) {
  const uint64_t dead = next_ - dead_from_ < dead_.size() ? dead_[next_ - dead_from_] : 0;
  uint64_t tried = 0;
  for (PatternPath& path : paths_) {
    const auto variable = static_cast<uint32_t>(plan_->program.states[path.state].variable);
    const uint64_t state = remembers_failures_ ? bit_of(path.state) : 0;
    path.has_failed = (row.passes & bit_of(variable)) == 0 || (dead & state) != 0;
    if (path.has_failed) continue;
    tried |= state;
    is_asking_ = is_asking_ || (asking_ & bit_of(variable)) != 0;
    if (path.runs.empty() || path.runs.back().variable != variable) path.runs.push_back({variable, path.size()});
    ++path.runs.back().end;
  }
  if (remembers_failures_) tried_.push_back(tried);
  reached_ = std::max(reached_, row.time);
  starts_held_ += (row.passes & starting_) != 0 ? 1 : 0;
  ++next_;
}

/// Moves each path that has taken the row to the states that can follow. A match cuts off the paths that are less
/// preferred.
void PatternSearch::move_on() {
  seen_at_.resize(plan_->program.states.size());
  ++step_;
  futures_.clear();
  bool is_cut_off = false;
  for (auto path = paths_.begin(); path != paths_.end() && !is_cut_off; ++path) {
    if (path->has_failed) continue;
    for (const uint32_t state : plan_->program.states[path->state].next) {
      is_cut_off = state == PatternState::accept;
      if (is_cut_off) {
        best_ = *path;
      } else if (is_new(*path, state)) {
        moved_.emplace_back(*path).state = state;
      }
    }
  }
  paths_.swap(moved_);
  moved_.clear();
  paths_.empty() ? conclude(false) : check_limits();
}

/// Of the paths that will fare alike from here on, only the preferred one matters.
bool PatternSearch::is_new(const PatternPath& path, uint32_t state) {
  const bool is_first_there = std::exchange(seen_at_[state], step_) != step_;
  if (asking_ == 0 || (is_first_there && futures_.empty())) return is_first_there;
  if (futures_.empty()) {
    for (const PatternPath& other : moved_) futures_.insert(future_of(other, other.state));
  }
  return futures_.insert(future_of(path, state)).second;
}

/// Spells all that later tests can learn from the path.
std::string PatternSearch::future_of(const PatternPath& path, uint32_t state) const {
  std::string bytes;
  append_bytes(bytes, state);
  for (RowPick pick : plan_->tested.picks) {
    for (; pick.variable && pick.offset >= 0; --pick.offset) append_bytes(bytes, path.find(pick).value_or(UINT32_MAX));
  }
  for (const MatchCall& call : plan_->tested.calls) {
    for (uint32_t begin = 0; const auto& [variable, end] : path.runs) {
      if (call.variable == variable) append_bytes(bytes, std::array{begin, end});
      begin = end;
    }
    append_bytes(bytes, UINT32_MAX);
  }
  return bytes;
}

void PatternSearch::conclude(bool has_timed_out) {
  paths_.clear();
  if (best_) {
    const size_t skipped = skip_after(*best_);
    found_.push_back({start_, std::move(*best_), reached_});
    best_.reset();
    start_ += skipped;
  } else {
    if (!has_timed_out && tried_.size() > 1) {
      dead_.resize(std::max(dead_.size(), next_ - dead_from_));
      for (size_t i = 0; i < tried_.size(); ++i) dead_[tried_from_ - dead_from_ + i] |= tried_[i];
    }
    ++start_;
  }
  next_ = start_;
}

size_t PatternSearch::skip_after(const PatternPath& match) const {
  using enum ast::MatchSkip;
  if (plan_->skip == to_next_row) return 1;
  if (plan_->skip == past_last_row) return match.size();
  const std::optional<uint32_t> row = match.find({plan_->skip_variable, plan_->skip == to_first});
  if (row > 0U) return *row;
  throw UserError(
      ErrorCode::invalid,
      fmt::format("AFTER MATCH SKIP cannot go to {}, because {}", shown(plan_->variables[plan_->skip_variable].name),
                  row ? "that is the first row of a match, which would be found again" : "a match has no such row"));
}

void PatternSearch::check_limits() const {
  constexpr const char* remedy = "give the pattern a WITHIN, or make its conditions stricter";
  if (paths_.size() + starts_held_ > most_partial_matches)
    throw UserError(
        ErrorCode::limit,
        fmt::format("MATCH_RECOGNIZE has passed its limit of {} partial matches for one key", most_partial_matches), {},
        remedy);
  if (next_ - start_ > most_rows)
    throw UserError(ErrorCode::limit,
                    fmt::format("MATCH_RECOGNIZE has passed its limit of {} rows in a partial match", most_rows), {},
                    remedy);
}

}  // namespace weir
