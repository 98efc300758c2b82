// Assertions about statuses.

#ifndef WITNESS_TEST_STATUSES_H
#define WITNESS_TEST_STATUSES_H

#include "absl/status/status.h"
#include "gmock/gmock.h"

#define EXPECT_OK(status) EXPECT_EQ((status), absl::OkStatus())

namespace witness::test {

MATCHER_P(failsWith, words, "") {
  return !arg.ok() &&
         std::string(arg.message()).find(words) != std::string::npos;
}

} // namespace witness::test

#endif // WITNESS_TEST_STATUSES_H
