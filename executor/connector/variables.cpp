#include "executor/connector/variables.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "parser/value/text.h"

namespace weir {
namespace {

struct Mention {
  size_t at;
  std::string name;

  std::string text() const { return "${" + name + '}'; }
};

/// The last first.
std::vector<Mention> mentions_in(const std::string& text) {
  std::vector<Mention> mentions;
  for (size_t at = text.find("${"); at != std::string::npos; at = text.find("${", at + 1)) {
    const size_t end = text.find('}', at);
    if (end == std::string::npos) break;
    if (std::string name = text.substr(at + 2, end - at - 2); is_plain_name(name))
      mentions.push_back({at, std::move(name)});
  }
  std::ranges::reverse(mentions);
  return mentions;
}

bool is_own_token(const std::string& name) {
  static constexpr std::array own{"WEIR_TOKEN",       "WEIR_READ_TOKEN",      "WEIR_INGEST_TOKEN",
                                  "WEIR_SIGNING_KEY", "WEIR_SIGNING_KEY_OLD", "AWS_SECRET_ACCESS_KEY",
                                  "AWS_SESSION_TOKEN"};
  return std::ranges::count(own, name) > 0;
}

}  // namespace

Options with_variables(const Options& options) {
  std::vector<ast::Option> all = options.all();
  for (auto& [key, value] : all) {
    for (const Mention& mention : mentions_in(value.text)) {
      if (is_own_token(mention.name))
        throw options.error(key.text, "the server's own tokens cannot be used in options");
      const char* found = std::getenv(mention.name.c_str());
      if (found == nullptr)
        throw options.error(
            key.text, fmt::format("'{}' names the environment variable {}, which is not set where Weir runs", key.text,
                                  mention.name));
      value.text.replace(mention.at, mention.text().size(), found);
    }
  }
  return {std::move(all), options.owner()};
}

void hide_variables(UserError& error, const Options& options) {
  // A shorter value would be found all over a message.
  constexpr size_t least_bytes = 4;
  for (const ast::Option& option : options.all()) {
    for (const Mention& mention : mentions_in(option.value.text)) {
      const char* value = std::getenv(mention.name.c_str());
      if (value != nullptr && std::string_view(value).size() >= least_bytes) error.hide(value, mention.text());
    }
  }
}

}  // namespace weir
