// `witness-opt show`.

#include "../Command.h"
#include "Listing.h"
#include "witness/IR/Typed/TypedModule.h"
#include "witness/Transform/SymbolUses.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

namespace {
enum class ShowFormat : uint8_t { Sil, Dot };

/// Shows the functions of one module, with what all modules say of them.
class FunctionViewer {
public:
  FunctionViewer(Session &session, Provider &owner, const FunctionNames &names)
      : path(session.searchPath), context(session.context), owner(owner),
        imports(path.typeInformation()), names(names),
        typed(owner.module(), {withoutOwner()}) {}

  void print(const Function &function, raw_ostream &os);
  void draw(const Function &function, size_t number, raw_ostream &os);

private:
  ArrayRef<const Module *> withoutOwner() {
    llvm::erase(imports, &owner.typeInformation());
    return imports;
  }
  std::string describeUser(const Module &module, Item user) const;
  void printUsers(const Function &function, raw_ostream &os);
  void printCallees(const TypedBody &body, raw_ostream &os) const;

  SearchPath &path;
  Context &context;
  Provider &owner;
  std::vector<const Module *> imports;
  const FunctionNames &names;
  TypedModule typed;
  absl::flat_hash_map<const Module *, SymbolUses> uses;
};

class ShowCommand final : public Command {
public:
  explicit ShowCommand(cl::OptionCategory &category)
      : Command(category, "show",
                "Print a function with its witnesses, callers and callees") {}

  ExitStatus run() override;

private:
  cl::opt<std::string> input{cl::Positional, cl::Required, cl::desc("INPUT"),
                             cl::sub(subcommand), cl::cat(category)};
  cl::opt<std::string> name{cl::Positional, cl::Required, cl::desc("NAME"),
                            cl::sub(subcommand), cl::cat(category)};
  cl::list<std::string> rest{cl::Positional, cl::sub(subcommand),
                             cl::cat(category)};
  InputFlags inputFlags{*this};
  OutputFlag output{*this};
  cl::opt<ShowFormat> format{
      "emit",
      cl::desc("What to write"),
      cl::init(ShowFormat::Sil),
      cl::values(
          clEnumValN(ShowFormat::Sil, "sil", "SIL with comments (the default)"),
          clEnumValN(ShowFormat::Dot, "dot", "Its blocks, for Graphviz")),
      cl::sub(subcommand),
      cl::cat(category)};
};
} // namespace

static void printList(raw_ostream &os, StringRef title,
                      ArrayRef<std::string> entries) {
  os << "// " << title << (entries.empty() ? ": none\n" : ":\n");
  for (const std::string &entry : entries)
    os << "//   " << makePrintable(entry) << '\n';
}

template <typename T>
static std::string printAlone(Context &context, const T &entity) {
  Module module(context);
  module.add(entity);
  return printToString(module);
}

std::string FunctionViewer::describeUser(const Module &module,
                                         Item user) const {
  if (user.kind == ItemKind::Function)
    return names[module[FunctionId(user.index)].name];
  if (user.kind == ItemKind::Global)
    return names[module[GlobalId(user.index)].name];
  Table header = module[TableId(user.index)];
  header.isDefinition = false;
  return StringRef(printAlone(context, header)).rtrim().str();
}

/// Prints the witnesses that have it as their original or as a derivative, and
/// lists all else that names it.
void FunctionViewer::printUsers(const Function &function, raw_ostream &os) {
  std::vector<std::string> callers, others;
  for (Provider &provider : path.providers()) {
    const Module &module = provider.module();
    FunctionId id = module.findFunction(function.name);
    if (!id || !provider.canSee(owner, function.effectiveLinkage()))
      continue;
    for (Item user :
         uses.try_emplace(&module, module).first->second.usersOf(id)) {
      std::string place =
          &provider == &owner ? "" : " (in " + provider.shortName().str() + ")";
      if (user.kind == ItemKind::Witness)
        os << printAlone(context, module[WitnessId(user.index)]) << '\n';
      else
        (user.kind == ItemKind::Function ? callers : others)
            .push_back(describeUser(module, user) + place);
    }
  }
  printList(os, "Callers", callers);
  if (!others.empty())
    printList(os, "Named by", others);
}

