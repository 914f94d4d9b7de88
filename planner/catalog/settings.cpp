#include "planner/catalog/settings.h"

#include "parser/value/text.h"
#include "planner/catalog/options.h"

namespace weir {

bool Settings::set(const ast::Option& setting) {
  if (same_name(setting.key.text, lifetime_key)) {
    state_lifetime = Options({setting}, setting.key.span).duration(lifetime_key).value_or(Duration{});
    return true;
  }
  for (const char* family : {"execution.", "parallelism.", "pipeline.", "restart-strategy", "sql-client.", "state.",
                             "table.dml-sync", "table.exec.", "table.optimizer."}) {
    if (lower_case(setting.key.text).starts_with(family)) return false;
  }
  if (same_name(setting.key.text, counting_key)) {
    counts_files = same_name(setting.value.text, "true");
    if (counts_files || same_name(setting.value.text, "false")) return true;
    throw UserError(ErrorCode::invalid, "'sys.count-files' must be 'true' or 'false'", setting.value.span);
  }
  if (!same_name(setting.key.text, zone_key)) {
    throw UserError(ErrorCode::unknown_name, "no setting " + shown(setting.key.text), setting.key.span,
                    suggestion(setting.key.text, keys()));
  }
  const auto found = TimeZone::find(setting.value.text);
  if (!found) {
    throw UserError(ErrorCode::unknown_name, "no time zone " + shown(setting.value.text), setting.value.span,
                    "use a name such as 'Europe/Berlin' or an offset such as '+05:30'")
        .with_sql_state("22023");
  }
  zone = *found;
  return true;
}

}  // namespace weir
