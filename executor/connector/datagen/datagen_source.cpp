#include <utility>

#include "executor/connector/connectors.h"
#include "executor/connector/datagen/generator.h"

namespace weir {
namespace {

/// With a number of rows, it is read like a file: as fast as it can be, with the rate only spacing the event times.
class CountedRows final : public FiniteSource {
 public:
  CountedRows(Generator generator, uint64_t count, Instant start)
      : generator_(std::move(generator)), count_(count), start_(start) {}

  std::vector<std::string> partitions() const override { return {"datagen"}; }
  bool is_repeatable() const override { return true; }

  std::unique_ptr<PartitionReader> open(const std::string& /*partition*/, const InputSchema& schema,
                                        size_t /*readers*/) const override {
    return std::make_unique<Reader>(*this, schema);
  }

 private:
  class Reader final : public PartitionReader {
   public:
    Reader(const CountedRows& source, const InputSchema& schema) : source_(source), schema_(schema) {}

    std::optional<DecodedRows> read(TaskRunner& runner) override {
      const uint64_t count = std::min(source_.generator_.rows_at_once(), source_.count_ - done_);
      if (count == 0) return std::nullopt;
      DecodedRows rows;
      rows.batches.resize((count - 1) / schema_.batch_rows + 1);
      runner.run(rows.batches.size(), [&](size_t i) {
        const uint64_t first = i * schema_.batch_rows;
        rows.batches[i] =
            std::move(source_.generator_
                          .generate(schema_, done_ + first, std::min<uint64_t>(schema_.batch_rows, count - first),
                                    {0, source_.start_})
                          .batches[0]);
      });
      done_ += count;
      return rows;
    }

   private:
    const CountedRows& source_;
    const InputSchema& schema_;
    uint64_t done_ = 0;
  };

  Generator generator_;
  uint64_t count_;
  Instant start_;
};

class EndlessRows final : public LiveSource {
 public:
  explicit EndlessRows(Generator generator) : generator_(std::move(generator)) {}

  DecodedRows poll(const InputSchema& schema, uint64_t offset, Instant now) override {
    // Downtime, a jump of the clock and a rate beyond the machine are not made up for.
    constexpr Duration most_backlog = std::chrono::seconds{10};
    const auto time_of_next = [&] {
      return anchor_.time + generator_.time_for(static_cast<int64_t>(offset - anchor_.row));
    };
    if (!std::exchange(started_, true) || time_of_next() < now - most_backlog) anchor_ = {offset, now};
    const uint64_t due = anchor_.row + generator_.rows_in(now - anchor_.time);
    return generator_.generate(schema, offset, std::min(generator_.rows_at_once(), due - std::min(due, offset)),
                               anchor_);
  }

 private:
  Generator generator_;
  Generator::Anchor anchor_;
  bool started_ = false;
};

Source make(const StreamDefinition& stream, const ConnectorContext& context) {
  Generator generator(stream);
  const Options& options = stream.options;
  const std::optional<uint64_t> count = generator.row_count();
  if (!count && options.has("start-time"))
    throw options.error("start-time", "'start-time' needs 'number-of-rows'; endless rows follow the clock");
  if (!count) return {nullptr, std::make_shared<EndlessRows>(std::move(generator))};
  std::optional<Instant> start =
      context.now - generator.time_for(static_cast<int64_t>(std::min<uint64_t>(*count, INT64_MAX)));
  if (options.has("start-time")) start = parse_timestamp(options.required("start-time"), stream.zone);
  if (!start) throw options.error("start-time", "'start-time' must be a timestamp such as '2026-01-01 00:00:00'");
  return {std::make_shared<CountedRows>(std::move(generator), *count, *start), nullptr};
}

}  // namespace

Connector datagen_connector() {
  return {{"datagen",
           ConnectorSignature::Role::source,
           {"rows-per-second", "number-of-rows", "seed", "start-time", "duplicate-rate", "fields.#.kind",
            "fields.#.min", "fields.#.max", "fields.#.start", "fields.#.end", "fields.#.length", "fields.#.max-past",
            "fields.#.null-rate", "fields.#.skew", "fields.#.var-len", "scan.parallelism"}},
          make};
}

}  // namespace weir
