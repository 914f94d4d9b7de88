#include "executor/storage/wide_key_blocks.h"

#include <rocksdb/flush_block_policy.h>
#include <rocksdb/slice.h>

#include <algorithm>

namespace weir {
namespace {

class WideKeyPolicy final : public rocksdb::FlushBlockPolicy {
 public:
  explicit WideKeyPolicy(std::unique_ptr<rocksdb::FlushBlockPolicy> by_size) : by_size_(std::move(by_size)) {}

  /// Returns whether a new block starts with this record.
  bool Update(const rocksdb::Slice& key, const rocksdb::Slice& value) override {
    constexpr size_t keys_a_block = 32;
    constexpr size_t most_bytes = size_t{4} << 20U;
    const bool starts_block = bytes_ >= std::min(keys_a_block * key.size(), most_bytes) && by_size_->Update(key, value);
    bytes_ = (starts_block ? 0 : bytes_) + key.size() + value.size();
    return starts_block;
  }

 private:
  std::unique_ptr<rocksdb::FlushBlockPolicy> by_size_;
  /// The size of the present block's keys and values.
  size_t bytes_ = 0;
};

class WideKeyPolicyFactory final : public rocksdb::FlushBlockPolicyFactory {
 public:
  const char* Name() const override { return "WideKeyPolicyFactory"; }

  rocksdb::FlushBlockPolicy* NewFlushBlockPolicy(const rocksdb::BlockBasedTableOptions& options,
                                                 const rocksdb::BlockBuilder& block) const override {
    std::unique_ptr<rocksdb::FlushBlockPolicy> by_size(by_size_.NewFlushBlockPolicy(options, block));
    return std::make_unique<WideKeyPolicy>(std::move(by_size)).release();
  }

 private:
  rocksdb::FlushBlockBySizePolicyFactory by_size_;
};

}  // namespace

std::shared_ptr<rocksdb::FlushBlockPolicyFactory> wide_key_blocks() { return std::make_shared<WideKeyPolicyFactory>(); }

}  // namespace weir
