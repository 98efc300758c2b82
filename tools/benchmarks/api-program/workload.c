// The benchmark's work through the C API, call for call as in main.cpp.

#include "workload.h"

static WitnessConfiguration configurationOf(WitnessContext *context,
                                            const struct Entry *entry,
                                            WitnessStatus *status) {
  static const uint32_t indices[] = {0, 1, 2, 3};
  WitnessConfigurationSpec spec = {.parameters = indices,
                                   .numParameters = entry->numSelected,
                                   .results = indices,
                                   .numResults = 1};
  return witnessConfigurationGet(context, &spec, status);
}

WitnessModule *buildInC(WitnessContext *context, const struct Entry *entries,
                        size_t count, WitnessStatus *status) {
  WitnessModule *module = witnessModuleCreate(context, "Bench", status);
  WitnessType real = witnessTypeNamed(context, "Float", NULL, 0, status);
  WitnessType reals[] = {real, real, real, real};
  for (const struct Entry *entry = entries; entry != entries + count; ++entry) {
    WitnessFunctionTypeSpec spec = {.parameters = reals,
                                    .numParameters = entry->numParameters,
                                    .results = reals,
                                    .numResults = 1};
    WitnessType type = witnessTypeFunction(context, &spec, status);
    WitnessFunction *f =
        witnessFunctionCreate(module, entry->name, type, NULL, status);
    WitnessValue values[17];
    values[0] = witnessEmitField(f, witnessFunctionArgument(f, 0, status),
                                 "_value", status);
    for (uint32_t step = 0; step < entry->numSteps; ++step) {
      WitnessValue operands[] = {values[step],
                                 values[entry->steps[step].other]};
      values[step + 1] = witnessEmitArithmetic(f, entry->steps[step].operation,
                                               operands, 2, status);
    }
    WitnessValue result =
        witnessEmitStruct(f, real, &values[entry->numSteps], 1, status);
    witnessEmitReturn(f, &result, 1, status);
    witnessFunctionFinish(f, status);
    witnessFunctionDestroy(f);

    WitnessEntrySpec witness = {.original = entry->name,
                                .configuration =
                                    configurationOf(context, entry, status),
                                .jvp = entry->jvp,
                                .vjp = entry->vjp};
    for (WitnessDerivative kind = WitnessJVP; kind <= WitnessVJP; ++kind)
      witnessModuleDeclareFunction(
          module, kind == WitnessJVP ? entry->jvp : entry->vjp,
          witnessModuleDerivativeType(module, type, witness.configuration, kind,
                                      status),
          WitnessLinkageDefault, status);
    witnessModuleDefineWitness(module, &witness, status);
  }
  return module;
}

size_t lookUpInC(WitnessContext *context, const char *path,
                 const struct Entry *entries, size_t count,
                 WitnessStatus *status) {
  WitnessSearchPath *modules = witnessSearchPathCreate(context, status);
  witnessSearchPathAddPath(modules, path, status);
  size_t numFound = 0;
  WitnessEntry found;
  for (const struct Entry *entry = entries; entry != entries + count; ++entry)
    numFound += witnessSearchPathFindWitness(
        modules, entry->name, configurationOf(context, entry, status), &found,
        status);
  witnessSearchPathDestroy(modules);
  return numFound;
}
