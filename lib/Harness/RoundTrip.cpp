// Checks that a module survives being printed and being stored.

#include "witness/Harness/RoundTrip.h"
#include "witness/Binary/Binary.h"
#include "witness/Support/Status.h"
#include "witness/Text/Parser.h"
#include "witness/Text/Printer.h"
#include "llvm/Support/raw_ostream.h"

using namespace witness;

static absl::Status compareText(StringRef way, StringRef before,
                                StringRef after) {
  if (before == after)
    return absl::OkStatus();
  size_t offset =
      std::mismatch(before.begin(), before.end(), after.begin(), after.end())
          .first -
      before.begin();
  size_t lineStart = before.rfind('\n', offset) + 1;
  return absl::DataLossError(
      llvm::formatv("{0} changes line {1}\n- {2}\n+ {3}", way,
                    before.take_front(offset).count('\n') + 1,
                    before.substr(lineStart).split('\n').first,
                    after.substr(lineStart).split('\n').first)
          .str());
}

static absl::StatusOr<std::string> store(const Module &module) {
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  if (absl::Status status = writeBinary(module, os); !status.ok())
    return status;
  return bytes;
}

static absl::Status checkText(const std::string &text) {
  Context context;
  Diagnostics diagnostics;
  ParsedModule parsed =
      parseModule(context, llvm::MemoryBuffer::getMemBuffer(text, "<printed>"),
                  diagnostics, {.allowUnknownInstructions = true});
  if (!diagnostics.hasErrors())
    return compareText("reading the printed text", text,
                       printToString(*parsed.module));
  std::string message = "the printed text does not parse\n";
  llvm::raw_string_ostream os(message);
  printDiagnostics(diagnostics.take(), context.sources, os);
  return absl::DataLossError(message);
}

static absl::Status checkBinary(const std::string &bytes,
                                const std::string &text) {
  Context context;
  absl::StatusOr<StoredModule> stored = StoredModule::open(
      context, llvm::MemoryBuffer::getMemBuffer(bytes, "<stored>"));
  if (!stored.ok())
    return stored.status();
  absl::StatusOr<std::unique_ptr<Module>> module = stored->readModule();
  if (!module.ok())
    return module.status();
  if (absl::Status status =
          compareText("storing the module", text, printToString(**module));
      !status.ok())
    return status;
  if (store(**module) != absl::StatusOr<std::string>(bytes))
    return absl::DataLossError(
        "storing the module a second time gives other bytes");
  return absl::OkStatus();
}

absl::Status witness::checkRoundTrip(const Module &module) {
  std::string text = printToString(module);
  if (absl::Status status = checkText(text); !status.ok())
    return status;
  absl::StatusOr<std::string> bytes = store(module);
  return bytes.ok() ? checkBinary(*bytes, text) : bytes.status();
}

absl::Status witness::checkModule(const Module &module,
                                  const VerifyOptions &options) {
  Diagnostics diagnostics;
  if (verify(module, diagnostics, options))
    return checkRoundTrip(module);
  return toStatus(diagnostics.take(), module.context.sources,
                  absl::StatusCode::kInvalidArgument);
}
