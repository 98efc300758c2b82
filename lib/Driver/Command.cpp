// The options that several commands share.

#include "Command.h"

using namespace witness;

InputFlags::InputFlags(Command &command)
    : searchPath(
          "I", cl::desc("Use the module in this file, or those in this folder"),
          cl::value_desc("path"), cl::Prefix, cl::sub(command.subcommand),
          cl::cat(command.category)),
      moduleName("module-name",
                 cl::desc("The Swift module that the input belongs to"),
                 cl::value_desc("name"), cl::sub(command.subcommand),
                 cl::cat(command.category)),
      strict("strict", cl::desc("Fail if something cannot be checked"),
             cl::sub(command.subcommand), cl::cat(command.category)),
      noVerify("no-verify", cl::desc("Check only the syntax"),
               cl::sub(command.subcommand), cl::cat(command.category)),
      allowUnknownInstructions(
          "allow-unknown-instructions",
          cl::desc("Read instructions that this release does not know"),
          cl::sub(command.subcommand), cl::cat(command.category)),
      threads("threads",
              cl::desc(
                  "Use at most this many threads (default: one for each core)"),
              cl::value_desc("count"), cl::sub(command.subcommand),
              cl::cat(command.category)),
      toolchain("toolchain",
                cl::desc("Use the Swift toolchain in this folder, or 'none' "
                         "(default: the one on PATH)"),
                cl::value_desc("folder"), cl::sub(command.subcommand),
                cl::cat(command.category)),
      swiftcFlags("Xswiftc", cl::desc("Pass this flag on to swiftc"),
                  cl::value_desc("flag"), cl::sub(command.subcommand),
                  cl::cat(command.category)) {}

SessionOptions InputFlags::get(ArrayRef<std::string> inputs,
                               InputArity arity) const {
  return {inputs,
          {searchPath.begin(), searchPath.end()},
          moduleName,
          strict,
          noVerify,
          allowUnknownInstructions,
          threads,
          toolchain,
          {swiftcFlags.begin(), swiftcFlags.end()},
          /*retryFlags=*/{},
          arity};
}

std::vector<std::string> witness::takeInputs(const std::string &input,
                                             cl::opt<std::string> &name,
                                             cl::list<std::string> &rest) {
  std::vector<std::string> inputs = {input};
  while (isSwiftFile(input) && isSwiftFile(name) && !rest.empty()) {
    inputs.push_back(std::exchange(name.getValue(), rest.front()));
    rest.erase(rest.begin());
  }
  return inputs;
}

OutputFlag::OutputFlag(Command &command)
    : opt("o", cl::desc("Write to this file, and only on success"),
          cl::value_desc("file"), cl::init("-"), cl::sub(command.subcommand),
          cl::cat(command.category)) {}

JsonFlag::JsonFlag(Command &command)
    : opt("json", cl::desc("Write JSON"), cl::sub(command.subcommand),
          cl::cat(command.category)) {}
