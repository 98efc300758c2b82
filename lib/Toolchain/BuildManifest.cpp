// The commands that SwiftPM would run, read from its llbuild manifest.

#include "BuildManifest.h"
#include "llvm/Support/Casting.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

using namespace witness;
namespace yaml = llvm::yaml;

static std::string readScalar(yaml::Node *node) {
  SmallVector<char> storage;
  auto *scalar = llvm::dyn_cast_or_null<yaml::ScalarNode>(node);
  return scalar ? scalar->getValue(storage).str() : "";
}

static Strings readSequence(yaml::Node *node) {
  Strings strings;
  if (auto *sequence = llvm::dyn_cast_or_null<yaml::SequenceNode>(node))
    for (yaml::Node &element : *sequence)
      strings.push_back(readScalar(&element));
  return strings;
}

static void
readMapping(yaml::Node *node,
            function_ref<void(const std::string &, yaml::Node *)> read) {
  if (auto *mapping = llvm::dyn_cast_or_null<yaml::MappingNode>(node))
    for (yaml::KeyValueNode &entry : *mapping) {
      std::string key = readScalar(entry.getKey());
      read(key, entry.getValue());
    }
}

static BuildCommand readCommand(const std::string &name, yaml::Node *node) {
  BuildCommand command{name};
  readMapping(node, [&](StringRef key, yaml::Node *value) {
    if (key == "tool")
      command.tool = readScalar(value);
    else if (key == "inputs")
      command.inputs = readSequence(value);
    else if (key == "outputs")
      command.outputs = readSequence(value);
    else if (key == "args")
      command.invocation.arguments = readSequence(value);
    else if (key == "working-directory")
      command.invocation.folder = readScalar(value);
    else if (key == "env")
      readMapping(value, [&](const std::string &variable, yaml::Node *text) {
        command.invocation.environment.push_back(variable + "=" +
                                                 readScalar(text));
      });
  });
  return command;
}

BuildManifest::BuildManifest(StringRef text) {
  llvm::SourceMgr sources;
  sources.setDiagHandler([](const llvm::SMDiagnostic &, void *) {});
  yaml::Stream stream(text, sources);
  readMapping(stream.begin()->getRoot(), [&](StringRef key, yaml::Node *value) {
    if (key == "commands")
      readMapping(value, [&](const std::string &name, yaml::Node *command) {
        commands.push_back(readCommand(name, command));
      });
  });
  for (auto [index, command] : llvm::enumerate(commands))
    for (const std::string &output : command.outputs)
      producers[output] = index;
}

const BuildCommand *BuildManifest::producerOf(StringRef output) const {
  auto found = producers.find(output);
  return found == producers.end() ? nullptr : &commands[found->second];
}
