#pragma once

#include <span>

#include "planner/bind/expression_binder.h"
#include "planner/bind/query_context.h"

namespace weir {

/// The kind that `TUMBLE`, `HOP`, `CUMULATE`, `SESSION` or `COUNT_WINDOW` stands for.
std::optional<WindowKind> window_kind_named(std::string_view name);
std::optional<WindowKind> window_kind_of(const ast::Expr& expr);

/// Returns the kind of window and the bound that a name such as `TUMBLE_START` or `HOP_END` stands for.
std::optional<std::pair<WindowKind, WindowRole>> window_accessor_named(std::string_view name);

std::vector<std::string> window_function_names();

/// Checks the `sizes` of a window, which are its arguments after the time column.
WindowSpec bind_window(WindowKind kind, const ast::Name& name, std::span<const ast::Expr> sizes, const TimeZone& zone);

/// Binds a window's time column, and returns its leaf.
size_t bind_window_time(const ast::Expr& time, const ExpressionBinder& binder);

/// Throws a UserError unless a clock, or the end of `input`, closes the time windows of that aggregate.
void check_windows_close(const Aggregate& aggregate, const LogicalNode& input, QueryMode mode, Span span);

/// Throws a UserError at `span` if a row would be in more than `most` windows.
void check_windows_per_row(const WindowSpec& spec, size_t most, Span span);

}  // namespace weir
