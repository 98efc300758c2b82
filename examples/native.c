// One computation from its eager run to its native gradient, first generated
// and then written by hand.
//
// It writes its files to the current folder, and needs witness-opt, llc and cc
// on the PATH. Calls do nothing once the status holds an error.

#include "witness-c/Witness.h"
#include "witness/Runtime/Runtime.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Run {
  WitnessExecution *execution;
  WitnessStatus *status;
} Run;

typedef struct Numbers {
  double value, dx, dy;
} Numbers;

static const double atX = 1.5, atY = 0.5;

/// Executes an operation, with one attribute unless `key` is null.
static void execute(Run run, const char *name, const char *key,
                    WitnessAttribute attribute, const WitnessHandle *inputs,
                    size_t numInputs, WitnessHandle *outputs,
                    size_t numOutputs) {
  WitnessOperation *operation =
      witnessOperationCreate(run.execution, name, run.status);
  if (key)
    witnessOperationSetAttribute(operation, key, attribute, run.status);
  witnessOperationExecute(operation, inputs, numInputs, run.status);
  for (size_t index = 0; index < numOutputs; ++index)
    outputs[index] = witnessOperationOutput(operation, index, run.status);
  witnessOperationDestroy(operation);
}

static void call(Run run, const char *name, const WitnessHandle *inputs,
                 size_t numInputs, WitnessHandle *outputs, size_t numOutputs) {
  execute(run, name, NULL, (WitnessAttribute){0}, inputs, numInputs, outputs,
          numOutputs);
}

static WitnessHandle unary(Run run, const char *name, WitnessHandle x) {
  call(run, name, &x, 1, &x, 1);
  return x;
}

static WitnessHandle multiply(Run run, WitnessHandle x, WitnessHandle y) {
  call(run, "mul", (WitnessHandle[]){x, y}, 2, &x, 1);
  return x;
}

static WitnessHandle constant(Run run, double value) {
  WitnessHandle result;
  WitnessAttribute attribute = {.kind = WitnessAttributeReal, .real = value};
  execute(run, "constant", "value", attribute, NULL, 0, &result, 1);
  return result;
}

// The frontend's code, which does not know what engine it runs on.

/// wave(x, y) = sin(x) * exp(y)
static void wave(Run run, const WitnessHandle *in, WitnessHandle *out) {
  WitnessHandle sine = unary(run, "sin", in[0]);
  out[0] = multiply(run, sine, unary(run, "exp", in[1]));
}

/// Takes the seed, and then what the VJP captures: x and y.
static void wavePullback(Run run, const WitnessHandle *in, WitnessHandle *out) {
  WitnessHandle scale = multiply(run, in[0], unary(run, "exp", in[2]));
  out[0] = multiply(run, scale, unary(run, "cos", in[1]));
  out[1] = multiply(run, scale, unary(run, "sin", in[1]));
}

static void waveVJP(Run run, const WitnessHandle *in, WitnessHandle *out) {
  WitnessAttribute function = {.kind = WitnessAttributeString,
                               .string = "wave_pullback"};
  call(run, "wave", in, 2, &out[0], 1);
  execute(run, "closure", "function", function, in, 2, &out[1], 1);
}

typedef void (*Code)(Run, const WitnessHandle *in, WitnessHandle *out);

static void trace(WitnessModule *module, const char *name, Code code,
                  WitnessType real, size_t numParameters, size_t numResults,
                  WitnessStatus *status) {
  Run run = {witnessExecutionCreate(NULL, "tracing", module, status), status};
  WitnessHandle in[3], out[2];
  for (size_t index = 0; index < numParameters; ++index)
    in[index] = witnessExecutionAddParameter(run.execution, real, status);
  code(run, in, out);
  witnessModuleRegisterFunction(
      module,
      witnessExecutionFinalize(run.execution, name, out, numResults, status),
      status);
  witnessExecutionDestroy(run.execution);
}

static void buildModule(WitnessContext *context, WitnessModule *module,
                        WitnessStatus *status) {
  // One call gives a traced function its JVP and its VJP.
  WitnessType real = witnessTypeNamed(context, "Double", NULL, 0, status);
  trace(module, "ripple", wave, real, 2, 1, status);
  witnessModuleDifferentiate(module, "ripple", NULL, 0, status);

  // The same function, with a VJP that is written by hand.
  trace(module, "wave", wave, real, 2, 1, status);
  trace(module, "wave_pullback", wavePullback, real, 3, 2, status);
  trace(module, "wave_vjp", waveVJP, real, 2, 2, status);

  static const uint32_t indices[] = {0, 1};
  WitnessConfigurationSpec both = {.parameters = indices,
                                   .numParameters = 2,
                                   .results = indices,
                                   .numResults = 1};
  WitnessEntrySpec witness = {
      .original = "wave",
      .configuration = witnessConfigurationGet(context, &both, status),
      .vjp = "wave_vjp"};
  witnessModuleDefineWitness(module, &witness, status);
  witnessModuleVerify(module, true, status);
}

