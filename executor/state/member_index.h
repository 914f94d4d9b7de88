#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "executor/state/hash_index.h"

namespace weir {

/// Whether one value of a set comes before another.
using MemberOrder = bool (*)(std::string_view, std::string_view);
inline bool in_byte_order(std::string_view a, std::string_view b) { return a < b; }

/// The members of one large set in order, with their counts. It is scratch space, which a `StateTable` keeps up to
/// date.
class MemberIndex {
 public:
  using ValueOf = std::function<std::string_view(EntryId member)>;
  using Test = std::function<bool(std::string_view value)>;
  using Visitor = std::function<bool(std::string_view value, int64_t count)>;

  static constexpr size_t bytes_a_member = 80;

  MemberIndex(MemberOrder order, ValueOf value_of);
  MemberIndex(const MemberIndex&) = delete;
  MemberIndex& operator=(const MemberIndex&) = delete;
  ~MemberIndex();

  /// With a count of zero, the member is taken out.
  void set(EntryId member, int64_t count);

  size_t size() const;
  /// The sum of the counts.
  int64_t total() const;
  /// Returns the value at `place`, from 0, with each value repeated as its count says. The index must not be empty.
  std::string_view at(int64_t place) const;
  /// Visits the values from the first that is not `is_before` on, for as long as `visit` returns true.
  void ascend(const Test& is_before, const Visitor& visit) const;

 private:
  struct Tree;
  std::unique_ptr<Tree> tree_;
};

}  // namespace weir
