// `witness-opt list`.

#include "Command.h"
#include "Json.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Link/Describe.h"
#include "witness/Link/Names.h"
#include "llvm/Support/Unicode.h"

using namespace witness;

using Row = SmallVector<std::string, 8>;

static Row makeRow(const Witness &witness, Provider &owner, StringRef file,
                   const DistinctNames &names) {
  Context &context = owner.context;
  const Configuration &configuration = witness.configuration;
  std::string name = names[witness.original.name];
  if (configuration.kind != DifferentiabilityKind::Reverse)
    name += " [" + spell(configuration.kind).str() + "]";
  Row row = {file.str(), name,
             "wrt: " + describeIndices(context[configuration.parameters],
                                       parameterNames(witness, owner)),
             describeIndices(context[configuration.results]),
             witness.isDefinition ? spell(witness.effectiveLinkage()).str()
                                  : "declared"};
  for (DerivativeKind kind : derivativeKinds)
    row.push_back(spell(originOf(witness, kind, owner)).str());
  if (configuration.signature)
    row.push_back(spell(context, configuration.signature));
  for (std::string &cell : row)
    cell = makePrintable(cell);
  return row;
}

static void writeTable(ArrayRef<Row> rows, size_t firstColumn,
                       raw_ostream &os) {
  // One long name should not push all rows apart.
  constexpr int widest = 60;
  SmallVector<int> widths(rows.front().size());
  for (const Row &row : rows)
    for (auto [width, cell] : llvm::zip(widths, row))
      width = std::max(
          width, std::min(widest, llvm::sys::unicode::columnWidthUTF8(cell)));
  for (const Row &row : rows) {
    for (size_t column = firstColumn; column + 1 < row.size(); ++column)
      (os << row[column])
          .indent(2 + std::max(0, widths[column] -
                                      llvm::sys::unicode::columnWidthUTF8(
                                          row[column])));
    os << row.back() << '\n';
  }
}

namespace {
class ListCommand final : public Command {
public:
  explicit ListCommand(cl::OptionCategory &category)
      : Command(category, "list", "Print a row for each witness") {}

  ExitStatus run() override;

private:
  cl::list<std::string> inputs{cl::Positional, cl::desc("INPUT..."),
                               cl::sub(subcommand), cl::cat(category)};
  InputFlags inputFlags{*this};
  JsonFlag asJson{*this};
};
} // namespace

ExitStatus ListCommand::run() {
  Session session(inputFlags.get(inputs));
  if (absl::Status status = session.openInputs(); !status.ok())
    return session.finish(status);
  for (Provider *input : session.inputs)
    session.checkForReport(input->module(), session.libraries);
  auto forEachWitness = [&](auto visit) {
    for (Provider *input : session.inputs)
      for (const Witness &witness : input->module().witnesses())
        visit(witness, *input);
  };
  return session.finishWithReport([&](raw_ostream &os) {
    if (asJson) {
      SymbolNamer namer(session.searchPath);
      return writeJsonDocument(os, [&](llvm::json::OStream &json) {
        json.attributeArray("witnesses", [&] {
          forEachWitness([&](const Witness &witness, Provider &owner) {
            writeWitness(json, witness, owner, &namer);
          });
        });
      });
    }
    std::vector<Row> rows = {{"FILE", "FUNCTION", "PARAMETERS", "RESULTS",
                              "LINKAGE", "JVP", "VJP", "SIGNATURE"}};
    SmallVector<const Module *> modules;
    for (Provider *input : session.inputs)
      modules.push_back(&input->module());
    DistinctNames names(session.context, modules);
    forEachWitness([&](const Witness &witness, Provider &owner) {
      StringRef file =
          session.isCompiled(owner) ? owner.shortName() : StringRef(owner.file);
      rows.push_back(makeRow(witness, owner, file, names));
    });
    writeTable(rows, session.inputs.size() > 1 ? 0 : 1, os);
  });
}

std::unique_ptr<Command>
witness::makeListCommand(cl::OptionCategory &category) {
  return std::make_unique<ListCommand>(category);
}