/// Runs either the frontend's code, or the functions that were traced from it.
static Numbers computeEagerly(WitnessModule *module, bool usesTraces,
                              WitnessStatus *status) {
  Run run = {witnessExecutionCreate(NULL, "eager", module, status), status};
  WitnessHandle in[] = {constant(run, 1), constant(run, atX),
                        constant(run, atY)};
  WitnessHandle out[2], gradient[2];
  if (usesTraces) {
    call(run, "wave_vjp", in + 1, 2, out, 2);
    call(run, "call", (WitnessHandle[]){out[1], in[0]}, 2, gradient, 2);
  } else {
    wave(run, in + 1, out);
    wavePullback(run, in, gradient);
  }
  Numbers numbers = {
      witnessExecutionReadNumber(run.execution, out[0], status),
      witnessExecutionReadNumber(run.execution, gradient[0], status),
      witnessExecutionReadNumber(run.execution, gradient[1], status)};
  witnessExecutionDestroy(run.execution);
  return numbers;
}

static void writeToFile(const char *data, size_t size, void *file) {
  (void)fwrite(data, 1, size, file);
}

static bool lower(WitnessModule *module, const char *path,
                  WitnessStatus *status) {
  FILE *file = fopen(path, "w");
  if (!file)
    return false;
  witnessModuleLower(module, NULL, 0, writeToFile, file, status);
  bool isWritten = !ferror(file);
  return fclose(file) == 0 && isWritten;
}

// The C types of the lowered witness.
typedef struct Gradient {
  double dx, dy;
} Gradient;
typedef struct ValueAndPullback {
  double value;
  void (*pullback)(Gradient *result, double seed, void *context);
  void *context;
} ValueAndPullback;
typedef struct Table {
  void (*jvp)(void);
  void (*vjp)(ValueAndPullback *result, double x, double y);
} Table;

static bool computeNatively(const char *symbol, Numbers *numbers) {
  void *library = dlopen("./wave.so", RTLD_NOW);
  const Table *table = library ? dlsym(library, symbol) : NULL;
  if (!table) {
    (void)fprintf(stderr, "%s\n", dlerror());
    return false;
  }
  ValueAndPullback result;
  Gradient gradient;
  table->vjp(&result, atX, atY);
  result.pullback(&gradient, 1, result.context);
  witness_rt_release(result.context);
  *numbers = (Numbers){result.value, gradient.dx, gradient.dy};
  return dlclose(library) == 0;
}

// The library finds the runtime in this program.
#ifdef __APPLE__
#define LINK "cc -shared -undefined dynamic_lookup"
#else
#define LINK "cc -shared"
#endif

static bool checkAndCompile(void) {
  // NOLINTNEXTLINE(cert-env33-c): the command is fixed.
  return system("witness-opt gradcheck Wave.wmod && "
                "llc -relocation-model=pic -filetype=obj wave.ll && " LINK
                " wave.o -lm -o wave.so") == 0;
}

static bool show(const char *title, Numbers numbers) {
  (void)printf("%-9s %.12f %.12f %.12f\n", title, numbers.value, numbers.dx,
               numbers.dy);
  return fabs(numbers.value - sin(atX) * exp(atY)) < 1e-14 &&
         fabs(numbers.dx - cos(atX) * exp(atY)) < 1e-14 &&
         fabs(numbers.dy - sin(atX) * exp(atY)) < 1e-14;
}

int main(void) {
  WitnessStatus *status = witnessStatusCreate();
  WitnessContext *context = witnessContextCreate();
  WitnessModule *module = witnessModuleCreate(context, "Wave", status);
  Numbers eager = computeEagerly(module, false, status);
  buildModule(context, module, status);
  witnessModuleSave(module, "Wave.wmod", WitnessBinary, status);
  witnessModuleDestroy(module);

  module = witnessModuleLoad(context, "Wave.wmod", status);
  Numbers traced = computeEagerly(module, true, status), generated, written;
  bool isWell = lower(module, "wave.ll", status);
  if (witnessStatusCode(status) != WitnessCodeOk) {
    (void)fprintf(stderr, "%s\n", witnessStatusMessage(status));
    isWell = false;
  }
  witnessModuleDestroy(module);
  witnessContextDestroy(context);
  witnessStatusDestroy(status);

  isWell = isWell && checkAndCompile() &&
           computeNatively("witness_native_rippleWJrSSpSr", &generated) &&
           computeNatively("witness_native_waveWJrSSpSr", &written) &&
           show("eager", eager) && show("traced", traced) &&
           show("generated", generated) && show("written", written);
  return isWell ? 0 : 1;
}
