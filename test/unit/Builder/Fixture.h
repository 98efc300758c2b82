// A module to build in, which must be sound at the end of every test.

#ifndef WITNESS_TEST_BUILDER_FIXTURE_H
#define WITNESS_TEST_BUILDER_FIXTURE_H

#include "Statuses.h"
#include "Support.h"
#include "witness/Harness/RoundTrip.h"
#include "witness/IR/Builders/FunctionBuilder.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Text/Printer.h"
#include "witness/Verify/Verifier.h"

namespace witness::test {

class BuilderTest : public ParsingTest {
protected:
  void SetUp() override {
    module.stage = Stage::Canonical;
    for (StringRef name : {"Builtin", "Swift", "_Differentiation"})
      EXPECT_OK(b.addImport(name));
  }

  void TearDown() override {
    verify(module, diagnostics, {.strict = true});
    EXPECT_EQ(takeDiagnostics(), "") << text();
    EXPECT_OK(checkRoundTrip(module));
  }

  std::string text() { return printToString(module); }

  /// Declares a function and its VJP, which is called `name_vjp`.
  void declareWithVjp(const std::string &name, TypeId type,
                      const Configuration &configuration) {
    EXPECT_OK(b.declareFunction(name, type));
    EXPECT_OK(b.declareFunction(
        name + "_vjp",
        b.derivativeType(type, configuration, DerivativeKind::VJP)));
  }

  Module module{context};
  Builder b{module};
  TypeId real = b.named("Float");
  TypeId unary = b.function(real, real);
  Configuration first = b.configuration(0, 0);
};

} // namespace witness::test

#endif // WITNESS_TEST_BUILDER_FIXTURE_H
