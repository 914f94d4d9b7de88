#include "executor/connector/filesystem/path_columns.h"

#include <fmt/format.h>

#include "executor/expression/characters.h"
#include "executor/format/row_builder.h"
#include "executor/platform/file_system.h"
#include "executor/platform/url.h"

namespace weir {
namespace {

constexpr std::string_view null_folder = "__HIVE_DEFAULT_PARTITION__";

/// By column. Of two folders for one column, the inner counts.
using FolderValues = std::vector<std::pair<std::string, std::optional<std::string>>>;

FolderValues folder_values(const std::string& file) {
  const auto decoded = [](std::string_view text) {
    const std::string plain = percent_decoded(text);
    return is_valid_utf8(plain) ? plain : printable(plain);
  };
  FolderValues values;
  for (const std::string folder : std::filesystem::path(file).parent_path()) {
    const size_t sign = folder.find('=');
    if (sign == std::string::npos || sign == 0) continue;
    const std::string column = printable(decoded(folder.substr(0, sign)));
    const std::string value = folder.substr(sign + 1);
    std::erase_if(values, [&column](const auto& outer) { return outer.first == column; });
    // DuckDB writes the second.
    values.emplace_back(column, value == null_folder || value == "NULL" ? std::nullopt : std::optional{decoded(value)});
  }
  return values;
}

std::string encoded_for_folder(std::string_view text, bool hides_first) {
  return hides_first ? fmt::format("%{:02X}{}", text[0], percent_encoded(text.substr(1))) : percent_encoded(text);
}

}  // namespace

std::string partition_folder(const std::string& column, std::optional<std::string_view> value) {
  return encoded_for_folder(column, column.starts_with('_') || column.starts_with('.')) + '=' +
         (value ? encoded_for_folder(*value, value == null_folder || value == "NULL") : std::string(null_folder));
}

bool are_in_one_partition(const std::string& a, const std::string& b) { return folder_values(a) == folder_values(b); }

void add_folder_columns(const std::vector<std::string>& files, const TextRules& rules, InferredInput& input) {
  Survey survey(rules);
  for (const std::string& file : files) {
    for (const auto& [column, value] : folder_values(file)) {
      Survey* const own =
          find_field(input.columns, column) || column.find(';') != std::string::npos ? nullptr : survey.member(column);
      if (own != nullptr && value) own->add(*value, Survey::Spelling::folder);
    }
  }
  std::vector<std::string> names;
  for (const auto& column : survey.members())
    input.columns.push_back({names.emplace_back(column->name()), column->type(DecimalMark::point, input.notices)});
  if (!names.empty()) input.options.emplace_back(ast::partition_option, joined(names, ";"));
}

Schema file_metadata() { return {{"file.name", {TypeKind::string}}, {"file.path", {TypeKind::string}}}; }

PathColumns::PathColumns(const InputSchema& schema, std::string name, std::filesystem::path whole_path)
    : schema_(schema), name_(std::move(name)), whole_path_(std::move(whole_path)) {
  const std::vector<size_t> offsets = offsets_of(schema.fields);
  for (const auto& [column, value] : folder_values(name_)) {
    const std::optional<size_t> field = find_field(schema.fields, column);
    if (!field || !value || schema.fields[*field].type.is(TypeKind::row) || !schema.wanted[offsets[*field]]) continue;
    const InputSchema alone{{schema.fields[*field]}, {schema.fields[*field]}, {true}, schema.zone, schema.rules};
    RowBuilder builder(alone);
    FolderValue& own =
        values_.emplace_back(FolderValue{offsets[*field], std::ranges::count(schema.outside_fields, *field) > 0});
    if (!builder.set(0, *value)) own.fault = builder.explain(0, *value);
    builder.accept({});
    if (own.fault.empty()) own.value = builder.finish().batches[0].batch.columns[0];
  }
}

bool PathColumns::may_have_wanted_rows() const {
  return std::ranges::all_of(schema_.ranges, [this](const ValueRange& range) {
    const auto own = std::ranges::find(values_, range.leaf, &FolderValue::leaf);
    return own == values_.end() || !own->is_outside || !own->value || own->value->is_null(0) ||
           range.meets(own->value->value_at(0), own->value->value_at(0));
  });
}

void PathColumns::complete(DecodedRows& rows) const {
  for (DecodedBatch& decoded : rows.batches) {
    Batch& batch = decoded.batch;
    for (const auto& [leaf, is_outside, value, fault] : values_) {
      ColumnPtr& column = batch.columns[leaf];
      const bool is_needed =
          is_outside || std::ranges::all_of(batch.rows(), [&column](Row row) { return column->is_null(row); });
      if (is_needed && !value)
        throw UserError(ErrorCode::bad_row, fmt::format("in the path '{}', {}", printable(name_), fault));
      if (is_needed) column = gather_borrowing(value, std::vector<Row>(batch.size));
    }
    for (const Field& metadata : schema_.metadata) {
      Column column(Storage::string, batch.size);
      column.fill(batch.rows(), printable((metadata.name == "file.name" ? whole_path_.filename()
                                           : is_in_s3(name_)            ? whole_path_
                                                                        : whole_path_.lexically_normal())
                                              .native()));
      batch.columns.push_back(share(std::move(column)));
    }
  }
}

}  // namespace weir
