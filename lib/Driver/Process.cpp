// The command without a name: read, verify and write one module.

#include "Emit.h"
#include "Overlap.h"
#include "witness/Harness/Expectations.h"
#include "witness/Harness/RoundTrip.h"
#include "witness/Support/Status.h"
#include "llvm/Support/raw_ostream.h"

using namespace witness;

static constexpr StringRef splitMarker = "// -----";

namespace {
class ProcessCommand final : public Command {
public:
  explicit ProcessCommand(cl::OptionCategory &category)
      : Command(category, "", "") {}

  ExitStatus run() override;

private:
  absl::Status checkUsage(const SessionOptions &options) const;
  std::unique_ptr<Module> processModule(Session &session, ParsedModule parsed,
                                        Location file);
  std::vector<std::unique_ptr<Module>>
  processTestFile(Session &session, const llvm::MemoryBuffer &file);

  cl::list<std::string> inputs{
      cl::Positional, cl::desc("[INPUT | FILE.swift...]"), cl::cat(category)};
  InputFlags inputFlags{*this};
  EmitFlags emitFlags{*this};
  cl::opt<bool> verifyDiagnostics{
      "verify-diagnostics",
      cl::desc("Match diagnostics against expected-* comments"),
      cl::cat(category)};
  cl::opt<bool> verifyRoundTrip{
      "verify-roundtrip",
      cl::desc("Check that the module survives text and binary"),
      cl::cat(category)};
  cl::opt<bool> splitInputFile{
      "split-input-file",
      cl::desc("Treat the parts between '// -----' lines as modules"),
      cl::cat(category)};
};
} // namespace

/// Gives the module unless it has errors.
std::unique_ptr<Module> ProcessCommand::processModule(Session &session,
                                                      ParsedModule parsed,
                                                      Location file) {
  Diagnostics &diagnostics = session.diagnostics;
  session.check(parsed);
  if (!diagnostics.hasErrors())
    emitFlags.reduce(parsed.module, session, file);
  if (verifyRoundTrip && !diagnostics.hasErrors()) {
    if (absl::Status status = checkRoundTrip(*parsed.module); !status.ok()) {
      auto [summary, details] = messageOf(status).split('\n');
      Diagnostic &error = diagnostics.report(Diag::RoundTrip, file, summary);
      for (; !details.empty(); details = details.split('\n').second)
        error.note({}, "{0}", details.split('\n').first);
    }
  }
  return diagnostics.hasErrors() ? nullptr : std::move(parsed.module);
}

/// The parts of `text` between marker lines.
static SmallVector<StringRef> splitAtMarkers(StringRef text) {
  SmallVector<StringRef> parts;
  const char *start = text.begin();
  for (StringRef rest = text; !rest.empty();) {
    auto [line, next] = rest.split('\n');
    if (line.trim() == splitMarker) {
      parts.emplace_back(start, line.begin() - start);
      start = next.empty() ? text.end() : next.begin();
    }
    rest = next;
  }
  parts.emplace_back(start, text.end() - start);
  return parts;
}

/// Processes a test file part by part, each with its own diagnostics.
std::vector<std::unique_ptr<Module>>
ProcessCommand::processTestFile(Session &session,
                                const llvm::MemoryBuffer &file) {
  StringRef text = file.getBuffer(), name = file.getBufferIdentifier();
  SourceManager &sources = session.context.sources;
  std::vector<std::unique_ptr<Module>> modules;
  Diagnostics all = std::exchange(session.diagnostics, {});
  uint32_t firstLine = 1;
  for (StringRef part :
       splitInputFile ? splitAtMarkers(text) : SmallVector<StringRef>{text}) {
    Location whole = sources.addBinary(name);
    modules.push_back(processModule(
        session,
        session.load(llvm::MemoryBuffer::getMemBufferCopy(part, name),
                     firstLine),
        whole));
    std::vector<Diagnostic> found = session.diagnostics.take();
    if (verifyDiagnostics)
      checkExpectations(
          part,
          sources.addText(llvm::MemoryBuffer::getMemBufferCopy(part, name),
                          firstLine),
          found, sources, all);
    else
      for (Diagnostic &diagnostic : found)
        all.add(std::move(diagnostic));
    firstLine += part.count('\n') + 1;
  }
  session.diagnostics = std::move(all);
  return modules;
}

absl::Status ProcessCommand::checkUsage(const SessionOptions &options) const {
  if (emitFlags.format == Emit::Dot)
    return absl::InvalidArgumentError(
        "--emit=dot draws modules with 'witness-opt link', and a function's "
        "blocks with 'witness-opt show'");
  if (splitInputFile &&
      (emitFlags.format == Emit::Binary || emitFlags.format == Emit::Json))
    return absl::InvalidArgumentError(
        "--emit=binary and --emit=json write one module, so they do not go "
        "with --split-input-file");
  return emitFlags.checkUsage(options);
}

ExitStatus ProcessCommand::run() {
  Session session(inputFlags.get(inputs, InputArity::One));
  if (absl::Status status = checkUsage(session.options); !status.ok())
    return session.finish(status);
  absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> buffer =
      session.readSoleInput();
  if (!buffer.ok())
    return session.finish(buffer.status());

  std::vector<std::unique_ptr<Module>> modules;
  if (splitInputFile || verifyDiagnostics) {
    modules = processTestFile(session, **buffer);
  } else {
    Location file =
        session.context.sources.addBinary((*buffer)->getBufferIdentifier());
    // Most likely the compiler before us in the pipe has failed.
    if ((*buffer)->getBufferSize() == 0)
      session.diagnostics.report(Diag::EmptyInput, file);
    ParsedModule parsed = session.load(std::move(*buffer));
    if (emitFlags.storesAsItIs() && !verifyRoundTrip &&
        !session.diagnostics.hasErrors())
      return session.finish(checkAndStore(session, parsed, emitFlags.output));
    modules.push_back(processModule(session, std::move(parsed), file));
  }

  // The valid parts of a test file are still shown, but replace no file.
  bool isWanted = !session.diagnostics.hasErrors() ||
                  (splitInputFile && emitFlags.output == "-");
  if (!isWanted || emitFlags.format == Emit::None)
    return session.finish();
  return session.finish(writeOutput(emitFlags.output, [&](raw_ostream &os) {
    absl::Status status;
    for (const std::unique_ptr<Module> &module : modules) {
      if (&module != &modules.front())
        os << '\n' << splitMarker << '\n';
      if (module)
        status.Update(emitFlags.emit(*module, session, os));
    }
    return status;
  }));
}

std::unique_ptr<Command>
witness::makeProcessCommand(cl::OptionCategory &category) {
  return std::make_unique<ProcessCommand>(category);
}
