#include "executor/state/store.h"

namespace weir {
namespace {

constexpr auto prefix_op = static_cast<StoreBatch::Op>(3);

}  // namespace

void StoreBatch::set_prefix(std::string_view prefix) { new_prefix_ = prefix; }

void StoreBatch::add(Op op, std::string_view key, std::string_view value) {
  if (new_prefix_) {
    writer_.fixed(prefix_op);
    writer_.text(*new_prefix_);
    new_prefix_.reset();
  }
  writer_.fixed(op);
  writer_.text(key);
  if (op == Op::put) writer_.text(value);
}

void StoreBatch::for_each(const Visitor& visit) const {
  std::string_view prefix;
  for (ByteReader in(writer_.bytes()); !in.rest().empty();) {
    const auto op = in.fixed<Op>();
    const std::string_view key = in.text();
    if (op == prefix_op) {
      prefix = key;
    } else {
      visit(op, prefix, key, op == Op::put ? in.text() : std::string_view{});
    }
  }
}

std::string after_prefix(std::string_view prefix) {
  std::string key(prefix.substr(0, prefix.find_last_not_of('\xFF') + 1));
  if (!key.empty()) key.back() = static_cast<char>(static_cast<uint8_t>(key.back()) + 1);
  return key;
}

}  // namespace weir
