#include "client/json_reader.h"

#include <boost/json/basic_parser_impl.hpp>

#include <stdexcept>
#include <utility>

namespace weir::client {
namespace {

using Text = boost::json::string_view;
using Fault = boost::json::error_code;
using Kind = Json::Kind;

/// Boost's own tree would round decimals and respell doubles.
struct TreeBuilder {
  static constexpr size_t max_object_size = SIZE_MAX;
  static constexpr size_t max_array_size = SIZE_MAX;
  static constexpr size_t max_key_size = SIZE_MAX;
  static constexpr size_t max_string_size = SIZE_MAX;

  explicit TreeBuilder(JsonReader::Taker taker) : take(std::move(taker)) {}

  static bool on_document_begin(Fault& /*fault*/) { return true; }
  static bool on_document_end(Fault& /*fault*/) { return true; }
  static bool on_comment_part(Text /*part*/, Fault& /*fault*/) { return true; }
  static bool on_comment(Text /*part*/, Fault& /*fault*/) { return true; }

  bool on_object_begin(Fault& /*fault*/) { return enter(Kind::object); }
  bool on_array_begin(Fault& /*fault*/) { return enter(Kind::array); }
  bool on_object_end(size_t /*size*/, Fault& /*fault*/) { return leave(); }
  bool on_array_end(size_t /*size*/, Fault& /*fault*/) { return leave(); }

  bool on_key_part(Text part, size_t /*size*/, Fault& /*fault*/) { return extend(next.name, part); }
  bool on_key(Text part, size_t /*size*/, Fault& /*fault*/) { return extend(next.name, part); }
  bool on_string_part(Text part, size_t /*size*/, Fault& /*fault*/) { return extend(next.text, part); }
  bool on_number_part(Text part, Fault& /*fault*/) { return extend(next.text, part); }

  bool on_string(Text part, size_t /*size*/, Fault& /*fault*/) { return end_scalar(Kind::string, part); }
  bool on_int64(int64_t /*value*/, Text part, Fault& /*fault*/) { return end_scalar(Kind::number, part); }
  bool on_uint64(uint64_t /*value*/, Text part, Fault& /*fault*/) { return end_scalar(Kind::number, part); }
  bool on_double(double /*value*/, Text part, Fault& /*fault*/) { return end_scalar(Kind::number, part); }
  bool on_bool(bool value, Fault& /*fault*/) { return end_scalar(Kind::boolean, value ? "true" : "false"); }
  bool on_null(Fault& /*fault*/) { return end_scalar(Kind::null, ""); }

  static bool extend(std::string& text, Text part) {
    text.append(part.data(), part.size());
    return true;
  }

  bool enter(Kind kind) {
    outer.emplace_back(std::exchange(next, {})).kind = kind;
    return true;
  }

  bool leave() {
    Json value = std::move(outer.back());
    outer.pop_back();
    return place(std::move(value));
  }

  bool end_scalar(Kind kind, Text part) {
    next.kind = kind;
    return extend(next.text, part) && place(std::exchange(next, {}));
  }

  bool place(Json value) {
    if (outer.empty()) {
      root = std::move(value);
    } else if (!take || !take(outer, value)) {
      outer.back().items.push_back(std::move(value));
    }
    return true;
  }

  JsonReader::Taker take;
  std::vector<Json> outer;
  Json next;
  Json root;
};

}  // namespace

struct JsonReader::Parser : boost::json::basic_parser<TreeBuilder> {
  using basic_parser::basic_parser;

  void write(std::string_view piece, bool has_more) {
    Fault fault;
    const size_t used = write_some(has_more, piece.data(), piece.size(), fault);
    if (fault || piece.find_first_not_of(" \t\r\n", used) != std::string_view::npos)
      throw std::invalid_argument("the text is not JSON");
  }
};

JsonReader::JsonReader(Taker take) {
  boost::json::parse_options options;
  options.max_depth = 256;
  parser_ = std::make_unique<Parser>(options, std::move(take));
}

JsonReader::~JsonReader() = default;

void JsonReader::read(std::string_view piece) {
  if (!is_done()) parser_->write(piece, true);
}

bool JsonReader::is_done() const { return parser_->done(); }

Json JsonReader::finish() {
  if (!is_done()) parser_->write("", false);
  return std::move(parser_->handler().root);
}

}  // namespace weir::client
