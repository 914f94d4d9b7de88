#include "planner/bind/window_binder.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/text.h"
#include "planner/bind/literals.h"
#include "planner/shape/clock_use.h"

namespace weir {
namespace {

struct WindowSyntax {
  std::string_view name;
  WindowKind kind;
  size_t least_sizes;
  size_t most_sizes;
  std::string_view sizes;
};

constexpr std::array<WindowSyntax, 5> syntaxes{{
    {"TUMBLE", WindowKind::tumble, 1, 2, "a time column, a size and optionally an offset"},
    {"HOP", WindowKind::hop, 2, 3, "a time column, a slide, a size and optionally an offset"},
    {"CUMULATE", WindowKind::cumulate, 2, 3, "a time column, a step, a size and optionally an offset"},
    {"SESSION", WindowKind::session, 1, 1, "a time column and a gap"},
    {"COUNT_WINDOW", WindowKind::count, 1, 2, "a number of rows and optionally a slide"},
}};

constexpr std::array<std::pair<std::string_view, WindowRole>, 4> accessors{{{"_START", WindowRole::start},
                                                                            {"_END", WindowRole::end},
                                                                            {"_ROWTIME", WindowRole::time},
                                                                            {"_PROCTIME", WindowRole::time}}};

UserError not_positive(std::string_view what, Span span) {
  return {ErrorCode::invalid, fmt::format("{} must be positive", what), span};
}

Duration whole_milliseconds(const ast::Expr& expr, std::string_view what) {
  const Duration duration = duration_argument(expr, what);
  if (duration % std::chrono::milliseconds{1} != Duration{}) {
    throw UserError(ErrorCode::invalid, fmt::format("{} must be a whole number of milliseconds", what), expr.span);
  }
  return duration;
}

Duration positive_duration(const ast::Expr& expr, std::string_view what) {
  if (interval_argument(expr, what).count <= 0) throw not_positive(what, expr.span);
  return whole_milliseconds(expr, what);
}

int64_t positive_rows(const ast::Expr& expr, std::string_view what) {
  const auto rows = integer_literal(expr);
  if (!rows)
    throw UserError(ErrorCode::type_mismatch, fmt::format("{} must be a positive whole number of rows", what),
                    expr.span);
  if (*rows <= 0) throw not_positive(what, expr.span);
  return *rows;
}

/// After a join, two columns can have one name.
std::string name_with_table(const Shape& rows, size_t leaf) {
  const auto column = static_cast<size_t>(std::ranges::find(rows.offsets, leaf) - rows.offsets.begin());
  return shown((column < rows.tables.size() && !rows.tables[column].empty() ? rows.tables[column] + '.' : "") +
               rows.leaves[leaf].name);
}

bool is_in_weeks(const ast::Expr& size) {
  const ast::Literal* literal = interval_literal(size);
  return literal != nullptr && read_interval(literal->text, size.span).has_weeks &&
         !interval_argument(size, "").in_months;
}

void bind_tumble_size(WindowSpec& spec, const ast::Expr& size) {
  const Interval interval = interval_argument(size, "a window's size");
  if (interval.in_months && interval.count > 0) {
    spec.months = interval.count;
  } else {
    spec.size = spec.slide = positive_duration(size, "a window's size");
  }
}

void bind_slide_and_size(WindowSpec& spec, std::span<const ast::Expr> sizes) {
  const bool cumulative = spec.kind == WindowKind::cumulate;
  spec.slide = positive_duration(sizes[0], cumulative ? "a window's step" : "a window's slide");
  spec.size = positive_duration(sizes[1], "a window's size");
  if (cumulative && spec.size % spec.slide != Duration{}) {
    throw UserError(ErrorCode::invalid, "a cumulative window's size must be a multiple of its step", sizes[1].span);
  }
}

}  // namespace

std::optional<WindowKind> window_kind_named(std::string_view name) {
  for (const WindowSyntax& syntax : syntaxes) {
    if (same_name(syntax.name, name)) return syntax.kind;
  }
  return std::nullopt;
}

std::optional<WindowKind> window_kind_of(const ast::Expr& expr) {
  const auto* call = std::get_if<ast::Call>(&expr.node);
  return call != nullptr ? window_kind_named(call->name.text) : std::nullopt;
}

std::optional<std::pair<WindowKind, WindowRole>> window_accessor_named(std::string_view name) {
  for (const auto& [suffix, role] : accessors) {
    if (!upper_case(name).ends_with(suffix)) continue;
    const auto kind = window_kind_named(name.substr(0, name.size() - suffix.size()));
    if (kind && kind != WindowKind::count) return std::pair{*kind, role};
  }
  return std::nullopt;
}

std::vector<std::string> window_function_names() {
  std::vector<std::string> names;
  for (const WindowSyntax& syntax : syntaxes) {
    names.emplace_back(syntax.name);
    if (syntax.kind == WindowKind::count) continue;
    for (const auto& accessor : accessors) names.push_back(std::string(syntax.name).append(accessor.first));
  }
  return names;
}

WindowSpec bind_window(WindowKind kind, const ast::Name& name, std::span<const ast::Expr> sizes, const TimeZone& zone) {
  const WindowSyntax& syntax = *std::ranges::find(syntaxes, kind, &WindowSyntax::kind);
  if (sizes.size() < syntax.least_sizes || sizes.size() > syntax.most_sizes) {
    throw UserError(ErrorCode::invalid, fmt::format("{} takes {}", upper_case(name.text), syntax.sizes), name.span);
  }
  WindowSpec spec;
  spec.kind = kind;
  if (kind == WindowKind::count) {
    spec.size_rows = positive_rows(sizes.front(), "a count window's size");
    spec.slide_rows = positive_rows(sizes.back(), "a count window's slide");
    return spec;
  }
  if (kind == WindowKind::session) {
    spec.size = positive_duration(sizes[0], "a session's gap");
    return spec;
  }
  if (kind == WindowKind::tumble) {
    bind_tumble_size(spec, sizes[0]);
  } else {
    bind_slide_and_size(spec, sizes);
  }
  if (sizes.size() > syntax.least_sizes) spec.offset = whole_milliseconds(sizes.back(), "a window's offset");
  if (std::ranges::any_of(sizes.first(syntax.least_sizes), is_in_weeks)) spec.offset += first_monday % spec.period();
  spec.zone = zone;
  return spec;
}

void check_windows_per_row(const WindowSpec& spec, size_t most, Span span) {
  const bool counts = spec.kind == WindowKind::count;
  const int64_t slide = counts ? spec.slide_rows : spec.slide.count();
  const int64_t windows = slide == 0 ? 1 : ((counts ? spec.size_rows : spec.size.count()) - 1) / slide + 1;
  if (static_cast<size_t>(windows) <= most) return;
  throw UserError(
      ErrorCode::limit,
      fmt::format("a row would be in {} windows, over the limit of {} windows per row (--max-windows-per-row)", windows,
                  most),
      span, "use a longer slide");
}

void check_windows_close(const Aggregate& aggregate, const LogicalNode& input, QueryMode mode, Span span) {
  if (const auto* filter = find_step<ClockFilter>(input))
    throw cannot_follow_clock("it stands below a time window", filter->bound.span,
                              "compare window_end with NOW(), in HAVING or in a query over the windows");
  const Shape& rows = input.shape;
  const size_t time = aggregate.time.value();
  if (aggregate.basis != TimeBasis::none || rows.traits[time].was_event_time) return;
  const auto event_time =
      static_cast<size_t>(std::ranges::find(rows.traits, TimeBasis::event, &LeafTraits::basis) - rows.traits.begin());
  const bool has_event_time = rows.is_visible(event_time);
  const bool ends = mode != QueryMode::continuous || comes_to_an_end(input);
  if (ends && (!has_event_time || aggregate.lateness == forever)) return;
  throw UserError(
      ErrorCode::invalid,
      fmt::format("{} has no watermark, so its windows would never close", shown(rows.leaves[time].name)), span,
      has_event_time                                  ? "use the event time, " + name_with_table(rows, event_time)
      : rows.window && rows.window->follows_watermark ? "select window_time in the query below, and use that"
      : rows.can_be_late() ? "declare a WATERMARK for it, and write EMIT CHANGES to see the latest window before it "
                             "closes; or use a PROCTIME() column or a view's window_time"
                           : "a join with no bounds in time passes none on; try an ASOF JOIN or a lookup");
}

size_t bind_window_time(const ast::Expr& time, const ExpressionBinder& binder) {
  const Shape& rows = binder.scope().shape;
  if (const ast::Name* name = bare_name(time);
      name != nullptr && same_name(name->text, "window_time") && rows.window && !find_field(rows.schema, name->text))
    throw UserError(ErrorCode::unknown_name, "the query below does not select its window_time", time.span,
                    "add it to that SELECT");
  const Expr bound = binder.bind_scalar(time);
  if (!bound.type.is(TypeKind::timestamp)) {
    throw UserError(ErrorCode::type_mismatch, "a window needs a TIMESTAMP column, not " + to_string(bound.type),
                    time.span,
                    bound.type.is_numeric()
                        ? "name TO_TIMESTAMP_LTZ(milliseconds, 3) in a subquery, or declare the column TIMESTAMP"
                        : "");
  }
  if (!bound.is_column()) {
    throw UserError(ErrorCode::invalid, "a window needs a column, not an expression", time.span,
                    "declare it as a computed column, or name it in a subquery");
  }
  return bound.column;
}

}  // namespace weir
