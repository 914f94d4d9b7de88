#include "executor/connector/table_versions.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "executor/column/bytes.h"
#include "executor/column/row_encoding.h"
#include "executor/column/row_op.h"
#include "parser/user_error.h"
#include "planner/catalog/definitions.h"

namespace weir {
namespace {

/// The offsets hold the digest of each row under its identity, and this once there has been a version.
constexpr std::string_view has_version = "copied";

std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

/// All that one reading has found.
struct Version {
  struct Entry {
    RowLocation place;
    std::string digest;
  };

  void add(Batch batch, std::span<const size_t> key) {
    std::vector<size_t> leaves(batch.columns.size());
    std::iota(leaves.begin(), leaves.end(), 0);
    const EncodedRows values(columns_at(batch, leaves), batch.rows(), Encoding::exact);
    const EncodedRows keys(columns_at(batch, key), batch.rows(), Encoding::key);
    for (size_t i = 0; const Row row : batch.rows()) {
      std::string digest = digest_of(values[i]);
      std::string identity = key.empty() ? fmt::format("{}.{}", digest, copies[digest]++) : digest_of(keys[i]);
      rows.insert_or_assign(std::move(identity),
                            Entry{{static_cast<uint32_t>(batches.size()), row}, std::move(digest)});
      ++i;
    }
    batches.push_back(std::move(batch));
  }

  std::vector<Batch> batches;
  std::map<std::string, Entry> rows;
  /// How often each row has come, where no key tells them apart.
  std::unordered_map<std::string, size_t> copies;
};

class VersionReader final : public FollowingReader {
 public:
  VersionReader(const FiniteSource& table, std::span<const size_t> key, InputSchema schema, SourceOffsets offsets)
      : table_(table), key_(key), schema_(std::move(schema)), known_(std::move(offsets)) {
    // The identity and `_op` are not the table's.
    schema_.fields.resize(schema_.fields.size() - 2);
    schema_.leaves.resize(schema_.leaves.size() - 2);
    schema_.wanted.assign(schema_.leaves.size(), true);
    schema_.rejects_strange_rows = schema_.ends_with_op = false;
    schema_.key_fields.clear();
  }

  std::optional<FollowedRows> read(TaskRunner& runner) override {
    if (std::exchange(has_given_, false)) return std::nullopt;
    FollowedRows step;
    const Version version = read_version(step, runner);
    const bool is_refused = !step.rows.bad.empty() && !schema_.skip_bad_rows;
    if (!is_refused) add_changes(version, step);
    has_given_ = is_refused || !step.progress.offsets.empty();
    return has_given_ ? std::optional{std::move(step)} : std::nullopt;
  }

  std::optional<std::string> trouble() const override { return std::nullopt; }

 private:
  /// Puts its bad rows in `step`.
  Version read_version(FollowedRows& step, TaskRunner& runner) const {
    Version version;
    step.partition = "table";
    for (const std::string& partition : table_.partitions()) {
      const std::unique_ptr<PartitionReader> reader = table_.open(partition, schema_, 1);
      while (std::optional<DecodedRows> rows = reader->read(runner)) {
        if (step.rows.bad.empty()) step.place = partition;
        std::ranges::move(rows->bad, std::back_inserter(step.rows.bad));
        if (!step.rows.bad.empty() && !schema_.skip_bad_rows) return {};
        step.rows.notices.merge(rows->notices);
        for (DecodedBatch& decoded : rows->batches) version.add(std::move(decoded.batch), key_);
      }
    }
    return version;
  }

  void add_changes(const Version& version, FollowedRows& step) {
    SourceOffsets& changed = step.progress.offsets;
    const bool is_first = known_.empty();
    std::vector<std::string_view> identities;
    std::vector<RowLocation> places;
    for (const auto& [identity, entry] : version.rows) {
      if (const auto known = known_.find(identity); known != known_.end() && known->second == entry.digest) continue;
      changed.emplace(identities.emplace_back(identity), entry.digest);
      places.push_back(entry.place);
    }
    add_rows(gather(version.batches, places, schema_.batch_rows), identities, is_first ? first_version_op : "", step);

    identities.clear();
    for (const auto& [identity, digest] : known_) {
      if (identity != has_version && !version.rows.contains(identity))
        changed.emplace(identities.emplace_back(identity), "");
    }
    add_rows(empty_rows(identities.size()), identities, delete_op, step);

    if (is_first) changed.emplace(has_version, "yes");
    for (const auto& [identity, digest] : changed)
      digest.empty() ? void(known_.erase(identity)) : void(known_[identity] = digest);
  }

  std::vector<Batch> empty_rows(size_t count) const {
    std::vector<Batch> batches;
    for (; count > 0; count -= batches.back().size) {
      Batch& batch = batches.emplace_back(Batch{std::min(count, schema_.batch_rows)});
      for (const Field& leaf : schema_.leaves) batch.columns.push_back(null_column(leaf.type.storage(), batch.size));
    }
    return batches;
  }

  static void add_rows(std::vector<Batch> batches, std::span<const std::string_view> identities, std::string_view op,
                       FollowedRows& step) {
    for (size_t next = 0; Batch & batch : batches) {
      Column own(Storage::string, batch.size);
      Column ops(Storage::string, batch.size);
      for (const Row row : batch.rows()) own.set(row, identities[next++]);
      ops.fill(batch.rows(), std::string(op));
      batch.columns.insert(batch.columns.end(), {share(std::move(own)), share(std::move(ops))});
      step.rows.batches.push_back({std::move(batch), {}});
    }
  }

  const FiniteSource& table_;
  std::span<const size_t> key_;
  InputSchema schema_;
  SourceOffsets known_;
  bool has_given_ = false;
};

class Versions final : public FollowedSource {
 public:
  Versions(std::shared_ptr<const FiniteSource> table, std::vector<size_t> key)
      : table_(std::move(table)), key_(std::move(key)) {}

  void check() const override {
    if (!table_->is_repeatable())
      throw UserError(ErrorCode::invalid,
                      "a pipe cannot be looked up by a query that goes on, since it cannot be read again");
  }

  std::unique_ptr<FollowingReader> open(const InputSchema& schema, const SourceOffsets& offsets,
                                        const std::stop_token& /*stop*/) const override {
    return std::make_unique<VersionReader>(*table_, key_, schema, offsets);
  }

 private:
  std::shared_ptr<const FiniteSource> table_;
  std::vector<size_t> key_;
};

}  // namespace

std::shared_ptr<const FollowedSource> follow_versions(std::shared_ptr<const FiniteSource> table,
                                                      std::vector<size_t> key) {
  return std::make_shared<Versions>(std::move(table), std::move(key));
}

}  // namespace weir
