#include "planner/bind/join_binder.h"

#include <map>
#include <set>

#include "parser/value/interval_text.h"

namespace weir {
namespace {

constexpr Duration tick{1};

/// A timestamp column plus a constant.
struct ShiftedTime {
  size_t leaf = 0;
  Duration shift{};
  /// By how much a change of the clocks can make the shift longer or shorter.
  Duration slack{};
};

std::optional<ShiftedTime> as_shifted_time(const Expr& expr);

/// Days and longer units go by the local clock.
std::optional<ShiftedTime> as_added_time(const Expr& call) {
  const Expr& units = call.arguments[1].function == "CAST" ? call.arguments[1].arguments[0] : call.arguments[1];
  const auto* count = units.type.is_integer() ? std::get_if<int64_t>(&units.value) : nullptr;
  const Interval unit = parse_interval("1 " + std::get<std::string>(call.arguments[0].value)).value();
  const Duration length{unit.count};
  std::optional<ShiftedTime> time = as_shifted_time(call.arguments[2]);
  if (!time || count == nullptr || *count < -1'000'000 || *count > 1'000'000 || unit.in_months ||
      length > std::chrono::hours{1} || length < std::chrono::milliseconds{1})
    return std::nullopt;
  time->shift += *count * length;
  return time;
}

std::optional<ShiftedTime> as_shifted_time(const Expr& expr) {
  if (!expr.type.is(TypeKind::timestamp)) return std::nullopt;
  if (expr.is_column()) return ShiftedTime{expr.column};
  if (expr.function == "CAST" && expr.type.precision >= expr.arguments[0].type.precision)
    return as_shifted_time(expr.arguments[0]);
  if (expr.function == "TIMESTAMPADD") return as_added_time(expr);
  if (expr.function != "+" && expr.function != "-") return std::nullopt;
  const bool is_swapped = expr.arguments[0].type.is_interval();
  const Expr& interval = expr.arguments[is_swapped ? 0 : 1];
  const auto* micros = std::get_if<int64_t>(&interval.value);
  std::optional<ShiftedTime> time = as_shifted_time(expr.arguments[is_swapped ? 1 : 0]);
  if (!time || micros == nullptr || !interval.type.is(TypeKind::interval) || *micros % 1000 != 0) return std::nullopt;
  time->shift += Duration{expr.function == "+" ? *micros : -*micros};
  if (interval.type.counts_days() && !expr.zone.is_utc()) time->slack += std::chrono::hours{2};
  return time;
}

/// How far the right row's time can be from the left row's.
struct TimeBounds {
  std::optional<Duration> least;
  std::optional<Duration> most;
};

class JoinAnalysis {
 public:
  explicit JoinAnalysis(LogicalNode& node)
      : node_(node), join_(std::get<Join>(node.operation)), left_(node.inputs[0].shape), right_(node.inputs[1].shape) {}

  void run() {
    join_.kind = Join::Kind::regular;
    join_.inputs = {StoredInput{.keys = {}, .retracts = left_.retracts},
                    StoredInput{.keys = {}, .retracts = right_.retracts}};
    join_.delay = {};
    find_keys();
    if (join_.lateness != forever && !join_.stays_regular && !find_window()) find_interval();
    const bool waits_for_the_end = join_.kind == Join::Kind::regular && (join_.preserves[0] || join_.preserves[1]);
    join_.retracts = !join_.is_one_off && (left_.retracts || right_.retracts || waits_for_the_end);
    node_.shape.changes_when_live = left_.can_change() || right_.can_change() || waits_for_the_end;
    describe_rows();
  }

 private:
  size_t offset() const { return left_.leaves.size(); }
  const Shape& input(size_t side) const { return side == 0 ? left_ : right_; }

