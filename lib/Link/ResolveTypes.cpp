// Decides which Swift declarations and tables the linked module keeps. SIL does
// not print modules, so two types with one name cannot be told apart in it.

#include "LinkState.h"
#include "witness/Link/Describe.h"
#include "witness/Link/References.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"

using namespace witness;

/// Equal for items that are written alike.
using Contents = std::vector<uint32_t>;

static void appendContents(const Declaration &declaration, Contents &contents) {
  contents.insert(contents.end(), {declaration.text.index,
                                   uint32_t(declaration.members.size())});
  for (const Declaration &member : declaration.members)
    appendContents(member, contents);
}

using DeclaredTypes =
    absl::flat_hash_map<NameId, std::pair<LinkInput *, const Declaration *>>;

/// An input may use a type from a module that is not linked, and only the
/// symbols show it.
static void checkMentionedTypes(LinkState &state, const DeclaredTypes &declared,
                                absl::flat_hash_set<NameId> &reported) {
  Context &context = state.context;
  Demangler demangler;
  absl::flat_hash_map<const Provider *, std::string> homes;
  for (LinkInput &input : state.inputs) {
    for (const Witness &witness : input.module.witnesses()) {
      const mangle::Node *root =
          demangler.parse(context[witness.original.name]);
      if (!root)
        continue;
      for (const mangle::SymbolType &type : collectNominalTypes(*root)) {
        NameId name = context.getName(type.name);
        auto found = declared.find(name);
        if (!type.parent.empty() || found == declared.end() ||
            found->second.first == &input)
          continue;
        // A name that was given to the module is not the one in its symbols.
        Provider &owner = found->second.first->provider;
        auto [home, isNew] = homes.try_emplace(&owner);
        if (NameId inferred =
                isNew ? inferSwiftModule(owner.module()) : NameId())
          home->second = context[inferred];
        if (!home->second.empty() && home->second != type.module &&
            reported.insert(name).second)
          state
              .warn(Diag::TypeNameClash, witness.location, type.name,
                    describe(owner), type.module)
              .note(found->second.second->location,
                    "the first is declared here");
      }
    }
  }
}

void witness::resolveDeclarations(LinkState &state) {
  DeclaredTypes declared;
  absl::flat_hash_map<Contents, LinkInput *> seen;
  absl::flat_hash_set<NameId> reported;
  for (LinkInput &input : state.inputs) {
    NameId module = input.provider.swiftModule();
    for (auto [index, declaration] :
         llvm::enumerate(input.module.declarations())) {
      Contents contents;
      appendContents(declaration, contents);
      LinkInput *twin =
          seen.try_emplace(std::move(contents), &input).first->second;
      bool isRepeated =
          twin != &input && module && twin->provider.swiftModule() == module;
      if (isRepeated || (twin != &input && declaresType(declaration)))
        input.drop(ItemKind::Declaration, index);
      if (isRepeated || !declaresType(declaration) ||
          isLinearMapType(state.context, declaration))
        continue;
      auto [owner, first] =
          declared.try_emplace(declaration.name, &input, &declaration)
              .first->second;
      if (owner != &input && reported.insert(declaration.name).second)
        state
            .warn(Diag::TypeNameClash, declaration.location,
                  state.context[declaration.name], describe(owner->provider),
                  describe(input.provider))
            .note(first->location, "the first is declared here");
    }
  }
  checkMentionedTypes(state, declared, reported);
}

/// What the table is for, whatever its linkage and flags.
static Contents subjectOf(Context &context, const Table &table) {
  PhraseView header = context.view(table.header);
  Contents subject = {uint32_t(table.kind)};
  for (auto [kind, operand] : llvm::zip(header.shape.kinds, header.operands))
    subject.push_back(
        holdsType(kind)
            ? context.canonical(TypeId(operand), header.signature()).index
            : operand);
  return subject;
}

static Strength strengthOfTable(const Module &module, const Table &table) {
  // A copy of a vtable has no linkage to mark it, but none of its methods is
  // defined here.
  auto isDefinedHere = [&](const Table::Entry &entry) {
    FunctionId id =
        module.findFunction(module.context.view(entry.phrase).symbol());
    return id && strengthOf(module[id].linkage, module[id].body) ==
                     Strength::Definition;
  };
  if (table.kind == TableKind::VTable &&
      llvm::none_of(table.entries, isDefinedHere))
    return Strength::Copy;
  return strengthOf(linkageOf(module.context, table), table.isDefinition);
}

void witness::resolveTables(LinkState &state) {
  struct Best {
    LinkInput *input;
    Strength strength;
  };
  absl::flat_hash_map<Contents, Best> best;
  auto forEachTable = [&](auto visit) {
    for (LinkInput &input : state.inputs)
      for (auto [index, table] : llvm::enumerate(input.module.tables()))
        if (table.kind != TableKind::Scope) {
          Best own{&input, strengthOfTable(input.module, table)};
          visit(own,
                best.try_emplace(subjectOf(state.context, table), own)
                    .first->second,
                index);
        }
  };
  forEachTable([](Best own, Best &chosen, size_t) {
    if (own.strength < chosen.strength)
      chosen = own;
  });
  // Two definitions are for two types of one name, so both stay.
  forEachTable([](Best own, Best &chosen, size_t index) {
    if (own.input != chosen.input && own.strength != Strength::Definition)
      own.input->drop(ItemKind::Table, index);
  });
}
