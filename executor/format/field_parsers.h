#pragma once

#include "executor/format/row_builder.h"

namespace weir {

/// Sets the leaf's parser and limits for its type.
void choose_parser(RowBuilder::Leaf& leaf);

/// Why `text` is no value of `type`, to follow the value in a sentence.
std::string explain_bad_field(std::string_view text, const SqlType& type, EpochUnit epoch_unit);

}  // namespace weir
