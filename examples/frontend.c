// The frontend of frontend.cpp in C. It writes the same two files.
//
// Calls do nothing once the status holds an error, so one check is enough.

#include "witness-c/Witness.h"

#include <stdio.h>

static const uint32_t indices[] = {0, 1};

/// A function from and to so many Floats.
static WitnessType floatFunction(WitnessContext *context, size_t numParameters,
                                 size_t numResults, WitnessStatus *status) {
  WitnessType real = witnessTypeNamed(context, "Float", NULL, 0, status);
  WitnessType reals[] = {real, real, real};
  WitnessFunctionTypeSpec spec = {.parameters = reals,
                                  .numParameters = numParameters,
                                  .results = reals,
                                  .numResults = numResults};
  return witnessTypeFunction(context, &spec, status);
}

static WitnessValue multiplyArguments(WitnessFunction *f, uint32_t left,
                                      uint32_t right, WitnessStatus *status) {
  WitnessValue factors[] = {witnessFunctionArgument(f, left, status),
                            witnessFunctionArgument(f, right, status)};
  return witnessEmitArithmetic(f, "fmul", factors, 2, status);
}

static void returnAndFinish(WitnessFunction *f, const WitnessValue *results,
                            size_t count, WitnessStatus *status) {
  witnessEmitReturn(f, results, count, status);
  witnessFunctionFinish(f, status);
  witnessFunctionDestroy(f);
}

static void verifyAndSave(WitnessModule *module, const char *path,
                          WitnessStatus *status) {
  witnessModuleVerify(module, false, status);
  witnessModuleSave(module, path, WitnessBinary, status);
  witnessModuleDestroy(module);
}

static void emitShapes(WitnessContext *context, WitnessStatus *status) {
  WitnessModule *shapes = witnessModuleCreate(context, "Shapes", status);
  WitnessFunction *area = witnessFunctionCreate(
      shapes, "area", floatFunction(context, 2, 1, status), NULL, status);
  WitnessValue product = multiplyArguments(area, 0, 1, status);
  returnAndFinish(area, &product, 1, status);

  WitnessFunction *square = witnessFunctionCreate(
      shapes, "square", floatFunction(context, 1, 1, status), NULL, status);
  WitnessValue side = witnessFunctionArgument(square, 0, status);
  product =
      witnessEmitApply(square, witnessEmitFunctionRef(square, "area", status),
                       (WitnessValue[]){side, side}, 2, NULL, 0, status);
  returnAndFinish(square, &product, 1, status);
  witnessModuleDifferentiate(shapes, "square", NULL, 0, status);
  verifyAndSave(shapes, "Shapes.wmod", status);
}

static void emitGradients(WitnessContext *context, WitnessStatus *status) {
  WitnessModule *gradients = witnessModuleCreate(context, "Gradients", status);
  witnessModuleImportPath(gradients, "Shapes.wmod", status);
  witnessModuleImportFunction(gradients, "area", status);

  WitnessFunctionOptions options = {.linkage = WitnessLinkagePrivate};
  WitnessFunction *pullback = witnessFunctionCreate(
      gradients, "area_pullback", floatFunction(context, 3, 2, status),
      &options, status);
  WitnessValue results[2];
  results[0] = multiplyArguments(pullback, 0, 2, status);
  results[1] = multiplyArguments(pullback, 0, 1, status);
  returnAndFinish(pullback, results, 2, status);

  WitnessConfigurationSpec selection = {.parameters = indices,
                                        .numParameters = 2,
                                        .results = indices,
                                        .numResults = 1};
  WitnessConfiguration both =
      witnessConfigurationGet(context, &selection, status);
  WitnessType type = witnessModuleDerivativeType(
      gradients, floatFunction(context, 2, 1, status), both, WitnessVJP,
      status);
  WitnessFunction *vjp =
      witnessFunctionCreate(gradients, "area_vjp", type, NULL, status);
  WitnessValue sides[] = {witnessFunctionArgument(vjp, 0, status),
                          witnessFunctionArgument(vjp, 1, status)};
  results[0] =
      witnessEmitApply(vjp, witnessEmitFunctionRef(vjp, "area", status), sides,
                       2, NULL, 0, status);
  results[1] = witnessEmitPartialApply(
      vjp, witnessEmitFunctionRef(vjp, "area_pullback", status), sides, 2, NULL,
      0, status);
  returnAndFinish(vjp, results, 2, status);

  WitnessEntrySpec witness = {
      .original = "area", .configuration = both, .vjp = "area_vjp"};
  witnessModuleDefineWitness(gradients, &witness, status);
  verifyAndSave(gradients, "Gradients.wmod", status);
}

/// Asks for a derivative with respect to the height alone.
static bool findDerivative(WitnessContext *context, WitnessStatus *status) {
  WitnessSearchPath *modules = witnessSearchPathCreate(context, status);
  witnessSearchPathAddPath(modules, ".", status);
  WitnessConfigurationSpec height = {.parameters = indices + 1,
                                     .numParameters = 1,
                                     .results = indices,
                                     .numResults = 1};
  WitnessEntry witness;
  bool found = witnessSearchPathFindCovering(
      modules, "area", witnessConfigurationGet(context, &height, status),
      &witness, status);
  if (found) {
    WitnessString module = witnessProviderModuleName(witness.provider, status);
    printf("%.*s provides %.*s\n", (int)module.size, module.data,
           (int)witness.vjp.name.size, witness.vjp.name.data);
  }
  witnessSearchPathDestroy(modules);
  return found;
}

int main(void) {
  WitnessStatus *status = witnessStatusCreate();
  WitnessContext *context = witnessContextCreate();
  emitShapes(context, status);
  emitGradients(context, status);
  bool found = findDerivative(context, status);
  if (witnessStatusCode(status) != WitnessCodeOk)
    (void)fprintf(stderr, "%s\n", witnessStatusMessage(status));
  witnessContextDestroy(context);
  witnessStatusDestroy(status);
  return found ? 0 : 1;
}
