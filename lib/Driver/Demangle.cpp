// `witness-opt demangle`.

#include "Command.h"
#include "witness/Mangle/Filter.h"

using namespace witness;

namespace {
class DemangleCommand final : public Command {
public:
  explicit DemangleCommand(cl::OptionCategory &category)
      : Command(category, "demangle",
                "Demangle symbols, or filter standard input") {}

  ExitStatus run() override {
    return reportFailure(writeOutput("-", [&](llvm::raw_fd_ostream &os) {
      if (symbols.empty())
        return demangleStream(llvm::sys::fs::getStdinHandle(), os,
                              [&] { return os.has_error(); });
      for (const std::string &symbol : symbols)
        demangleText(symbol + '\n', os);
      return absl::OkStatus();
    }));
  }

private:
  cl::list<std::string> symbols{cl::Positional, cl::desc("[SYMBOL...]"),
                                cl::sub(subcommand), cl::cat(category)};
};
} // namespace

std::unique_ptr<Command>
witness::makeDemangleCommand(cl::OptionCategory &category) {
  return std::make_unique<DemangleCommand>(category);
}
