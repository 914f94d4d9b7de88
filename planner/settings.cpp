#include "planner/settings.h"

#include "parser/value/text.h"

namespace weir {

void Settings::set(const ast::Option& setting) {
  if (!same_name(setting.key.text, zone_key)) {
    throw UserError(ErrorCode::unknown_name, "no setting " + shown(setting.key.text), setting.key.span,
                    suggestion(setting.key.text, std::array{std::string(zone_key)}));
  }
  const auto found = TimeZone::find(setting.value.text);
  if (!found) {
    throw UserError(ErrorCode::unknown_name, "no time zone " + shown(setting.value.text), setting.value.span,
                    "use a name such as 'Europe/Berlin' or an offset such as '+05:30'");
  }
  zone = *found;
}

}  // namespace weir
