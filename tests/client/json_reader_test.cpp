#include "client/json_reader.h"

#include <gmock/gmock.h>

namespace weir::client {
namespace {

TEST(JsonReader, KeepsSpellingAndOrderHoweverTheTextIsCut) {
  const std::string text = R"({"z":12345678901234567890.10,"a":[-1e-7,true,null,"é\n\"",{}],"z":{"":[]}})";
  for (size_t size = 1; size <= text.size(); ++size) {
    JsonReader reader;
    for (size_t at = 0; at < text.size(); at += size) reader.read(text.substr(at, size));
    ASSERT_EQ(reader.finish().dump(), text) << size;
  }
}

TEST(JsonReader, RefusesWhatIsNotJson) {
  for (const char* text : {"", "<html>", R"({"a":1)", "{} x"})
    EXPECT_THROW(Json::parse(text), std::invalid_argument) << text;
}

}  // namespace
}  // namespace weir::client