  void find_keys() {
    std::vector<Expr> others;
    for (const Expr& condition : join_.conditions) {
      const bool is_null_safe = condition.function == "IS NOT DISTINCT FROM";
      const auto first =
          condition.function == "=" || is_null_safe ? side_of(condition.arguments[0], node_) : std::nullopt;
      if (!first || side_of(condition.arguments[1], node_) != 1 - *first) {
        others.push_back(condition);
        continue;
      }
      for (const size_t side : {0U, 1U}) {
        StoredInput& stored = join_.inputs.at(side);
        if (is_null_safe) stored.null_safe_keys.push_back(stored.keys.size());
        stored.keys.push_back(over_side(condition.arguments[side == *first ? 0 : 1], node_, side));
      }
    }
    join_.residue = others.empty() ? std::nullopt : std::optional{conjunction_of(std::move(others))};
  }

  WindowRole role_of_key(size_t side, size_t index) const {
    const Expr& key = join_.inputs.at(side).keys[index];
    return key.is_column() ? input(side).traits[key.column].role : WindowRole::none;
  }

  /// Whether the keys hold both rows to the same window.
  bool equates_windows() const {
    if (!left_.window || !right_.window || left_.window->spec != right_.window->spec) return false;
    for (size_t i = 0; i < join_.inputs[0].keys.size(); ++i) {
      if (role_of_key(0, i) == role_of_key(1, i) && left_.window->is_told_by(role_of_key(0, i))) return true;
    }
    return false;
  }

  bool find_window() {
    if (!equates_windows() || !left_.window->follows_watermark || !right_.window->follows_watermark) return false;
    join_.kind = Join::Kind::window;
    for (const size_t side : {0U, 1U}) join_.inputs.at(side).expiry = expiry_with(input(side).window.value());
    return true;
  }

  /// Notes that `early <= late`, if those are the two inputs' event times.
  void note_order(const Expr& early, const Expr& late) {
    const std::optional<ShiftedTime> a = as_shifted_time(early);
    const std::optional<ShiftedTime> b = as_shifted_time(late);
    if (!a || !b || (a->leaf < offset()) == (b->leaf < offset())) return;
    const bool is_left_early = a->leaf < offset();
    const std::pair leaves{std::min(a->leaf, b->leaf), std::max(a->leaf, b->leaf) - offset()};
    if (!follows_watermark(left_, leaves.first) || !follows_watermark(right_, leaves.second)) return;
    auto& [least, most] = bounds_[leaves];
    if (is_left_early) {
      least = std::max(least.value_or(-longest_interval), a->shift - b->shift - a->slack - b->slack);
    } else {
      most = std::min(most.value_or(longest_interval), b->shift - a->shift + a->slack + b->slack);
    }
  }

  void find_interval() {
    for (const Expr& condition : join_.conditions) {
      const std::string& function = condition.function;
      const std::vector<Expr>& operands = condition.arguments;
      if (function == "<" || function == "<=" || function == "=") note_order(operands[0], operands[1]);
      if (function == ">" || function == ">=" || function == "=" || function == "BETWEEN")
        note_order(operands[1], operands[0]);
      if (function == "BETWEEN") note_order(operands[0], operands[2]);
    }
    for (const auto& [leaves, bounds] : bounds_) {
      if (!bounds.least || !bounds.most) continue;
      const Duration forward = std::clamp(*bounds.most, Duration{}, longest_interval);
      const Duration back = std::clamp(-*bounds.least, Duration{}, longest_interval);
      join_.kind = Join::Kind::interval;
      join_.inputs[0].expiry = {leaves.first, tick, forward + tick};
      join_.inputs[1].expiry = {leaves.second, tick, back + tick};
      join_.delay = std::max(forward, back);
      return;
    }
  }

  /// Whether each row of the other input meets at most one of this.
  bool is_unique(size_t side) const {
    const Shape& rows = input(side);
    return !join_.preserves.at(side) &&
           equates_all(join_.inputs.at(side).keys, equates_windows() ? rows.key : rows.full_key());
  }

