// What only the C API has: engines made of callbacks, and handles that may be
// null or destroyed in any order. examples/native.c covers the rest.

#include "witness-c/Witness.h"
#include "gmock/gmock.h"

namespace {
class ExecutionCTest : public testing::Test {
protected:
  ~ExecutionCTest() override {
    witnessModuleDestroy(module);
    witnessContextDestroy(context);
    witnessStatusDestroy(status);
  }

  std::string takeMessage() {
    std::string message = witnessStatusMessage(status);
    witnessStatusReset(status);
    return message;
  }

  WitnessStatus *status = witnessStatusCreate();
  WitnessContext *context = witnessContextCreate();
  WitnessModule *module = witnessModuleCreate(context, "Test", status);
};

TEST_F(ExecutionCTest, AnEngineOfCallbacks) {
  using Numbers = std::vector<double>;
  WitnessEngineSpec spec = {
      [](void *) -> void * { return new Numbers; },
      [](void *state) { delete static_cast<Numbers *>(state); },
      [](void *state, const WitnessOperation *operation, const WitnessHandle *,
         size_t, const WitnessHandle *, size_t) -> const char * {
        if (witnessOperationName(operation, nullptr) != std::string("constant"))
          return "only constants";
        static_cast<Numbers *>(state)->push_back(
            -witnessOperationGetAttribute(operation, "value", nullptr).real);
        return nullptr;
      },
      [](void *state, WitnessHandle handle, double *number) -> const char * {
        *number = static_cast<Numbers *>(state)->at(handle.index);
        return nullptr;
      }};
  WitnessEngines *engines = witnessEnginesCreate();
  witnessEnginesAdd(engines, "contrary", &spec, status);
  EXPECT_FALSE(witnessExecutionCreate(engines, "other", module, status));
  EXPECT_THAT(takeMessage(), testing::EndsWith("contrary, eager, tracing"));
  WitnessExecution *execution =
      witnessExecutionCreate(engines, "contrary", module, status);
  witnessEnginesDestroy(engines);

  WitnessOperation *constant =
      witnessOperationCreate(execution, "constant", status);
  WitnessOperation *sine = witnessOperationCreate(execution, "sin", status);
  witnessOperationSetAttribute(constant, "value", {WitnessAttributeReal, 2},
                               status);
  EXPECT_EQ(witnessOperationExecute(constant, nullptr, 0, status), 1U);
  WitnessHandle x = witnessOperationOutput(constant, 0, status);
  EXPECT_EQ(witnessExecutionReadNumber(execution, x, status), -2);
  witnessExecutionDestroy(execution);
  EXPECT_EQ(witnessOperationExecute(sine, &x, 1, status), 0U);
  EXPECT_EQ(takeMessage(), "only constants");
  witnessOperationDestroy(constant);
  witnessOperationDestroy(sine);
}

TEST_F(ExecutionCTest, MisuseGivesAStatus) {
  WitnessExecution *eager =
      witnessExecutionCreate(nullptr, "eager", module, status);
  WitnessOperation *sine = witnessOperationCreate(eager, "sin", status);
  ASSERT_EQ(takeMessage(), "");
  std::function<void()> misuses[] = {
      [&] { witnessExecutionAddParameter(eager, {}, status); },
      [&] { witnessExecutionFinalize(eager, "f", nullptr, 0, status); },
      [&] { witnessExecutionReadNumber(eager, {}, status); },
      [&] { witnessExecutionRegisterFunction(eager, nullptr, status); },
      [&] { witnessExecutionCreate(nullptr, "eager", nullptr, status); },
      [&] { witnessEnginesAdd(nullptr, "x", nullptr, status); },
      [&] { witnessOperationCreate(eager, "", status); },
      [&] { witnessOperationExecute(sine, nullptr, 1, status); },
      [&] { witnessOperationExecute(nullptr, nullptr, 0, status); },
      [&] { witnessOperationOutput(sine, 0, status); },
      [&] { witnessOperationSetAttribute(sine, "x", {99}, status); },
      [&] {
        const char *root = "missing";
        witnessModuleLower(
            module, &root, 1,
            [](const char *, size_t, void *) { ADD_FAILURE(); }, nullptr,
            status);
      }};
  for (const std::function<void()> &misuse : misuses) {
    misuse();
    EXPECT_NE(takeMessage(), "") << "misuse " << &misuse - misuses;
  }
  witnessOperationDestroy(sine);
  witnessExecutionDestroy(eager);
}
} // namespace
