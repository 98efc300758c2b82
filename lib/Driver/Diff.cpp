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

static StringRef kindOf(const TypeChange &change) {
  return change.isRemoved ? "removed" : "changed";
}

static void writeEntry(const auto &change, const std::string &subject,
                       raw_ostream &os) {
  os << kindOf(change) << ": " << makePrintable(subject)
     << (change.breaksClients ? " [breaks clients]\n" : "\n");
  for (const Change::Detail &detail : change.details)
    os << "  " << detail.aspect << ": " << makePrintable(detail.description)
       << '\n';
}

static void writeText(ArrayRef<Change> changes,
                      ArrayRef<TypeChange> typeChanges, Provider &before,
                      Provider &after, raw_ostream &os) {
  // An overload in only the other release is no reason for a longer name.
  DistinctNames oldNames(before.context, &before.module()),
      newNames(after.context, &after.module());
  for (const Change &change : changes) {
    const Witness &witness = change.before ? *change.before : *change.after;
    writeEntry(change,
               (change.before ? oldNames : newNames)[witness.original.name] +
                   " (" + describe(witness, change.before ? before : after) +
                   ")",
               os);
  }
  for (const TypeChange &change : typeChanges)
    writeEntry(change, change.kind.str() + " " + change.name, os);
}

static void writeVerdict(llvm::json::OStream &json, const auto &change) {
  json.attribute("change", kindOf(change));
  json.attribute("breaking", change.breaksClients);
  json.attributeArray("details", [&] {
    for (const Change::Detail &detail : change.details)
      json.value(
          llvm::json::Object{{"aspect", detail.aspect},
                             {"description", toJson(detail.description)}});
  });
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
    writeVerdict(json, change);
    writeSide("old", change.before, before);
    writeSide("new", change.after, after);
  });
}

static void writeChange(llvm::json::OStream &json, const TypeChange &change) {
  json.object([&] {
    writeVerdict(json, change);
    json.attribute("old", nullptr);
    json.attribute("new", nullptr);
    json.attribute("type", llvm::json::Object{{"kind", change.kind},
                                              {"name", toJson(change.name)}});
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
  cl::opt<bool> hasEvolution{
      "library-evolution",
      cl::desc("Both were built with -enable-library-evolution"),
      cl::sub(subcommand), cl::cat(category)};
  JsonFlag asJson{*this};
};
} // namespace

ExitStatus DiffCommand::run() {
  Session session(inputFlags.get({oldPath, newPath}, InputArity::Releases));
  if (absl::Status status = session.openInputs(); !status.ok())
    return session.finish(status);
  for (Provider *input : session.inputs)
    session.checkForReport(input->module(), session.libraries);
  if (session.diagnostics.hasErrors())
    return session.finish();

  Provider &before = *session.inputs[0], &after = *session.inputs[1];
  std::vector<Change> changes =
      diff(before, after, session.searchPath.typeSystem(), session.diagnostics);
  std::vector<TypeChange> typeChanges =
      diffTypes(before, after, hasEvolution, session.diagnostics);
  bool isBreaking =
      llvm::any_of(changes, std::mem_fn(&Change::breaksClients)) ||
      llvm::any_of(typeChanges, std::mem_fn(&TypeChange::breaksClients));
  ExitStatus exit = session.finishWithReport([&](raw_ostream &os) {
    if (!asJson)
      return writeText(changes, typeChanges, before, after, os);
    writeJsonDocument(os, [&](llvm::json::OStream &json) {
      json.attribute("breaking", isBreaking);
      json.attributeArray("changes", [&] {
        for (const Change &change : changes)
          writeChange(json, change, before, after);
        for (const TypeChange &change : typeChanges)
          writeChange(json, change);
      });
    });
  });
  return std::max(exit, isBreaking ? ExitStatus::Faults : ExitStatus::Success);
}

std::unique_ptr<Command>
witness::makeDiffCommand(cl::OptionCategory &category) {
  return std::make_unique<DiffCommand>(category);
}
