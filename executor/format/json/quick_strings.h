#pragma once

#include "executor/format/row_builder.h"

namespace weir {

/// The fast path for JSON strings that are long or have escapes, in the manner of quick_fields.h. It is called with the
/// place of the opening quote. With no leaf, the string is only passed over.
class QuickLongString {
 public:
  /// `scratch` must outlive it.
  QuickLongString(RowBuilder::Leaf* leaf, const char* end, std::string& scratch)
      : leaf_(leaf), end_(end), scratch_(scratch) {}

  const char* operator()(const char* at, Row row) const;

 private:
  RowBuilder::Leaf* leaf_;
  const char* end_;
  std::string& scratch_;
};

}  // namespace weir
