// Compares bodies, and spreads each change to all that refers to it.

#include "BodyChanges.h"
#include "witness/IR/FunctionType.h"
#include "witness/Link/References.h"

using namespace witness;

namespace {
/// What a body does, as numbers that are equal if that is the same.
class Essence {
public:
  Essence(Context &context, const Symbol &symbol);

  std::vector<uint32_t> words;

private:
  void addType(TypeId type);
  void addPhrase(const PhraseView &phrase);

  Context &context;
  TypeId scope;
};
} // namespace

Essence::Essence(Context &context, const Symbol &symbol)
    : context(context), scope(signatureOf(context, symbol.type)) {
  const Body &body = *symbol.body;
  for (const Block &block : body.blocks) {
    for (const Value &argument : body.argumentsOf(block))
      addType(context.canonical(argument.type, scope));
    for (const Instruction &instruction : body.instructionsOf(block)) {
      if (instruction.opcode == Opcode::DebugValue ||
          instruction.opcode == Opcode::DebugValueAddr)
        continue;
      words.push_back(uint32_t(instruction.opcode));
      addPhrase(context.view(body, instruction));
    }
  }
}

void Essence::addType(TypeId type) {
  TypeNode node = context[type];
  if (!node.has(HasLocalArchetype))
    return words.push_back(type.index);
  // Each compilation gives an opened type a new name.
  words.push_back(uint32_t(node.kind));
  if (node.is(TypeKind::Named) || node.is(TypeKind::Member))
    words.push_back(node.payload);
  for (TypeId child : node.children())
    if (child)
      addType(child);
}

void Essence::addPhrase(const PhraseView &phrase) {
  const uint32_t *operand = phrase.operands.data();
  for (char next : phrase.shape.withoutDebugInformation()) {
    if (!Shape::isOperand(next)) {
      words.push_back(uint8_t(next));
      continue;
    }
    uint32_t word = *operand++;
    // Whether operands have their types written depends on the compiler.
    if (!holdsType(OperandKind(next)))
      words.push_back(word);
    else if (OperandKind(next) != OperandKind::Annotation)
      addType(context.canonical(TypeId(word), scope));
  }
}

absl::flat_hash_map<NameId, NameId>
witness::findBodyChanges(const Module &before, const Module &after) {
  Context &context = after.context;
  absl::flat_hash_map<NameId, NameId> causes;
  absl::flat_hash_map<NameId, SmallVector<NameId, 2>> users;
  std::vector<NameId> changed;
  auto compare = [&](const Symbol &symbol, const Symbol *old) {
    if (symbol.body && old && old->body &&
        Essence(context, symbol).words != Essence(context, *old).words &&
        causes.try_emplace(symbol.name, symbol.name).second)
      changed.push_back(symbol.name);
    forEachPhrase(
        context, symbol, [&](const PhraseView &phrase, Opcode opcode) {
          SmallVector<NameId, 4> used = {phrase.member()};
          for (unsigned n = 0; phrase.symbol(n); ++n)
            used.push_back(phrase.symbol(n));
          if (opcode == Opcode::DifferentiabilityWitnessFunction)
            if (WitnessId id =
                    after.findWitness(referencedWitness(context, phrase).first))
              used = {phrase.has(Flag::JVP) ? after[id].jvp.name
                                            : after[id].vjp.name};
          for (NameId name : used)
            if (name)
              users[name].push_back(symbol.name);
        });
  };
  for (const Function &function : after.functions()) {
    FunctionId old = before.findFunction(function.name);
    compare(function, old ? &before[old] : nullptr);
  }
  for (const Global &global : after.globals()) {
    GlobalId old = before.findGlobal(global.name);
    compare(global, old ? &before[old] : nullptr);
  }
  // A call of a method reaches each implementation of it.
  for (const Table &table : after.tables())
    for (const Table::Entry &entry : table.entries)
      if (PhraseView phrase = context.view(entry.phrase);
          phrase.symbol() && phrase.member())
        users[phrase.symbol()].push_back(phrase.member());

  for (size_t next = 0; next < changed.size(); ++next) {
    NameId cause = causes[changed[next]];
    for (NameId user : users[changed[next]])
      if (causes.try_emplace(user, cause).second)
        changed.push_back(user);
  }
  return causes;
}
