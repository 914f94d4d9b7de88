#include <fmt/core.h>

#include "executor/format/row_writer.h"
#include "executor/format/text_decoder.h"
#include "executor/format/typed/typed_reader.h"
#include "executor/format/unpacking.h"
#include "executor/platform/worker_pool.h"
#include "parser/value/text.h"
#include "planner/catalog/file_streams.h"
#include "server/cli/commands.h"
#include "server/cli/watched_files.h"

namespace weir {
namespace {

constexpr size_t batch_bytes = size_t{4} << 20U;

/// For finding where rows end. Judging their values is left to the server.
InputSchema schema_of(const std::vector<client::Column>& columns, const std::map<std::string, std::string>& options) {
  InputSchema schema;
  std::vector<ast::Option> given;
  given.reserve(options.size());
  for (const auto& [key, value] : options) given.push_back({{key, {}}, {value, {}}});
  schema.rules = bind_text_rules({std::move(given), {}});
  schema.limits.row_bytes = schema.limits.body_bytes / 2;
  for (const client::Column& column : columns) {
    const std::vector<ast::Statement> parsed = parse_script(fmt::format("CREATE STREAM s (c {})", column.type));
    schema.fields.push_back(
        {column.name, std::get<SqlType>(std::get<ast::CreateStream>(parsed.at(0).node).columns.at(0).definition)});
  }
  schema.leaves = leaves_of(schema.fields);
  schema.wanted.resize(schema.leaves.size());
  schema.ends_with_op = options.contains(std::string(keyed_input_option));
  schema.skip_bad_rows = true;
  return schema;
}

/// Sends inputs a batch at a time, each once the last is on disk.
class Sender {
 public:
  explicit Sender(const SendOptions& options) : options_(options), client_(options.server) {
    schema_ = schema_of(client_.input_columns(options.stream, patient_sending()),
                        client_.input_options(options.stream, patient_sending()));
  }

  void send_all() {
    const std::shared_ptr<FileSystem> files = local_file_system();
    std::vector<std::filesystem::path> paths;
    for (const std::string& pattern : options_.files.empty() ? std::vector<std::string>{"-"} : options_.files)
      std::ranges::move(pattern == "-" ? std::vector<std::filesystem::path>{"-"} : files->list(pattern),
                        std::back_inserter(paths));
    // A misspelt name should stop it before any row is sent.
    for (const std::filesystem::path& path : paths) {
      std::error_code ignored;
      progress_.expect(path == "-"                                ? files->standard_input()->size()
                       : std::filesystem::is_other(path, ignored) ? std::nullopt
                                                                  : files->open(path)->size());
    }
    for (const std::filesystem::path& path : paths) {
      const std::string name = path == "-" ? "standard input" : fmt::format("'{}'", path.string());
      try {
        UnpackedFile file =
            unpack(watched(path == "-" ? files->standard_input() : files->open(path), progress_), schema_.rules, path);
        is_typed(file.format) ? send_typed(std::move(file), path) : send_input(*file.file);
      } catch (const client::Error& error) {
        throw stopped(name, error.what(), error.may_pass());
      } catch (const UserError& error) {
        throw stopped(name, error.describe(), false);
      }
    }
    progress_.reset();
    client::print(summary() + '\n');
  }

 private:
  std::string summary() const {
    std::string text = fmt::format("{} row{} stored in {}", client::with_commas(total_.accepted),
                                   total_.accepted == 1 ? "" : "s", printable(options_.stream));
    if (total_.duplicates > 0) text += fmt::format("; {} dropped", counted(total_.duplicates, "duplicate"));
    if (total_.rejected > 0) text += fmt::format("; {} skipped, see sys.rejected", counted(total_.rejected, "bad row"));
    return text;
  }

  client::Error stopped(const std::string& name, const std::string& cause, bool is_in_doubt) const {
    // A line of JSON can hold many rows.
    const std::string place = next_line_ ? fmt::format("from line {} on", *next_line_)
                                         : fmt::format("after its first {}", counted(rows_of_input_, "row"));
    return {"stopped", fmt::format("in {}, {}\n{}. {}", name, cause, summary(),
                                   is_in_doubt ? fmt::format("One batch {} may have been stored too.", place)
                                               : fmt::format("Nothing was stored {}.", place))};
  }

