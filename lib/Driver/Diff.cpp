// `witness-opt diff`.

#include "witness/Link/Diff.h"
#include "Command.h"
#include "Json.h"
#include "witness/Link/Describe.h"
#include "witness/Link/Names.h"

using namespace witness;

static StringRef kindOf(const Change &change) {
  return !change.before ? "added" : !change.after ? "removed" : "changed";
}

static void writeText(ArrayRef<Change> changes, Provider &before,
                      Provider &after, raw_ostream &os) {
  for (const Change &change : changes) {
    const Witness &witness = change.before ? *change.before : *change.after;
    os << kindOf(change) << ": "
       << makePrintable(demangledName(before.context[witness.original.name]) +
                        " (" +
                        describe(witness, change.before ? before : after) + ")")
       << (change.breaksClients ? " [breaks clients]\n" : "\n");
    for (const Change::Detail &detail : change.details)
      os << "  " << detail.aspect << ": " << makePrintable(detail.description)
         << '\n';
  }
}

static void writeChange(llvm::json::OStream &json, const Change &change,
                        Provider &before, Provider &after) {
  auto writeSide = [&](StringRef key, const Witness *witness, Provider &owner) {
    json.attributeBegin(key);
    if (witness)
      writeWitness(json, *witness, owner);
    else
      json.value(nullptr);
    json.attributeEnd();
  };
  json.object([&] {
    json.attribute("change", kindOf(change));
    json.attribute("breaking", change.breaksClients);
    json.attributeArray("details", [&] {
      for (const Change::Detail &detail : change.details)
        json.value(
            llvm::json::Object{{"aspect", detail.aspect},
                               {"description", toJson(detail.description)}});
    });
    writeSide("old", change.before, before);
    writeSide("new", change.after, after);
  });
}

namespace {
class DiffCommand final : public Command {
public:
  explicit DiffCommand(cl::OptionCategory &category)
      : Command(category, "diff", "Compare the derivatives of two releases") {}

  ExitStatus run() override;

private:
  cl::opt<std::string> oldPath{cl::Positional, cl::Required, cl::desc("OLD"),
                               cl::sub(subcommand), cl::cat(category)};
  cl::opt<std::string> newPath{cl::Positional, cl::Required, cl::desc("NEW"),
                               cl::sub(subcommand), cl::cat(category)};
  InputFlags inputFlags{*this};
  JsonFlag asJson{*this};
};
} // namespace

ExitStatus DiffCommand::run() {
  Session session(inputFlags.get({oldPath, newPath}));
  if (absl::Status status = session.openInputs(); !status.ok())
    return session.finish(status);
  for (Provider *input : session.inputs)
    session.checkForReport(input->module(), session.libraries);
  if (session.diagnostics.hasErrors())
    return session.finish();

  Provider &before = *session.inputs[0], &after = *session.inputs[1];
  std::vector<Change> changes =
      diff(before, after, session.searchPath.typeSystem(), session.diagnostics);
  bool isBreaking = llvm::any_of(changes, std::mem_fn(&Change::breaksClients));
  ExitStatus exit = session.finishWithReport([&](raw_ostream &os) {
    if (!asJson)
      return writeText(changes, before, after, os);
    writeJsonDocument(os, [&](llvm::json::OStream &json) {
      json.attribute("breaking", isBreaking);
      json.attributeArray("changes", [&] {
        for (const Change &change : changes)
          writeChange(json, change, before, after);
      });
    });
  });
  return std::max(exit, isBreaking ? ExitStatus::Faults : ExitStatus::Success);
}

std::unique_ptr<Command>
witness::makeDiffCommand(cl::OptionCategory &category) {
  return std::make_unique<DiffCommand>(category);
}
