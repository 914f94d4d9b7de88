#include "server/auth/signed_tokens.h"
#include "server/cli/commands.h"

namespace weir {

void token_command(const TokenOptions& options) {
  check_signing_key(options.key, "WEIR_SIGNING_KEY");
  client::print(sign_token(options.claims, options.key, SystemClock().now() + options.lifetime) + '\n');
}

}  // namespace weir
