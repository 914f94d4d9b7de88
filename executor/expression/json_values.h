#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir {

// A value of the type JSON is text with no spaces, whose keys are sorted and all differ, and whose strings are escaped
// in one way. So equal values have equal text. Numbers keep their digits.

/// Appends `text` in that form. Returns false, having appended nothing, if it is not JSON or is nested too deeply.
bool append_canonical_json(std::string& out, std::string_view text);

/// The characters of a JSON string, which must be valid. The result may refer into `buffer`.
std::string_view unquoted_json(std::string_view token, std::string& buffer);

struct JsonPart {
  /// The key with its quotes. It is empty for an element of an array.
  std::string_view key;
  std::string_view value;
};

/// Takes valid JSON apart. For one thread.
class JsonSplitter {
 public:
  /// The members of an object or the elements of an array, and none for anything else. They refer into `json`.
  const std::vector<JsonPart>& split(std::string_view json);

 private:
  std::string padded_;
  std::vector<JsonPart> parts_;
};

}  // namespace weir
