#include <gmock/gmock.h>

#include "planner/bind/ddl_binder.h"

namespace weir::test {
namespace {

TEST(OwnNames, WinOverAFunctionThatALaterReleaseAdds) {
  const auto create = [](const std::string& name) {
    return Definition{"CREATE AGGREGATE " + name + "(x INT) STATE (n INT) INIT (0) ADD (x) MERGE (a.n) RESULT n", "UTC",
                      ""};
  };
  Builtins builtins;
  builtins.aggregates = {{.name = "FIRST_RELEASE", .takes = ""},
                         {.name = "LATER", .takes = "", .yields_its_name = true}};
  Catalog catalog(builtins);
  EXPECT_THROW(bind_entry(create("first_release"), catalog), UserError);
  catalog.put(bind_entry(create("later"), catalog));
  EXPECT_THAT(catalog.with_own_functions()->aggregates,
              testing::ElementsAre(testing::Field(&Signature::name, "FIRST_RELEASE"),
                                   testing::Field(&Signature::user, testing::NotNull())));
}

}  // namespace
}  // namespace weir::test
