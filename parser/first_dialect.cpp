#include "parser/first_dialect.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/builders.h"
#include "parser/plain_tokens.h"
#include "parser/value/interval_text.h"
#include "parser/value/text.h"

namespace weir::first_dialect {
namespace {

using syntax::Kind;
using syntax::Node;

std::string name_of_call(Node call) { return upper_case(call.get(Kind::name).name().text); }

/// Gives `edit` each node of that kind.
template <class EditNode>
Edits edit_each(std::string_view sql, Kind kind, EditNode edit) {
  const syntax::Tree tree = syntax::recognize(sql);
  Edits edits;
  for (const Node node : Node(tree).descendants(kind)) edit(node, edits);
  return edits;
}

void wrap(Span span, std::string before, std::string after, Edits& edits) {
  edits.push_back({{span.begin, span.begin}, std::move(before)});
  edits.push_back({{span.end, span.end}, std::move(after)});
}

bool is_window(Node node) {
  if (node.kind() != Kind::call) return node.kind() == Kind::window_function;
  const std::string name = name_of_call(node);
  return std::ranges::any_of(std::array{"TUMBLE", "HOP", "CUMULATE", "SESSION"},
                             [&](const std::string& kind) { return name == kind || name.starts_with(kind + '_'); });
}

/// The interval literals in `node`, and for each whether it gives the size of a window. Fixed lengths are left out.
void find_intervals(Node node, bool is_in_window, std::vector<std::pair<Node, bool>>& found) {
  const Kind kind = node.kind();
  if (kind == Kind::watermark || kind == Kind::lateness || kind == Kind::emit || kind == Kind::fill ||
      kind == Kind::frame)
    return;
  if (kind == Kind::interval) found.emplace_back(node, is_in_window);
  for (const Node child : node.children())
    find_intervals(child, kind != Kind::query && (is_in_window || is_window(node)), found);
}

/// Spells the intervals that have one of these units in a smaller one.
Edits in_smaller_units(std::string_view sql, bool in_windows, bool WrittenInterval::*has_unit) {
  const syntax::Tree tree = syntax::recognize(sql);
  std::vector<std::pair<Node, bool>> intervals;
  find_intervals(Node(tree), false, intervals);
  Edits edits;
  for (const auto& [node, is_in_window] : intervals) {
    const auto written = read_interval_text(node.children()[0].name().text + ' ' + node.words());
    if (is_in_window != in_windows || !written || !((*written).*has_unit)) continue;
    for (const auto& [unit, size] : {std::pair{"DAY", micros_per_day}, {"HOUR", 3'600'000'000}, {"MICROSECOND", 1}}) {
      if (written->micros % size != 0 || (size == micros_per_day && !in_windows)) continue;
      edits.push_back({node.span(), fmt::format("INTERVAL '{}' {}", written->micros / size, unit)});
      break;
    }
  }
  return edits;
}

bool has_option(Node statement, std::string_view key) {
  return std::ranges::any_of(syntax::build_options(statement),
                             [key](const ast::Option& option) { return same_name(option.key.text, key); });
}

}  // namespace

std::string edited(std::string sql, Edits edits) {
  std::ranges::stable_sort(edits, std::greater{}, [](const Edit& edit) { return edit.span.begin; });
  for (const auto& [span, text] : edits) sql.replace(span.begin, span.end - span.begin, text);
  return sql;
}

Edits bare_decimals(std::string_view sql) {
  return edit_each(sql, Kind::type, [](Node type, Edits& edits) {
    if (!type.has(Kind::field) && !type.has(Kind::number) && syntax::build_type(type).is(TypeKind::decimal))
      edits.push_back({type.span(), "DECIMAL(10,0)"});
  });
}

Edits epochs(std::string_view sql) {
  return edit_each(sql, Kind::call, [](Node call, Edits& edits) {
    const std::optional<Node> part = call.find(Kind::expression);
    if (name_of_call(call) == "EXTRACT" && part && same_name(part->children()[0].name().text, "EPOCH"))
      wrap(call.span(), "CAST(FLOOR(", ") AS BIGINT)", edits);
  });
}

Edits days_and_weeks(std::string_view sql) { return in_smaller_units(sql, false, &WrittenInterval::has_days); }

Edits weekly_windows(std::string_view sql) { return in_smaller_units(sql, true, &WrittenInterval::has_weeks); }

Edits replacements(std::string_view sql) {
  return edit_each(sql, Kind::call, [](Node call, Edits& edits) {
    const std::vector<Node> arguments = call.all(Kind::expression);
    if (name_of_call(call) != "REGEXP_REPLACE" || arguments.size() != 3) return;
    const Node replacement = arguments[2];
    if (replacement.children().size() > 1 || !replacement.has(Kind::string)) {
      wrap(replacement.span(), "REPLACE(REPLACE(", R"(, '\', '\\'), '$', '\$'))", edits);
    } else if (replacement.text().find_first_of("\\$") != std::string_view::npos) {
      edits.push_back({replacement.span(), replaced(replaced(replacement.text(), "\\", "\\\\"), "$", "\\$")});
    }
  });
}

Edits parts_from_the_end(std::string_view sql) {
  return edit_each(sql, Kind::call, [](Node call, Edits& edits) {
    const std::vector<Node> arguments = call.all(Kind::expression);
    if (name_of_call(call) == "SPLIT_PART" && (arguments[2].children().size() > 1 || !arguments[2].has(Kind::number)))
      wrap(arguments[2].span(), "GREATEST(", ", 0)", edits);
  });
}

/// An `ALTER` may have added the key, so this does not ask whether there is one.
Edits nanosecond_keys(std::string_view sql) {
  return edit_each(sql, Kind::column, [](Node column, Edits& edits) {
    for (const Node type : column.descendants(Kind::type)) {
      if (syntax::loses_digits(type)) edits.push_back({type.get(Kind::number).span(), "6"});
    }
  });
}

Edits plain_tables(std::string_view sql) {
  return edit_each(sql, Kind::create_stream, [](Node create, Edits& edits) {
    if (create.words() == "TABLE" && !create.has(Kind::watermark) && create.descendants(Kind::primary_key).empty() &&
        !has_option(create, "connector") && !has_option(create, "retention"))
      edits.push_back({create.get(Kind::word).span(), "STREAM"});
  });
}

Edits columns_called_all(std::string_view sql) {
  const auto quote = [](Node parent, Edits& edits) {
    const std::vector<Node> parts = parent.children();
    const auto all = std::ranges::find(parts, Kind::all, &Node::kind);
    // In a call, it already was a keyword before a name.
    if (all != parts.end() && (parent.kind() == Kind::select || syntax::leading_word(all[1].text()).empty()))
      edits.push_back({all->span(), quoted_with('`', all->text())});
  };
  Edits edits = edit_each(sql, Kind::select, quote);
  std::ranges::move(edit_each(sql, Kind::call, quote), std::back_inserter(edits));
  return edits;
}

Edits columns_called_isnull(std::string_view sql) {
  return edit_each(sql, Kind::null_suffix, [](Node alias, Edits& edits) {
    edits.push_back({alias.span(), "AS " + quoted_with('`', alias.text())});
  });
}

bool uses_any(std::string_view sql, const std::vector<std::string_view>& names) {
  const syntax::Tree tree = syntax::recognize(sql);
  const auto is_named = [&](const std::string& name) { return std::ranges::count(names, name) > 0; };
  return std::ranges::any_of(Node(tree).descendants(Kind::call), is_named, name_of_call) ||
         std::ranges::any_of(Node(tree).descendants(Kind::clock), is_named, &Node::words) ||
         std::ranges::any_of(Node(tree).descendants(Kind::infix), is_named, &Node::words);
}

}  // namespace weir::first_dialect
