// Finds the registered derivatives of a callee.

#include "Rules.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

/// A thunk is followed to the function that it calls first.
static bool onlyTraps(Program &program, NameId symbol, const Module *client,
                      unsigned depth = 0) {
  std::optional<Provided<Function>> function =
      program.findFunction(symbol, client);
  const Body *body = function ? function->item.body : nullptr;
  if (!body)
    return false;
  if (llvm::none_of(body->instructions, [](const Instruction &each) {
        return infoOf(each.opcode).kind == OpKind::Return;
      }))
    return true;
  const Instruction *first =
      llvm::find_if(body->instructions, [](const Instruction &each) {
        return each.opcode == Opcode::FunctionRef;
      });
  constexpr unsigned maxDepth = 4;
  return program.context.view(function->item.attributes).has(Flag::Thunk) &&
         first != body->instructions.end() && depth < maxDepth &&
         onlyTraps(program, program.context.view(*body, *first).symbol(),
                   function->module, depth + 1);
}

bool ad::isStub(Program &program, const Provided<Witness> &witness,
                DerivativeKind kind) {
  return onlyTraps(program, witness->derivative(kind).name, witness.module);
}

bool ad::isHandWritten(Program &program, const Provided<Witness> &witness,
                       DerivativeKind kind) {
  NameId symbol = witness->derivative(kind).name;
  if (!symbol || isStub(program, witness, kind))
    return false;
  // The compiler gives a thunk the symbol that its own derivative would have
  // had.
  Demangler demangler;
  const mangle::Node *root = demangler.parse(program.context[symbol]);
  std::optional<Provided<Function>> function =
      program.findFunction(symbol, witness.module);
  bool hasCompilersName =
      (root && mangle::getAutoDiffParts(*root)) ||
      program.context[symbol].starts_with(
          program.context[witness->original.name].str() + "TJ");
  return !hasCompilersName ||
         (function &&
          program.context.view(function->item.attributes).has(Flag::Thunk));
}

Rules::Rules(eval::LinkedProgram &program, Types &types)
    : program(program), types(types) {
  for (const Module *module : program.modules())
    for (const Witness &witness :
         libraryNameOf(*module) ? ArrayRef<Witness>() : module->witnesses()) {
      witnesses[witness.original.name].push_back({witness, module});
      if (llvm::any_of(derivativeKinds, [&](DerivativeKind kind) {
            return isHandWritten(program, {witness, module}, kind);
          }))
        handWritten.insert(witness.original.name);
    }
}

Rule Rules::ruleOf(const Provided<Witness> &witness, ArrayRef<TypeId> arguments,
                   bool isHandWrittenOnly) {
  Rule rule{witness->configuration};
  rule.arguments.assign(arguments.begin(), arguments.end());
  for (DerivativeKind kind : derivativeKinds) {
    const FunctionRef &derivative = witness->derivative(kind);
    // Where only a declaration is known, its JVP is most likely a stub.
    if (!witness->isDefinition
            ? kind == DerivativeKind::VJP && !isHandWrittenOnly
        : isHandWrittenOnly ? isHandWritten(program, witness, kind)
                            : derivative && !isStub(program, witness, kind))
      rule.derivatives[size_t(kind)] = {
          .kind = FunctionName::Kind::Derivative,
          .name = witness->original.name,
          .type = types.specializer.resolveWritten(
              symbolTypeOf(context, witness->original.type), witness.module),
          .client = witness.module,
          .derivative = kind,
          .configuration = witness->configuration};
  }
  return rule;
}

void Rules::addWitnesses(const Implementation &callee, bool hasBody,
                         SmallVectorImpl<Rule> &rules) {
  SmallVector<Provided<Witness>, 1> candidates =
      witnesses[callee.function->name];
  if (!hasBody)
    llvm::append_range(candidates,
                       program.findLibraryWitnesses(callee.function->name));
  // A definition anywhere is better than the client's declaration.
  llvm::erase_if(
      candidates, [all = candidates](const Provided<Witness> &witness) {
        return !witness->isDefinition &&
               llvm::any_of(all, [&](const Provided<Witness> &other) {
                 return other->isDefinition &&
                        other->configuration.parameters ==
                            witness->configuration.parameters;
               });
      });
  for (const Provided<Witness> &witness : candidates) {
    Signature signature = Signature::decode(
        context, types.specializer.resolveWritten(
                     witness->configuration.signature, witness.module));
    if (llvm::none_of(signature.requirements, [&](TypeId requirement) {
          return llvm::none_of(callee.arguments,
                               [&](TypeId argument) {
                                 return context[argument].has(HasParameter);
                               }) &&
                 types.specializer.meets(requirement, signature,
                                         callee.arguments) == Verdict::No;
        }))
      rules.push_back(ruleOf(witness, callee.arguments, hasBody));
  }
}

