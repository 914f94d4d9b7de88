#pragma once

#include "executor/operator/exchange.h"

namespace weir {

/// How much more often a key has a record than it had before.
struct NetChange {
  std::string_view key;
  std::string_view record;
  int64_t count = 0;
  Instant time{};
};

/// Collects the rows of an epoch for a step that keeps each key's rows in order. They refer to the epoch's input.
class NetChanges {
 public:
  /// A row's record is the first input that its exchange has computed.
  void add(const KeyedBatch& input, Row begin, Row end) {
    for (Row i = begin; i < end; ++i) {
      const KeyedRow& row = input.rows[i];
      changes_.push_back({input.key(row), input.inputs[0]->values<std::string_view>()[i], input.sign(row), row.time});
    }
  }

  void add(const NetChange& change) { changes_.push_back(change); }

  /// Returns them in the order of their keys, their times and then their records. Those that cancel each other are left
  /// out.
  std::vector<NetChange> take() {
    std::ranges::sort(changes_, {}, [](const NetChange& change) {
      return std::tuple{change.key, change.time, change.record};
    });
    std::vector<NetChange> net;
    for (const NetChange& change : std::exchange(changes_, {})) {
      if (net.empty() || net.back().record != change.record || net.back().key != change.key ||
          net.back().time != change.time) {
        net.push_back(change);
        continue;
      }
      net.back().count += change.count;
      if (net.back().count == 0) net.pop_back();
    }
    return net;
  }

 private:
  std::vector<NetChange> changes_;
};

/// Takes the changes of the first key off the front of `changes`, which must not be empty.
inline std::span<const NetChange> take_first_key(std::span<const NetChange>& changes) {
  const auto end = std::ranges::find_if(changes, [&](const NetChange& change) { return change.key != changes[0].key; });
  const std::span<const NetChange> taken(changes.begin(), end);
  changes = changes.subspan(taken.size());
  return taken;
}

}  // namespace weir