  void send_input(InputFile& file) {
    TextDecoder decoder(schema_, {}, "");
    std::string buffer;
    next_line_ = 1;
    rows_of_input_ = 0;
    for (uint64_t offset = 0, count = 1; count > 0; offset += count) {
      const size_t kept = buffer.size();
      buffer.resize(kept + batch_bytes + text_padding);
      count = file.read(offset, std::span(buffer).subspan(kept, batch_bytes));
      std::string_view text(buffer.data(), kept + count);
      const TextDecoder::Part part = decoder.take_part(text, count == 0, pool_);
      if (!part.text.empty()) {
        send_part(part);
        next_line_ = part.text.ends_with('\n') ? std::optional{decoder.lines() + 1} : std::nullopt;
      }
      buffer = std::string(text);
    }
  }

  /// Such a file can have any size, but cannot be cut. So its rows are sent as JSON, in which the server judges them.
  void send_typed(UnpackedFile file, const std::string& name) {
    next_line_.reset();
    rows_of_input_ = 0;
    const std::shared_ptr<InputFile> whole = file.file->size() ? std::move(file.file) : spool(*file.file);
    InputSchema own = schema_;
    own.fields = columns_of({shared_file(whole), false, file.format}, own.limits, name);
    std::erase_if(own.fields, [this](const Field& column) {
      return !find_field(schema_.fields, column.name) && column.name != deleted_field;
    });
    if (own.fields.empty()) own.fields = schema_.fields;
    own.leaves = leaves_of(own.fields);
    own.wanted.assign(own.leaves.size(), true);
    own.ends_with_op = false;
    own.rules.null_values.clear();

    const RowWriter writer(own.fields, {});
    TypedReader reader({shared_file(whole), false, file.format}, own, name);
    while (const std::optional<DecodedRows> rows = reader.read(pool_)) {
      std::string text;
      for (const DecodedBatch& decoded : rows->batches) {
        for (const Row row : decoded.batch.rows()) {
          writer.append_json(text, decoded.batch, row);
          text += '\n';
          if (text.size() >= batch_bytes)
            send_part({std::exchange(text, {}), {FormatKind::json, 0, rows_of_input_ + 1}});
        }
      }
      if (!text.empty()) send_part({std::move(text), {FormatKind::json, 0, rows_of_input_ + 1}});
    }
  }

  client::SendOptions patient_sending() {
    return {.patience = std::chrono::ceil<std::chrono::milliseconds>(options_.patience),
            .on_retry = [this, has_warned = false](const client::Error& error) mutable {
              if (!std::exchange(has_warned, true)) notify(fmt::format("{}; trying again", error.what()));
            }};
  }

  void send_part(const TextDecoder::Part& part) {
    client::SendOptions how = patient_sending();
    const auto [format, mark] = std::pair{part.options.format, part.options.decimal_mark};
    how.content_type = format == FormatKind::json  ? "application/json"
                       : format == FormatKind::csv ? "text/csv"
                                                   : "text/plain";
    how.content_type += "; charset=utf-8";
    how.decimal_separator = mark == DecimalMark::point ? "." : mark == DecimalMark::comma ? "," : "";
    how.partition = options_.partition;
    how.first_line = part.options.first_line;
    const client::Receipt receipt = client_.send(options_.stream, part.text, how);
    rows_of_input_ += receipt.accepted + receipt.duplicates + receipt.rejected;
    total_.accepted += receipt.accepted;
    total_.duplicates += receipt.duplicates;
    total_.rejected += receipt.rejected;
    progress_.set_note(client::with_commas(total_.accepted) + " rows");
    // Later batches mostly repeat them, and the summary has the counts.
    constexpr size_t most_notices = 5;
    for (const std::string& notice : receipt.notices) {
      if (++notices_ <= most_notices) notify(notice);
    }
  }

  void notify(const std::string& text) {
    const std::unique_lock hidden = progress_.hide();
    client::print_notice(text);
  }

  const SendOptions& options_;
  client::Client client_;
  InputSchema schema_;
  WorkerPool pool_{usable_cores()};
  client::ProgressBar progress_;
  client::Receipt total_;
  size_t notices_ = 0;
  /// How much of the present input the server has taken; and the line that follows, if that ended with a line.
  uint64_t rows_of_input_ = 0;
  std::optional<size_t> next_line_;
};

}  // namespace

void send_command(const SendOptions& options) { Sender(options).send_all(); }

}  // namespace weir
