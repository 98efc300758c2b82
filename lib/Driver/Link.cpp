// `witness-opt link`.

#include "Emit.h"
#include "witness/Link/Linker.h"
#include "witness/Link/Names.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace witness;

/// DOT gives a meaning to quotes and backslashes, and reads HTML entities.
static std::string escapeDot(StringRef text) {
  std::string escaped;
  for (char c : makePrintable(text)) {
    if (c == '"' || c == '\\')
      escaped += '\\';
    escaped += c == '&' ? StringRef("&amp;") : StringRef(&c, 1);
  }
  return escaped;
}

static void writeGraph(ArrayRef<Provider *> inputs,
                       ArrayRef<Dependency> dependencies, raw_ostream &os) {
  std::set<std::string> nodes;
  std::map<std::pair<StringRef, StringRef>, std::set<std::string>> edges;
  for (Provider *input : inputs)
    nodes.insert(input->shortName().str());
  DistinctNames names(
      inputs.front()->context,
      llvm::map_to_vector(dependencies, std::mem_fn(&Dependency::original)));
  for (const Dependency &dependency : dependencies)
    if (dependency.provider != dependency.client)
      edges[{dependency.provider, dependency.client}].insert(
          names[dependency.original]);

  constexpr size_t shown = 8;
  os << "digraph derivatives {\n  rankdir=LR;\n  node [shape=box];\n";
  for (const std::string &node : nodes)
    os << "  \"" << escapeDot(node) << "\";\n";
  for (const auto &[ends, functions] : edges) {
    auto [provider, client] = ends;
    os << "  \"" << (provider.empty() ? "(undefined)" : escapeDot(provider))
       << "\" -> \"" << escapeDot(client) << "\" [label=\"";
    for (auto [count, function] : llvm::enumerate(functions))
      if (count < shown)
        os << escapeDot(function) << "\\l";
    if (functions.size() > shown)
      os << "and " << functions.size() - shown << " more\\l";
    os << (provider.empty() ? "\", color=red, style=dashed];\n" : "\"];\n");
  }
  os << "}\n";
}

namespace {
class LinkCommand final : public Command {
public:
  explicit LinkCommand(cl::OptionCategory &category)
      : Command(category, "link",
                "Merge modules, and resolve the witnesses that they need") {}

  ExitStatus run() override;

private:
  cl::list<std::string> inputs{cl::Positional, cl::desc("INPUT..."),
                               cl::sub(subcommand), cl::cat(category)};
  InputFlags inputFlags{*this};
  EmitFlags emitFlags{*this};
  cl::opt<bool> allowUndefined{
      "allow-undefined",
      cl::desc("Keep a witness that nobody defines as a declaration"),
      cl::sub(subcommand), cl::cat(category)};
};
} // namespace

ExitStatus LinkCommand::run() {
  Session session(inputFlags.get(inputs));
  absl::Status status = emitFlags.checkUsage(session.options);
  if (status.ok())
    status = session.openInputs();
  if (!status.ok())
    return session.finish(status);
  for (Provider *input : session.inputs)
    session.checkAlone(input->module());
  if (session.diagnostics.hasErrors())
    return session.finish();

  LinkedModule linked =
      link(session.inputs, session.searchPath, session.diagnostics,
           {allowUndefined, session.options.strict});
  ParsedModule result{std::move(linked.module)};
  // Only now is each type beside all that uses it.
  if (!session.diagnostics.hasErrors())
    session.check(result);
  if (!session.diagnostics.hasErrors())
    emitFlags.reduce(result.module, session, {});
  if (session.diagnostics.hasErrors() || emitFlags.format == Emit::None)
    return session.finish();
  return session.finish(writeOutput(emitFlags.output, [&](raw_ostream &os) {
    if (emitFlags.format != Emit::Dot)
      return emitFlags.emit(*result.module, session, os);
    writeGraph(session.inputs, linked.dependencies, os);
    return absl::OkStatus();
  }));
}

std::unique_ptr<Command>
witness::makeLinkCommand(cl::OptionCategory &category) {
  return std::make_unique<LinkCommand>(category);
}
