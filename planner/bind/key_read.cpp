#include "planner/bind/key_read.h"

#include <charconv>

#include "parser/value/text.h"

namespace weir {
namespace {

class KeyReadBinder {
 public:
  KeyReadBinder(const Shape& shape, std::span<const size_t> key, std::string_view table, KeyRead& read)
      : shape_(shape), table_(table), read_(read) {
    std::ranges::transform(key, std::back_inserter(read_.key), [](size_t leaf) { return std::pair{leaf, Value{}}; });
  }

  bool take_item(const ast::SelectItem& item) {
    if (item.star) {
      for (size_t column = 0; column < shape_.schema.size(); ++column) add_column(column, shape_.schema[column].name);
      return !item.expr && item.excluded.empty();
    }
    const std::optional<size_t> column = column_of(item.expr.value());
    if (!column) return false;
    const std::string& name = item.alias ? item.alias->text : shape_.schema[*column].name;
    const bool is_new = !find_field(read_.columns, name);
    add_column(*column, name);
    return is_new;
  }

  bool take_condition(const ast::Expr& condition) {
    const auto* call = std::get_if<ast::Call>(&condition.node);
    if (call != nullptr && call->name.text == "AND")
      return std::ranges::all_of(call->arguments, [this](const ast::Expr& part) { return take_condition(part); });
    if (call == nullptr || call->name.text != "=") return false;
    const std::optional<size_t> column = column_of(call->arguments[0]);
    const auto* literal = std::get_if<ast::Literal>(&call->arguments[1].node);
    if (!column || literal == nullptr) return false;
    const auto part = std::ranges::find(read_.key, shape_.offsets[*column], &std::pair<size_t, Value>::first);
    if (part == read_.key.end() || !is_null(part->second)) return false;
    part->second = value_of(*literal, shape_.schema[*column].type);
    return !is_null(part->second);
  }

 private:
  /// NULL unless it is plainly a whole number or a text of that type.
  static Value value_of(const ast::Literal& literal, const SqlType& type) {
    using Kind = ast::Literal::Kind;
    const ast::Parameter* parameter = literal.parameter.get();
    const std::string& text = (parameter != nullptr ? parameter->value : literal).text;
    const SqlType& given = parameter != nullptr && parameter->type ? *parameter->type : type;
    const Kind kind = parameter != nullptr ? parameter->value.kind : literal.kind;
    if (kind != (parameter != nullptr || type.is(TypeKind::string) ? Kind::string : Kind::number)) return {};
    if (type.is(TypeKind::string) && given.is(TypeKind::string)) return text;
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool fits = type.is_integer() && given.is_integer() && error == std::errc{} &&
                      end == text.data() + text.size() && number <= integer_max(given.kind) &&
                      number >= -integer_max(given.kind);
    return fits ? Value{number} : Value{};
  }

  std::optional<size_t> column_of(const ast::Expr& expr) const {
    const auto* reference = std::get_if<ast::Reference>(&expr.node);
    if (reference == nullptr || reference->path.size() > 2 ||
        (reference->path.size() == 2 && !same_name(reference->path[0].text, table_)))
      return std::nullopt;
    const std::string& name = reference->path.back().text;
    const auto is_named = [&name](const Field& column) { return same_name(column.name, name); };
    return std::ranges::count_if(shape_.schema, is_named) == 1 ? find_field(shape_.schema, name) : std::nullopt;
  }

  void add_column(size_t column, const std::string& name) {
    const SqlType& type = shape_.schema[column].type;
    read_.columns.push_back({name, type});
    for (size_t leaf = 0; leaf < leaf_count(type); ++leaf) read_.leaves.push_back(shape_.offsets[column] + leaf);
  }

  const Shape& shape_;
  std::string_view table_;
  KeyRead& read_;
};

}  // namespace

ResultLayout KeyRead::layout() const {
  Shape stored = source->stream() != nullptr ? source->stream()->shape : source->plan()->output;
  stored.lose_watermark();
  Shape rows;
  for (const Field& column : columns) rows.add(column);
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) rows.traits[leaf] = stored.traits[leaves[leaf]];
  for (const auto& [leaf, value] : key) {
    const auto selected = std::ranges::find(leaves, leaf);
    rows.key.push_back(selected != leaves.end() ? static_cast<size_t>(selected - leaves.begin())
                                                : rows.add_hidden(stored.leaves[leaf]));
  }
  return layout_of(rows);
}

std::optional<KeyRead> as_key_read(const ast::Query& query, const Catalog& catalog) {
  const auto* table = query.only_filters_one_table() ? std::get_if<ast::TableName>(&query.from->source) : nullptr;
  if (table == nullptr || catalog.scope() != nullptr || table->late || table->has_hint ||
      table->name.text.find('.') != std::string::npos ||
      (query.items.size() > 1 && std::ranges::any_of(query.items, &ast::SelectItem::star)))
    return std::nullopt;
  KeyRead read{catalog.find(table->name.text)};
  if (!read.source || read.source->fault) return std::nullopt;
  const StreamDefinition* stream = read.source->stream();
  const PhysicalPlan* plan = stream == nullptr ? read.source->plan() : nullptr;
  // A table with any other connector may have to be read where it lies.
  const bool is_stored = stream != nullptr ? stream->connector.empty() || stream->poll_interval
                                           : plan != nullptr && !plan->output.window && !plan->output.in_arrival_order;
  if (!is_stored) return std::nullopt;
  KeyReadBinder binder(stream != nullptr ? stream->shape : plan->output,
                       stream != nullptr ? stream->key : plan->output.key,
                       query.from->alias ? query.from->alias->text : table->name.text, read);
  const bool fits = binder.take_condition(query.where.value()) &&
                    std::ranges::none_of(read.key, [](const auto& part) { return is_null(part.second); }) &&
                    std::ranges::all_of(query.items, [&](const auto& item) { return binder.take_item(item); });
  return fits ? std::optional{std::move(read)} : std::nullopt;
}

}  // namespace weir
