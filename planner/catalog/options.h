#pragma once

#include <span>

#include "parser/ast.h"
#include "parser/value/instant.h"

namespace weir {

/// The `WITH (…)` list of a statement. Keys ignore letter case; a bad value is an error at its place in the text.
class Options {
 public:
  Options() = default;
  /// `owner` is where errors about a missing option point.
  Options(std::vector<ast::Option> options, Span owner);

  /// Whether `key` matches one of `names`. A name that ends in `*` matches every longer key with that prefix.
  static bool is_among(std::string_view key, std::span<const std::string> names);

  /// Refuses a key that is not among `known`.
  void check_known(std::span<const std::string> known) const;

  const std::vector<ast::Option>& all() const { return options_; }
  Span owner() const { return owner_; }
  const ast::Option* find(std::string_view key) const;
  bool has(std::string_view key) const { return find(key) != nullptr; }

  const std::string& required(std::string_view key) const;
  std::string text(std::string_view key, std::string fallback) const;
  /// The index of the value in `choices`.
  std::optional<size_t> choice(std::string_view key, std::span<const std::string> choices) const;
  /// Returns nothing for `'off'`, and `fallback` if the option is absent.
  std::optional<Duration> duration(std::string_view key, std::optional<Duration> fallback = {}) const;
  /// Reads a positive number of bytes. `'off'` gives `UINT64_MAX`.
  std::optional<uint64_t> size(std::string_view key) const;
  bool flag(std::string_view key) const;
  std::optional<int64_t> integer(std::string_view key, int64_t least, int64_t most = INT64_MAX) const;
  std::optional<double> number(std::string_view key, double least, double most) const;

  /// An error that points at the value of `key`, or at the owner if it is not given.
  UserError error(std::string_view key, const std::string& message, std::string hint = {}) const;

 private:
  std::vector<ast::Option> options_;
  Span owner_;
};

}  // namespace weir