void FunctionViewer::printCallees(const TypedBody &body,
                                  raw_ostream &os) const {
  llvm::StringSet<> seen;
  std::vector<std::string> callees;
  for (const Op &op : body.ops()) {
    PhraseView phrase = body.phraseOf(op);
    std::string callee;
    if (op.is(OpKind::FunctionRef) && phrase.symbol())
      callee = names[phrase.symbol()];
    else if (op.is(OpKind::Method) && phrase.member())
      callee = "#" + context[phrase.member()].str() + " (dispatched)";
    else if (op.is(OpKind::WitnessFunction) && phrase.symbol())
      callee = "the derivatives of " + names[phrase.symbol()];
    if (!callee.empty() && seen.insert(callee).second)
      callees.push_back(callee);
  }
  printList(os, "Callees", callees);
}

void FunctionViewer::print(const Function &function, raw_ostream &os) {
  printUsers(function, os);
  TypedBody body;
  typed.decode(function, body);
  if (function.body)
    printCallees(body, os);

  Function header = function;
  header.body = nullptr;
  header.effects = {};
  std::string text = printAlone(context, header);
  os << "\n// " << makePrintable(names[function.name]) << '\n'
     << StringRef(text).split('\n').second.rtrim();
  if (function.body) {
    os << " {\n";
    for (NameId line : function.effects)
      os << context[line] << '\n';
    Listing(context, body, names).printBlocks(os);
    os << "} // end sil function '" << context[function.name] << '\'';
  }
  os << '\n';
}

void FunctionViewer::draw(const Function &function, size_t number,
                          raw_ostream &os) {
  std::string prefix = "f" + std::to_string(number) + "_";
  os << "  subgraph cluster_" << number << " {\n    label=\""
     << escapeForDot(names[function.name]) << "\";\n";
  TypedBody body;
  typed.decode(function, body);
  if (function.body)
    Listing(context, body, names).drawBlocks(os, prefix);
  else
    os << "    " << prefix << " [label=\"no body\", style=dashed];\n";
  os << "  }\n";
}

ExitStatus ShowCommand::run() {
  Session session(inputFlags.get(takeInputs(input, name, rest)));
  if (!rest.empty())
    return session.finish(
        absl::InvalidArgumentError("'show' takes an input and one name, but '" +
                                   rest.front() + "' follows them"));
  if (absl::Status status = session.openInputs(); !status.ok())
    return session.finish(status);
  Context &context = session.context;
  FunctionNames names(context, session.searchPath);
  SmallVector<NameId> matches = names.find(name);
  if (matches.empty() && !session.diagnostics.hasErrors()) {
    Diagnostic &error = session.diagnostics.report(
        Diag::NoSuchFunction,
        context.sources.addBinary(session.inputs.front()->file), name);
    if (std::string nearest = names.findNearest(name); !nearest.empty())
      error.note({}, "did you mean '{0}'?", nearest);
  }
  if (session.diagnostics.hasErrors())
    return session.finish();

  return session.finish(writeOutput(output, [&](raw_ostream &os) {
    if (format == ShowFormat::Dot)
      os << "digraph {\n"
            "  graph [fontname=Helvetica, labeljust=l, color=gray];\n"
            "  node [shape=box, fontname=Courier, fontsize=10];\n"
            "  edge [fontname=Helvetica, fontsize=10];\n";
    absl::node_hash_map<Provider *, FunctionViewer> viewers;
    for (auto [number, symbol] : llvm::enumerate(matches)) {
      std::optional<Found<Function>> found =
          session.searchPath.findFunction(symbol);
      if (!found)
        continue;
      FunctionViewer &viewer =
          viewers.try_emplace(found->provider, session, *found->provider, names)
              .first->second;
      if (format == ShowFormat::Dot)
        viewer.draw(**found, number, os);
      else
        viewer.print(**found, os << (number ? "\n" : ""));
    }
    if (format == ShowFormat::Dot)
      os << "}\n";
    return absl::OkStatus();
  }));
}

std::unique_ptr<Command>
witness::makeShowCommand(cl::OptionCategory &category) {
  return std::make_unique<ShowCommand>(category);
}
