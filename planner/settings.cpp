#include "planner/settings.h"

#include "parser/value/text.h"

namespace weir {

void Settings::set(const ast::Option& setting) {
  if (same_name(setting.key.text, counting_key)) {
    counts_files = same_name(setting.value.text, "true");
    if (counts_files || same_name(setting.value.text, "false")) return;
    throw UserError(ErrorCode::invalid, "'sys.count-files' must be 'true' or 'false'", setting.value.span);
  }
  if (!same_name(setting.key.text, zone_key)) {
    throw UserError(ErrorCode::unknown_name, "no setting " + shown(setting.key.text), setting.key.span,
                    suggestion(setting.key.text, keys()));
  }
  const auto found = TimeZone::find(setting.value.text);
  if (!found) {
    throw UserError(ErrorCode::unknown_name, "no time zone " + shown(setting.value.text), setting.value.span,
                    "use a name such as 'Europe/Berlin' or an offset such as '+05:30'");
  }
  zone = *found;
}

}  // namespace weir