/// The tables of conformances name a requirement's derivatives, such as
/// `#Curve.value!vjp.SU`, which is by the first of two parameters.
void Rules::addRequirements(const Node &call, SmallVectorImpl<Rule> &rules) {
  const FunctionName &requirement = *stripConversions(call[0])->function;
  StringRef path = context[requirement.name];
  std::string prefix = (path + (path.contains('!') ? "." : "!") + "vjp.").str();
  FunctionType type = *FunctionType::decode(context, call.call->callee);
  for (const Module *module : program.modules())
    for (const Table &table :
         libraryNameOf(*module) ? ArrayRef<Table>() : module->tables())
      for (const Table::Entry &entry : table.entries) {
        PhraseView phrase = context.view(entry.phrase);
        StringRef name = phrase.member() ? context[phrase.member()] : "",
                  letters = name;
        if (!letters.consume_front(prefix) ||
            (letters = letters.split('.').first).size() !=
                type.parameters.size() ||
            context.canonical(phrase.formalType()) != requirement.type)
          continue;
        SmallVector<uint32_t> parameters, results;
        for (auto [index, letter] : llvm::enumerate(letters))
          if (letter == 'S')
            parameters.push_back(index);
        uint32_t next = 0;
        for (TypeId result : type.results)
          if (Slot::decode(context, result).role == Slot::Role::Value)
            results.push_back(next++);
        for (auto [letter, parameter] : llvm::zip(letters, type.parameters))
          if (Slot::decode(context, parameter).isInout() &&
              (++next, letter == 'S'))
            results.push_back(next - 1);
        Rule &rule = rules.emplace_back(Rule{
            {DifferentiabilityKind::Reverse, context.getIndexSubset(parameters),
             context.getIndexSubset(results)}});
        llvm::append_range(rule.arguments,
                           types.argumentsIn(call.substitutions));
        for (DerivativeKind kind : derivativeKinds) {
          rule.derivatives[size_t(kind)] = requirement;
          rule.derivatives[size_t(kind)].name = context.getName(
              name.str().replace(prefix.size() - 4, 3, spell(kind).str()));
        }
      }
}

std::optional<Rule> Rules::find(const Node &call, const Implementation *callee,
                                bool hasBody, ArrayRef<uint32_t> varied,
                                Shadows &shadows) {
  SmallVector<Rule> rules;
  const Node *function = stripConversions(call[0]);
  if (callee) {
    addWitnesses(*callee, hasBody, rules);
  } else if (function->is(NodeKind::Function) &&
             function->function->kind != FunctionName::Kind::Symbol) {
    addRequirements(call, rules);
  } else {
    const Node *bundle = function->is(Opcode::DifferentiableFunctionExtract)
                             ? (*function)[0]
                             : call[0];
    if (FunctionType type = *FunctionType::decode(context, bundle->type);
        type.findAttribute(context, Modifier::Differentiable))
      rules.push_back(
          {unmarkDifferentiable(context, type), {}, /*isBundle=*/true});
  }

  FunctionType type = *FunctionType::decode(context, call.call->callee);
  SmallVector<TypeId, 4> results = semanticResults(context, type);
  auto covers = [&](const Rule &rule) {
    ArrayRef<uint32_t> parameters = context[rule.configuration.parameters],
                       selected = context[rule.configuration.results];
    for (auto [index, entry] : llvm::enumerate(results))
      if (Slot slot = Slot::decode(context, entry);
          !slot.isInout() && !slot.isNoDerivative &&
          !llvm::is_contained(selected, index) && shadows.tangentOf(slot.type))
        return false;
    return (rule.has(DerivativeKind::JVP) || rule.has(DerivativeKind::VJP)) &&
           std::ranges::includes(parameters, varied) &&
           parameters.back() < type.parameters.size() &&
           selected.back() < results.size() &&
           llvm::all_of(
               parameters,
               [&](uint32_t index) {
                 return shadows.tangentOf(
                     Slot::decode(context, type.parameters[index]).type);
               }) &&
           llvm::all_of(
               selected,
               [&](uint32_t index) {
                 return shadows.tangentOf(
                     Slot::decode(context, results[index]).type);
               });
  };
  std::optional<Rule> best;
  for (const Rule &rule : rules)
    if (covers(rule) &&
        (!best || context[rule.configuration.parameters].size() <
                      context[best->configuration.parameters].size()))
      best = rule;
  return best;
}
