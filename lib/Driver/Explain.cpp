// `witness-opt explain`.

#include "witness/Link/Explain.h"
#include "Command.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace witness;

static void writeExplanation(StringRef symbol, const Explanation &explanation,
                             bool hasPath, raw_ostream &os) {
  auto write = [&](StringRef label, StringRef text) {
    os << "  " << llvm::left_justify(label, 12) << makePrintable(text) << '\n';
  };
  auto writeProviders = [&](StringRef label, ArrayRef<Provider *> providers) {
    for (Provider *provider : providers)
      write(label, describe(*provider));
    if (providers.empty() && hasPath && explanation.appearsInSil)
      write(label, "no module on the search path");
  };
  os << makePrintable(symbol) << '\n';
  write("is:", explanation.meaning);
  writeProviders("needed by:", explanation.clients);
  writeProviders("defined by:", explanation.definers);
  for (const NearMiss &miss : explanation.nearMisses)
    write("closest:", describe(*miss.witness.provider) + " defines one, but " +
                          miss.reason);
  write("to fix:", explanation.advice);
}

namespace {
class ExplainCommand final : public Command {
public:
  explicit ExplainCommand(cl::OptionCategory &category)
      : Command(category, "explain",
                "Explain symbols, or a linker's log on standard input") {}

  ExitStatus run() override;

private:
  cl::list<std::string> symbols{cl::Positional, cl::desc("[SYMBOL...]"),
                                cl::sub(subcommand), cl::cat(category)};
  InputFlags inputFlags{*this};
};
} // namespace

ExitStatus ExplainCommand::run() {
  Session session(inputFlags.get({}));
  if (absl::Status status = session.loadSearchPath(); !status.ok())
    return session.finish(status);

  std::vector<Complaint> complaints;
  absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> log;
  for (const std::string &symbol : symbols)
    complaints.push_back({symbol});
  if (symbols.empty()) {
    log = readInput("-");
    if (!log.ok())
      return session.finish(log.status());
    complaints = readLinkerLog((*log)->getBuffer());
    if (complaints.empty())
      session.diagnostics.report(
          Diag::UnexplainedSymbol, {},
          "the log complains of no witness or derivative");
  }

  // A symbol that cannot be read does not keep the others from being explained.
  Explainer explainer(session.searchPath);
  return session.finish(writeOutput("-", [&](raw_ostream &os) {
    llvm::ListSeparator separator("\n");
    for (const Complaint &complaint : complaints) {
      if (absl::StatusOr<Explanation> explanation =
              explainer.explain(complaint);
          explanation.ok())
        writeExplanation(complaint.symbol, *explanation,
                         !session.libraries.empty(), os << separator);
      else
        session.diagnostics.report(Diag::UnexplainedSymbol, {},
                                   "cannot explain '" + complaint.symbol +
                                       "': " + messageOf(explanation.status()));
    }
    return absl::OkStatus();
  }));
}

std::unique_ptr<Command>
witness::makeExplainCommand(cl::OptionCategory &category) {
  return std::make_unique<ExplainCommand>(category);
}
