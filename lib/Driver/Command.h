// A subcommand, and the options that several of them share.

#ifndef WITNESS_LIB_DRIVER_COMMAND_H
#define WITNESS_LIB_DRIVER_COMMAND_H

#include "Session.h"
#include "llvm/Support/CommandLine.h"

namespace witness {
namespace cl = llvm::cl;

/// A command declares its options as members, with `cl::sub(subcommand)` and
/// `cl::cat(category)`.
class Command {
public:
  Command(cl::OptionCategory &category, StringRef name, StringRef summary)
      : category(category),
        subcommand(name.empty() ? cl::SubCommand::getTopLevel()
                                : named.emplace(name, summary)) {}
  virtual ~Command() = default;

  virtual ExitStatus run() = 0;

  cl::OptionCategory &category;

private:
  std::optional<cl::SubCommand> named;

public:
  cl::SubCommand &subcommand;
};

/// The options of every command that reads modules.
class InputFlags {
public:
  explicit InputFlags(Command &command);

  /// `inputs` are the files that the command reads, which `-I` then leaves out.
  SessionOptions get(ArrayRef<std::string> inputs,
                     InputArity arity = InputArity::Many) const;

private:
  cl::list<std::string> searchPath;
  cl::opt<std::string> moduleName;
  cl::opt<bool> strict, noVerify, allowUnknownInstructions;
  cl::opt<unsigned> threads;
  cl::opt<std::string> toolchain;
  cl::list<std::string> swiftcFlags;
};

/// For `INPUT NAME [REST...]`, where the input may be several Swift files.
/// Gives the inputs, and moves the words after them up.
std::vector<std::string> takeInputs(const std::string &input,
                                    cl::opt<std::string> &name,
                                    cl::list<std::string> &rest);

/// `-o`.
struct OutputFlag : cl::opt<std::string> {
  explicit OutputFlag(Command &command);
};

/// `--json`.
struct JsonFlag : cl::opt<bool> {
  explicit JsonFlag(Command &command);
};

std::unique_ptr<Command> makeProcessCommand(cl::OptionCategory &category);
std::unique_ptr<Command> makeListCommand(cl::OptionCategory &category);
std::unique_ptr<Command> makeLookupCommand(cl::OptionCategory &category);
std::unique_ptr<Command> makeShowCommand(cl::OptionCategory &category);
std::unique_ptr<Command> makeReduceCommand(cl::OptionCategory &category);
std::unique_ptr<Command> makeLinkCommand(cl::OptionCategory &category);
std::unique_ptr<Command> makeExplainCommand(cl::OptionCategory &category);
std::unique_ptr<Command> makeDiffCommand(cl::OptionCategory &category);
std::unique_ptr<Command> makeDemangleCommand(cl::OptionCategory &category);
std::unique_ptr<Command> makeDifferentiateCommand(cl::OptionCategory &category);
std::unique_ptr<Command> makeCompileCommand(cl::OptionCategory &category);
std::unique_ptr<Command> makeRunCommand(cl::OptionCategory &category);
std::unique_ptr<Command> makeGradcheckCommand(cl::OptionCategory &category);

} // namespace witness

#endif // WITNESS_LIB_DRIVER_COMMAND_H
