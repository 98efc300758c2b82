// Parses the command line, and runs the command that it names.

#include "witness/Driver/Driver.h"
#include "Command.h"
#include "witness/Binary/Binary.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

static constexpr char overview[] =
    R"(reads, verifies, prints and stores Swift SIL

  witness-opt gradcheck PACKAGE-FOLDER
  swiftc -emit-sil model.swift | witness-opt
  witness-opt model.sil --emit=binary -o model.wmod

  Exit status: 0 all is well, 1 the input has faults, 2 wrong usage or a failed
  read, write or Swift build.
)";

int witness::runTool(int argc, const char *const *argv) {
  cl::OptionCategory category("Options");
  std::unique_ptr<Command> commands[] = {
      makeProcessCommand(category),   makeListCommand(category),
      makeLookupCommand(category),    makeLinkCommand(category),
      makeExplainCommand(category),   makeDiffCommand(category),
      makeDemangleCommand(category),  makeRunCommand(category),
      makeGradcheckCommand(category), makeDifferentiateCommand(category),
      makeShowCommand(category),      makeReduceCommand(category),
      makeCompileCommand(category),
  };
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter([](raw_ostream &os) {
    os << "witness-opt " WITNESS_VERSION " (binary format " << binaryVersion
       << ")\n";
  });
  // The parser would take a negative argument of `run` for an option.
  std::vector<std::string> words(argv, argv + argc);
  std::vector<const char *> arguments;
  for (std::string &word : words) {
    if (double number = 0;
        argc > 1 && words[1] == "run" && word.starts_with("-") &&
        llvm::to_float(StringRef(word).split(',').first, number))
      word.insert(0, " ");
    arguments.push_back(word.c_str());
  }
  if (cl::ParseCommandLineOptions(argc, arguments.data(), overview,
                                  &llvm::errs()))
    for (const std::unique_ptr<Command> &command : commands)
      if (command->subcommand)
        return int(command->run());
  return int(ExitStatus::Failure);
}
