// The sinks that keep nothing: `print`, and `blackhole`, which does not even print.

#include <cstdio>
#include <unordered_map>

#include "executor/connector/connectors.h"
#include "executor/format/row_writer.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// After a restart it is given the view's present rows again.
class PrintSink final : public Sink {
 public:
  /// `out` may be null.
  PrintSink(const SinkDefinition& sink, std::FILE* out)
      : out_(out), columns_(sink.shape.schema.size()), writer_(sink.shape.schema, sink.zone) {
    if (sink.options.has("print-identifier")) prefix_ = printable(sink.options.required("print-identifier")) + "> ";
  }

  Target open(const SinkControl& /*control*/) override { return {position_}; }

  void write(const SinkWrite& write) override {
    for (ChangeSetPtr set = out_ != nullptr ? write.changes() : nullptr; set; set = write.changes()) {
      std::string lines;
      for (const Batch& batch : set->batches) {
        for (const Row row : batch.rows()) append_change(lines, batch, row);
      }
      if (std::fwrite(lines.data(), 1, lines.size(), out_) != lines.size() || std::fflush(out_) != 0)
        throw UserError(ErrorCode::io, "cannot print: " + std::generic_category().message(errno));
    }
    position_ = write.position;
  }

 private:
  /// An update that only makes its row final prints nothing.
  void append_change(std::string& out, const Batch& batch, Row row) {
    const auto print = [&](const char* sign, const std::string& values) {
      out.append(prefix_).append(sign).append(values);
    };
    const std::string values = values_of(batch, row);
    auto before = printed_.extract(std::string(ChangeSet::key(batch, row)));
    const bool is_erased = ChangeSet::op(batch, row) == ChangeOp::erase;
    if (is_erased || !before) {
      print(is_erased ? "-D" : "+I", values);
    } else if (before.mapped() != values) {
      print("-U", before.mapped());
      print("+U", values);
    }
    if (!is_erased && batch.state(row) != RowState::final) printed_.emplace(ChangeSet::key(batch, row), values);
  }

  std::string values_of(const Batch& batch, Row row) const {
    std::string out = "[";
    for (size_t column = 0; column < columns_; ++column) {
      std::string value;
      out.append(column > 0 ? ", " : "")
          .append(writer_.append_value(value, batch, row, column) ? printable(value) : "null");
    }
    return out + "]\n";
  }

  std::FILE* out_;
  size_t columns_;
  RowWriter writer_;
  std::string prefix_;
  /// The rows that can still change, by key.
  std::unordered_map<std::string, std::string> printed_;
  std::optional<SinkPosition> position_;
};

std::unique_ptr<Sink> make(const SinkDefinition& sink, const ConnectorContext& /*context*/) {
  return std::make_unique<PrintSink>(sink, sink.takes == ConnectorSignature::Takes::nothing ? nullptr
                                           : sink.options.flag("standard-error")            ? stderr
                                                                                            : stdout);
}

}  // namespace

Connector print_connector() {
  return {{"print", ConnectorSignature::Role::sink, {"print-identifier", "standard-error", "sink.parallelism"}},
          nullptr,
          make};
}
Connector blackhole_connector() {
  return {{"blackhole", ConnectorSignature::Role::sink, {}, ConnectorSignature::Takes::nothing}, nullptr, make};
}

}  // namespace weir
