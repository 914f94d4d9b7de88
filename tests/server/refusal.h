#pragma once

#include <boost/json.hpp>
#include <gmock/gmock.h>

namespace weir::test {

MATCHER_P2(IsRefusal, status, words, "") {
  *result_listener << arg.status << ' ' << arg.body;
  return arg.status == static_cast<unsigned>(status) &&
         boost::json::parse(arg.body).at("error").at("message").as_string().find(words) != boost::json::string::npos;
}

}  // namespace weir::test
