// `witness-opt lookup`.

#include "Command.h"
#include "Json.h"
#include "witness/Link/Describe.h"
#include "witness/Link/Names.h"
#include "witness/Link/Reduce.h"
#include "witness/Text/Printer.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace witness;

namespace {
class LookupCommand final : public Command {
public:
  explicit LookupCommand(cl::OptionCategory &category)
      : Command(category, "lookup", "Print the witnesses of a function") {}

  ExitStatus run() override;

private:
  std::vector<Found<Witness>> choose(SearchPath &path,
                                     ArrayRef<Found<Witness>> candidates) const;
  void reportMiss(Session &session, ArrayRef<Found<Witness>> candidates) const;

  cl::opt<std::string> input{cl::Positional, cl::Required, cl::desc("INPUT"),
                             cl::sub(subcommand), cl::cat(category)};
  cl::opt<std::string> name{cl::Positional, cl::Required, cl::desc("NAME"),
                            cl::sub(subcommand), cl::cat(category)};
  cl::list<std::string> rest{cl::Positional, cl::sub(subcommand),
                             cl::cat(category)};
  InputFlags inputFlags{*this};
  cl::list<unsigned> parameters{
      "parameters",
      cl::desc("These parameters, or else the fewest more"),
      cl::value_desc("0,1"),
      cl::CommaSeparated,
      cl::sub(subcommand),
      cl::cat(category)};
  cl::list<unsigned> results{
      "results",           cl::desc("Exactly these results"),
      cl::value_desc("0"), cl::CommaSeparated,
      cl::sub(subcommand), cl::cat(category)};
  JsonFlag asJson{*this};
};
} // namespace

/// Only a name that is not a symbol makes it read whole modules.
static std::vector<Found<Witness>> findByName(SearchPath &path,
                                              StringRef name) {
  name.consume_front("@");
  std::vector<Found<Witness>> found =
      path.findWitnesses(path.context.getName(name));
  if (!found.empty() || name.starts_with("$"))
    return found;
  SmallVector<NameId> symbols;
  for (Provider &provider : path.providers())
    for (const Witness &witness : provider.module().witnesses())
      symbols.push_back(witness.original.name);
  for (NameId original : matchSymbols(path.context, symbols, name))
    llvm::append_range(found, path.findWitnesses(original));
  return found;
}

/// Candidates compete only if they differ in nothing that the options leave
/// open, so overloads and signatures each get their answer.
std::vector<Found<Witness>>
LookupCommand::choose(SearchPath &path,
                      ArrayRef<Found<Witness>> candidates) const {
  Context &context = path.context;
  std::vector<std::pair<WitnessQuery, SmallVector<Found<Witness>, 1>>> groups;
  absl::flat_hash_map<WitnessKey, size_t> positions;
  for (const Found<Witness> &found : candidates) {
    // Within one module, keys differ in more than spelling.
    WitnessKey key =
        found->configuration.signature && path.providers().size() > 1
            ? path.typeSystem().minimalKey(found->key(), found->original.type)
            : canonicalKey(context, found->key());
    Configuration &wanted = key.configuration;
    if (!parameters.empty())
      wanted.parameters =
          context.getIndexSubset(ArrayRef<unsigned>(parameters));
    if (!results.empty())
      wanted.results = context.getIndexSubset(ArrayRef<unsigned>(results));
    auto [position, isNew] = positions.try_emplace(key, groups.size());
    if (isNew)
      groups.push_back(
          {{key.original, wanted.kind, wanted.parameters, wanted.results}, {}});
    groups[position->second].second.push_back(found);
  }

  std::vector<Found<Witness>> matches;
  absl::flat_hash_map<NameId, size_t> fewest;
  auto sizeOf = [&](const Found<Witness> &found) {
    return context[found->configuration.parameters].size();
  };
  for (const auto &[query, group] : groups) {
    if (std::optional<Found<Witness>> found =
            path.chooseCovering(query, group)) {
      size_t &size = fewest.try_emplace(query.original, SIZE_MAX).first->second;
      size = std::min(size, sizeOf(*found));
      matches.push_back(*found);
    }
  }
  if (!parameters.empty())
    llvm::erase_if(matches, [&](const Found<Witness> &found) {
      return sizeOf(found) > fewest[found->original.name];
    });
  return matches;
}

void LookupCommand::reportMiss(Session &session,
                               ArrayRef<Found<Witness>> candidates) const {
  Location file =
      session.context.sources.addBinary(session.inputs.front()->file);
  if (candidates.empty())
    return session.reportNoWitness(name, file);
  Diagnostic &error = session.diagnostics.report(
      Diag::NoSuchWitness, file, "'" + name + "' with those indices");
  DistinctNames names(
      session.context,
      llvm::map_to_vector(candidates, [](const Found<Witness> &found) {
        return found->original.name;
      }));
  for (const Found<Witness> &found : candidates.take_front(limits::errorsShown))
    error.note(
        {}, "{0} has one with --parameters={1:$[,]} --results={2:$[,]} ({3})",
        names[found->original.name],
        llvm::iterator_range(session.context[found->configuration.parameters]),
        llvm::iterator_range(session.context[found->configuration.results]),
        describe(*found, *found.provider));
}

ExitStatus LookupCommand::run() {
  Session session(inputFlags.get(takeInputs(input, name, rest)));
  if (!rest.empty())
    return session.finish(absl::InvalidArgumentError(
        "'lookup' takes an input and one name, but '" + rest.front() +
        "' follows them"));
  if (absl::Status status = session.openInputs(); !status.ok())
    return session.finish(status);
  std::vector<Found<Witness>> candidates = findByName(session.searchPath, name),
                              matches = choose(session.searchPath, candidates);
  if (matches.empty() && !session.diagnostics.hasErrors())
    reportMiss(session, candidates);

  std::unique_ptr<Module> isolated = isolate(session.context, matches);
  session.checkForReport(
      *isolated, SmallVector<Provider *>(
                     llvm::make_pointer_range(session.searchPath.providers())));
  return session.finishWithReport([&](raw_ostream &os) {
    if (!asJson)
      return printModule(*isolated, os);
    writeJsonDocument(os, [&](llvm::json::OStream &json) {
      json.attributeArray("witnesses", [&] {
        for (const Found<Witness> &found : matches)
          writeWitness(json, *found, *found.provider);
      });
    });
  });
}

std::unique_ptr<Command>
witness::makeLookupCommand(cl::OptionCategory &category) {
  return std::make_unique<LookupCommand>(category);
}
