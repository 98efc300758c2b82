// A context and a module in C, which must be sound at the end of every test.

#ifndef WITNESS_TEST_CAPI_FIXTURE_H
#define WITNESS_TEST_CAPI_FIXTURE_H

#include "witness-c/Witness.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

inline void append(const char *data, size_t size, void *text) {
  static_cast<std::string *>(text)->append(data, size);
}

inline std::string str(WitnessString text) { return {text.data, text.size}; }

class CAPITest : public testing::Test {
protected:
  void TearDown() override {
    witnessModuleCheckRoundTrip(module, s);
    EXPECT_STREQ(witnessStatusMessage(s), "");
    witnessContextDestroy(context);
    witnessModuleDestroy(module);
    witnessStatusDestroy(s);
  }

  WitnessCode takeCode() {
    WitnessCode code = witnessStatusCode(s);
    witnessStatusReset(s);
    return code;
  }
  WitnessType named(const char *name) {
    return witnessTypeNamed(context, name, nullptr, 0, s);
  }
  WitnessType function(std::vector<WitnessType> parameters,
                       WitnessType result) {
    WitnessFunctionTypeSpec spec = {parameters.data(), parameters.size(),
                                    &result, 1};
    return witnessTypeFunction(context, &spec, s);
  }
  WitnessConfiguration wrt(std::vector<uint32_t> parameters) {
    uint32_t result = 0;
    WitnessConfigurationSpec spec = {parameters.data(), parameters.size(),
                                     &result, 1};
    return witnessConfigurationGet(context, &spec, s);
  }
  std::string write(WitnessFormat format = WitnessText) {
    std::string bytes;
    witnessModuleWrite(module, format, append, &bytes, s);
    return bytes;
  }

  WitnessStatus *s = witnessStatusCreate();
  WitnessContext *context = witnessContextCreate();
  WitnessModule *module = witnessModuleCreate(context, "Test", s);
  WitnessType real = named("Float"), unary = function({real}, real);
};

#endif // WITNESS_TEST_CAPI_FIXTURE_H
