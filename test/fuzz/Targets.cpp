// The properties that the fuzzers check.

#include "Targets.h"
#include "Reseal.h"
#include "witness/Binary/Binary.h"
#include "witness/Harness/RoundTrip.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Filter.h"
#include "witness/Mangle/Mangler.h"
#include "witness/Support/Status.h"
#include "witness/Text/Parser.h"
#include "witness/Text/Printer.h"
#include "witness/Verify/Verifier.h"
#include "llvm/ADT/SmallString.h"

using namespace witness;

static void verifyAndPrint(const Module &module, Diagnostics &diagnostics,
                           bool hasAllItems) {
  llvm::raw_null_ostream sink;
  verify(module, diagnostics, {.hasAllItems = hasAllItems});
  printDiagnostics(diagnostics.take(), module.context.sources, sink);
  printModule(module, sink);
}

void fuzz::text(StringRef input) {
  Context context;
  Diagnostics diagnostics;
  ParsedModule parsed = parseModule(
      context, llvm::MemoryBuffer::getMemBufferCopy(input), diagnostics,
      {.allowUnknownInstructions = input.size() % 2 == 0});
  verifyAndPrint(*parsed.module, diagnostics, parsed.hasAllItems);
}

static void readStored(StringRef bytes) {
  Context context;
  absl::StatusOr<StoredModule> stored =
      StoredModule::open(context, llvm::MemoryBuffer::getMemBufferCopy(bytes));
  absl::StatusOr<std::unique_ptr<Module>> module =
      stored.ok() ? stored->readModule() : stored.status();
  if (!module.ok())
    return;
  for (const Witness &witness : (*module)->witnesses().take_front(4)) {
    stored->findWitness(witness.key()).IgnoreError();
    stored->findFunction(witness.original.name).IgnoreError();
  }
  Diagnostics diagnostics;
  verifyAndPrint(**module, diagnostics, /*hasAllItems=*/true);
  llvm::raw_null_ostream sink;
  writeBinary(**module, sink).IgnoreError();
}

void fuzz::binary(StringRef input) {
  readStored(input);
  readStored(test::seal(test::payloadOf(input)));
}

/// A demangler goes on from its last symbol where it can, which must not show.
static void compareAfterPrefixes(StringRef symbol) {
  llvm::SmallString<128> expected, actual;
  Demangler demangler;
  if (const mangle::Node *root = demangler.parse(symbol))
    mangle::appendSimplified(*root, expected);
  for (size_t length = 0; length < symbol.size(); ++length) {
    demangler.parse("$s");
    demangler.appendSimplified(symbol.take_front(length), actual);
    actual.clear();
    demangler.appendSimplified(symbol, actual);
    if (actual != expected)
      std::abort();
  }
}

void fuzz::demangle(StringRef input) {
  compareAfterPrefixes(input.take_front(120));
  llvm::raw_null_ostream sink;
  demangleText(input, sink);
  Mangler mangler;
  if (absl::StatusOr<mangle::SymbolKey> key = mangler.readKey(input); key.ok())
    mangler.mangle(*key).IgnoreError();
}

void fuzz::roundTrip(StringRef input) {
  Context context;
  Diagnostics diagnostics;
  ParsedModule parsed = parseModule(
      context, llvm::MemoryBuffer::getMemBufferCopy(input), diagnostics,
      {.allowUnknownInstructions = input.size() % 2 == 0});
  if (diagnostics.hasErrors())
    return;
  if (absl::Status status = checkRoundTrip(*parsed.module); !status.ok()) {
    llvm::errs() << messageOf(status) << '\n';
    std::abort();
  }
}