  void describe_rows() {
    Shape& shape = node_.shape;
    shape.retracts = join_.retracts;
    shape.key.clear();
    shape.window.reset();
    std::ranges::fill(shape.traits, LeafTraits{});
    const bool is_full = join_.preserves[0] && join_.preserves[1];
    const size_t main = join_.preserves[1] || (!is_unique(1) && is_unique(0)) ? 1 : 0;
    const bool has_window = !is_full && equates_windows();
    for (const size_t side : {0U, 1U}) {
      const size_t first = side * offset();
      const Shape& rows = input(side);
      if (side == main || !is_unique(side)) {
        for (const size_t leaf : has_window ? rows.key : rows.full_key()) shape.key.push_back(first + leaf);
      }
      // The other input's rows come with NULLs here.
      if (join_.preserves.at(1 - side)) continue;
      for (size_t leaf = 0; has_window && leaf < rows.leaves.size(); ++leaf) {
        const bool is_timely = join_.kind == Join::Kind::window && rows.traits[leaf].role == WindowRole::time;
        shape.traits[first + leaf] = {is_timely ? TimeBasis::event : TimeBasis::none, rows.traits[leaf].role};
      }
      if (join_.kind == Join::Kind::interval)
        shape.traits[first + join_.inputs.at(side).expiry->time].basis = TimeBasis::event;
    }
    if (is_full) shape.key.push_back(shape.leaves.size() - 1);
    if (!has_window) return;
    const RowWindow& window = input(main).window.value();
    shape.window = {window.spec, main * offset() + window.start, main * offset() + window.end, std::nullopt,
                    join_.kind == Join::Kind::window};
  }

  LogicalNode& node_;
  Join& join_;
  const Shape& left_;
  const Shape& right_;
  /// By the leaves of the two times.
  std::map<std::pair<size_t, size_t>, TimeBounds> bounds_;
};

}  // namespace

bool follows_watermark(const Shape& shape, size_t leaf) {
  return shape.traits[leaf].basis == TimeBasis::event ||
         (shape.window && shape.window->follows_watermark && shape.traits[leaf].role == WindowRole::end);
}

LogicalNode joined_rows(LogicalNode left, LogicalNode right, Join join) {
  Shape shape;
  for (const Shape* input : {&left.shape, &right.shape}) {
    for (const size_t column : input->merged) shape.merged.push_back(shape.schema.size() + column);
    shape.schema.insert(shape.schema.end(), input->schema.begin(), input->schema.end());
    shape.tables.insert(shape.tables.end(), input->tables.begin(), input->tables.end());
    for (const size_t offset : input->offsets) shape.offsets.push_back(shape.leaves.size() + offset);
    for (const Field& leaf : input->leaves) shape.add_hidden(leaf);
  }
  shape.add_hidden({"joined_sides", {TypeKind::bigint}});
  // Only a stream's own rows are judged, and the lateness of the others is in their seal.
  if (!left.shape.can_be_late() && !right.shape.can_be_late()) join.lateness = {};
  LogicalNode node = stacked(std::move(left), std::move(join), std::move(shape));
  node.add_input(std::move(right));
  settle_join(node);
  return node;
}

void settle_join(LogicalNode& node) { JoinAnalysis(node).run(); }

bool equates_all(std::span<const Expr> keys, std::span<const size_t> leaves) {
  std::set<size_t> equated;
  for (const Expr& key : keys) {
    const bool only_widens = key.function == "CAST" && key.type.is_integer() && key.arguments[0].type.is_integer() &&
                             key.type.kind > key.arguments[0].type.kind;
    if (const Expr& plain = only_widens ? key.arguments[0] : key; plain.is_column()) equated.insert(plain.column);
  }
  return std::ranges::all_of(leaves, [&](size_t leaf) { return equated.contains(leaf); });
}

std::optional<size_t> side_of(const Expr& expr, const LogicalNode& join) {
  std::array<bool, 2> reads{};
  for_each_column(expr, [&](size_t leaf) { reads.at(leaf < join.inputs[0].shape.leaves.size() ? 0 : 1) = true; });
  return reads[0] == reads[1] ? std::nullopt : std::optional<size_t>{reads[0] ? 0 : 1};
}

Expr over_side(Expr expr, const LogicalNode& join, size_t side) {
  const size_t first = side * join.inputs[0].shape.leaves.size();
  return with_columns(std::move(expr),
                      [first](const Expr& leaf) { return Expr::column_at(leaf.column - first, leaf.type, leaf.span); });
}

}  // namespace weir
