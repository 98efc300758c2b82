// The round-trip harness as a GoogleTest matcher. Link with GTest::gmock.

#ifndef WITNESS_HARNESS_MATCHERS_H
#define WITNESS_HARNESS_MATCHERS_H

#include "witness/Harness/RoundTrip.h"
#include "gmock/gmock.h"

namespace witness {

/// Keeps GoogleTest from showing a module as bytes.
inline void PrintTo(const Module &module,
                    std::ostream *os) { // NOLINT: GoogleTest chose the name.
  *os << "a module with " << module.functions().size() << " functions and "
      << module.witnesses().size() << " witnesses";
}

class SoundModuleMatcher {
public:
  using is_gtest_matcher = void; // NOLINT: as above, here and below.

  explicit SoundModuleMatcher(VerifyOptions options)
      : options(std::move(options)) {}

  bool MatchAndExplain(const Module &module, std::ostream *os) const { // NOLINT
    absl::Status status = checkModule(module, options);
    if (os && !status.ok())
      *os << "which fails:\n" << status.message();
    return status.ok();
  }
  void DescribeTo(std::ostream *os) const { // NOLINT
    *os << "verifies, and survives text and binary";
  }
  void DescribeNegationTo(std::ostream *os) const { // NOLINT
    *os << "does not verify, or does not survive text or binary";
  }

private:
  VerifyOptions options;
};

/// `EXPECT_THAT(module, verifiesAndRoundTrips())`. See checkModule.
inline testing::Matcher<const Module &>
verifiesAndRoundTrips(VerifyOptions options = {}) {
  return SoundModuleMatcher(std::move(options));
}

} // namespace witness

#endif // WITNESS_HARNESS_MATCHERS_H
