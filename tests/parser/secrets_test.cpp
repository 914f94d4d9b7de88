#include "parser/secrets.h"

#include <gmock/gmock.h>

#include "tests/parser/script_errors.h"

namespace weir {
namespace {

using testing::HasSubstr;

TEST(Secrets, AreMaskedInOptionsAlone) {
  EXPECT_EQ(without_secrets("CREATE SINK k AS SELECT 'password' WITH ('sasl.Password' = 'it''s', 'path' = 'a.db', "
                            "'url' = 'http://me:p@ss@db.example/x?key=1')"),
            "CREATE SINK k AS SELECT 'password' WITH ('sasl.Password' = '***', 'path' = 'a.db', "
            "'url' = 'http://me:***@db.example/x?***')");
}

TEST(Secrets, ASecretIsFoundAfterAStringWithEscapes) {
  EXPECT_THAT(without_secrets(R"(CREATE SINK k AS SELECT E'\'' WHERE a LIKE'\' WITH ('password' = 'hidden'))"),
              testing::Not(testing::HasSubstr("hidden")));
}

TEST(Secrets, ASecretIsFoundAfterAStringBetweenDollarSigns) {
  EXPECT_THAT(without_secrets("CREATE SINK k AS SELECT $q$it's$q$ WITH ('password' = 'hidden')"),
              testing::Not(HasSubstr("hidden")));
}

TEST(Secrets, AUserNameIsNoSecretUnlessItCouldBeAToken) {
  EXPECT_FALSE(has_secrets("'url' = 'postgresql://a_user_with_a_long_name@db:5432/shop?sslmode=require'"));
  EXPECT_FALSE(has_secrets("'url' = 'http://default@db:8123'"));
  EXPECT_EQ(without_secrets("'url' = 'https://01234567890123456789@h'"), "'url' = 'https://***@h'");
  EXPECT_EQ(without_secrets("'url' = 'postgresql://db/shop?password=p'"), "'url' = 'postgresql://db/shop?***'");
  EXPECT_EQ(without_secrets("'url' = 'postgresql://db/shop?user=a@b&password=p'"), "'url' = 'postgresql://***'");
}

TEST(Secrets, ASecretThatIsOnlyNamedStaysAndOneThatIsSpeltOutIsInNoError) {
  const std::string named =
      "WITH ('password' = '${A}', 'headers.X' = 'Bearer ${B}', 'url' = 'http://me:${C}@h/x?key=${D}')";
  EXPECT_EQ(without_secrets(named), named);
  EXPECT_EQ(without_secrets("'headers.Cookie' = 'a=1; b=${B}', 'url' = 'https://h/hook/01234567890123456789'"),
            "'headers.Cookie' = '***', 'url' = 'https://h/hook/***'");
  EXPECT_EQ(without_secrets("'url' = 'http://h?a=1&b=${B}' -- 'token' = 'x'"),
            "'url' = 'http://h?***' -- 'token' = 'x'");
  EXPECT_THAT(error_in("CREATE SINK k FROM v WITH ('password' = 'hunter2' 'a' = 'b')"),
              HasSubstr("'password' = '*******' 'a'"));
}

TEST(Secrets, AnErrorShowsNoSecretHoweverItWasMistyped) {
  for (const char* options :
       {"'password' 'hunter2'", "'password' = 'a' 'token' 'hunter2'", R"('password' = "hunter2")",
        "'password' = hunter2", R"("password" = 'hunter2')", "password = 'hunter2'", "'password': 'hunter2'",
        "'password' => 'hunter2'", "'path' = 'a, 'password' = 'hunter2'", "'password' = 'it'hunter2'",
        "'password' = 'hunter2", "'pasword' = 'hunter2' x", "'a' 'password' = 'hunter2'",
        "'password' = 'hunter2 ${REST}' x", "x /* 'password' = 'hunter2' */", "'url' 'redis://me:hunter2@h'",
        R"('url' = "https://h/?key=hunter2")", "url = redis://:hunter2@h"}) {
    const std::string error = error_in(std::string("CREATE SINK k FROM v WITH (") + options + ')');
    EXPECT_THAT(error, testing::AllOf(HasSubstr("(line 1, column"), testing::Not(HasSubstr("hunter2")))) << options;
  }
}

}  // namespace
}  // namespace weir
