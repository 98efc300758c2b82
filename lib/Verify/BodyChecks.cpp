// Walks a body in dominance order, and checks its control flow and references.

#include "BodyChecks.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

BodyChecks::BodyChecks(ModuleChecks &checks)
    : checks(checks), context(checks.context), types(checks.types) {}

/// A function's type tells an inner `T` from an outer one by calling it `T1`,
/// but its body does not.
static bool mayShadow(const Context &context, TypeId signature) {
  if (!signature || context[signature].numChildren < 2)
    return false;
  llvm::StringSet<> outer;
  for (TypeId list : Signature::decode(context, signature).parameterLists) {
    SmallVector<StringRef> own;
    for (TypeId entry : context[list].children())
      if (TypeNode parameter = context[declaredParameter(context, entry)];
          parameter.is(TypeKind::Named))
        own.push_back(context[parameter.name()]);
    if (llvm::any_of(own, [&](StringRef name) {
          return outer.contains(name.drop_back());
        }))
      return true;
    for (StringRef name : own)
      outer.insert(name);
  }
  return false;
}

void BodyChecks::check(const Function &function) {
  bool isMisleading = bool(checks.findMisleadingParameter(function.type));
  own = isMisleading ? std::nullopt
                     : computeCall(context.canonical(function.type), {});
  hasShadowing =
      isMisleading || mayShadow(context, signatureOf(context, function.type));
  checkBody(*function.body, signatureOf(context, function.type),
            /*needsTerminators=*/true);
}

void BodyChecks::check(const Global &global) {
  own.reset();
  hasShadowing = false;
  checkBody(*global.body, {}, /*needsTerminators=*/false);
}

TypeId BodyChecks::obscureParameters(TypeId type) {
  if (!context[type].has(HasParameter))
    return type;
  TypeId obscured = isTypeParameter(context, type)
                        ? TypeId()
                        : rewriteChildren(context, type, [&](TypeId child) {
                            return obscureParameters(child);
                          });
  return obscured ? obscured : types.unknown(context.getNamed(names::selfType));
}

void BodyChecks::checkBody(const Body &checked, TypeId signature,
                           bool needsTerminators) {
  body = &checked;
  environment = &types.environmentOf(context.canonical(signature));
  // A canonical signature declares no names.
  scope = signature == environment->signatureType ? TypeId() : signature;
  valueTypes.resize(body->values.size());
  valueBlocks.resize(body->values.size());
  for (auto [index, value] : llvm::enumerate(body->values))
    valueTypes[index] = value.type ? written(value.type) : TypeId();
  for (auto [index, block] : llvm::enumerate(body->blocks)) {
    size_t end = index + 1 < body->blocks.size()
                     ? body->blocks[index + 1].firstArgument
                     : valueBlocks.size();
    std::fill(valueBlocks.begin() + block.firstArgument,
              valueBlocks.begin() + end, index);
  }
  if (own)
    checkEntryArguments();

  dominators.compute(context, *body);
  for (uint32_t block : dominators.reachableBlocks())
    checkBlock(block, needsTerminators);
  for (uint32_t block = 0; block < body->blocks.size(); ++block)
    if (!dominators.isReachable(block))
      checkBlock(block, needsTerminators);
}

void BodyChecks::checkEntryArguments() {
  const Block &entry = body->blocks.front();
  location = entry.location;
  operands.clear();
  for (uint32_t index = 0; index < entry.numArguments; ++index)
    operands.push_back(
        {entry.argument(index), valueTypes[entry.argument(index).index]});
  expectTypes("the entry block", operands, own->arguments, "argument",
              "the function's type gives");
}

void BodyChecks::checkBlock(uint32_t block, bool needsTerminators) {
  ArrayRef<Instruction> instructions =
      body->instructionsOf(body->blocks[block]);
  for (const Instruction &next : instructions) {
    if (checks.diagnostics.isFull())
      return;
    instruction = &next;
    location = body->locationOf(next);
    PhraseView phrase = context.view(*body, next);
    checkOperands(block, phrase);
    inferResults(phrase);
    if (!infoOf(next.opcode).isTerminator())
      continue;
    checkSuccessors(phrase);
    if (&next != &instructions.back() || !needsTerminators)
      checks.report(Diag::MisplacedTerminator, location,
                    infoOf(next.opcode).mnemonic,
                    needsTerminators ? "its block" : "a function's block");
  }

  auto mayTerminate = [](const Instruction &candidate) {
    return candidate.opcode == Opcode::Unknown ||
           infoOf(candidate.opcode).isTerminator();
  };
  if (needsTerminators && !checks.diagnostics.isFull() &&
      (instructions.empty() || !mayTerminate(instructions.back())) &&
      llvm::none_of(instructions, [](const Instruction &other) {
        return infoOf(other.opcode).isTerminator();
      }))
    checks.report(Diag::MissingTerminator, instructions.empty()
                                               ? body->blocks[block].location
                                               : location);
}

void BodyChecks::checkOperands(uint32_t block, const PhraseView &phrase) {
  operands.clear();
  bool hasSymbols = false;
  // Without operand types, the type after this one's operand is a formal type.
  bool mayBeFormal =
      infoOf(instruction->opcode).syntax.contains(" [: $Type], $Type") &&
      !phrase.type(1);
  for (size_t position = 0; position < phrase.operands.size(); ++position) {
    hasSymbols |= phrase.shape.kinds[position] == OperandKind::Symbol;
    if (phrase.shape.kinds[position] != OperandKind::Value)
      continue;
    Operand next{ValueId(phrase.operands[position])};
    if (next.value) {
      if (!isAvailable(next.value, block))
        reportUnavailable(next.value);
      next.type = valueTypes[next.value.index];
    }
    if (TypeId annotation = phrase.annotationOf(position);
        annotation && !mayBeFormal) {
      annotation = written(annotation);
      expectType(next, annotation, "it is written here with");
      next.type = annotation;
      ++position;
    }
    operands.push_back(next);
  }
  if (hasSymbols)
    checkSymbols(phrase);
}

void BodyChecks::reportUnavailable(ValueId value) {
  uint32_t defining = valueBlocks[value.index];
  const Instruction *definition = definitionOf(value);
  checks.noteAt(checks.report(Diag::NotDominated, location, spell(value)),
                definition ? body->locationOf(*definition)
                           : body->blocks[defining].location,
                "it is defined here");
}

const Instruction *BodyChecks::definitionOf(ValueId value) const {
  ArrayRef<Instruction> candidates =
      body->instructionsOf(body->blocks[valueBlocks[value.index]]);
  const Instruction *after =
      llvm::partition_point(candidates, [&](const Instruction &other) {
        return other.firstResult <= value.index;
      });
  return after == candidates.begin() ? nullptr : after - 1;
}

void BodyChecks::checkSymbols(const PhraseView &phrase) {
  Opcode opcode = instruction->opcode;
  bool isGlobal = opcode == Opcode::GlobalAddr ||
                  opcode == Opcode::GlobalValue ||
                  opcode == Opcode::AllocGlobal;
  for (auto [position, kind] : llvm::enumerate(phrase.shape.kinds)) {
    if (kind != OperandKind::Symbol || opcode == Opcode::Unknown)
      continue;
    FunctionRef reference{NameId(phrase.operands[position]),
                          phrase.annotationOf(position), location};
    if (isGlobal)
      checks.checkGlobalRef(reference, opcode == Opcode::GlobalAddr);
    else // A 2019 witness vouches for its own original.
      checks.checkFunctionRef(reference,
                              /*mayBeUndeclared=*/opcode ==
                                  Opcode::DifferentiabilityWitnessFunction);
  }
}

/// The most arguments that a terminator gives its successors by itself.
static unsigned maxImplicitArguments(Opcode opcode) {
  using enum Opcode;
  return llvm::is_contained(
             {SwitchValue, SwitchEnumAddr, CheckedCastAddrBr, Yield}, opcode)
             ? 0
             : 1;
}

void BodyChecks::checkSuccessors(const PhraseView &phrase) {
  bool isExplicit = instruction->opcode == Opcode::Br ||
                    instruction->opcode == Opcode::CondBr;
  size_t numValuesBefore = 0;
  for (auto [position, kind] : llvm::enumerate(phrase.shape.kinds)) {
    numValuesBefore += kind == OperandKind::Value;
    if (kind != OperandKind::Block)
      continue;
    if (phrase.operands[position] == 0) {
      checks.report(Diag::BranchToEntry, location);
      continue;
    }
    const Block &target = body->blocks[phrase.operands[position]];
    ArrayRef<TypeId> expected =
        ArrayRef(valueTypes).slice(target.firstArgument, target.numArguments);
    if (isExplicit) {
      auto following = phrase.shape.kinds.drop_front(position + 1)
                           .take_until([](OperandKind next) {
                             return next == OperandKind::Block;
                           });
      expectTypes(
          "the branch",
          ArrayRef(operands).slice(numValuesBefore,
                                   llvm::count(following, OperandKind::Value)),
          expected, "argument", "its target takes");
    } else if (unsigned most = maxImplicitArguments(instruction->opcode);
               expected.size() > most) {
      checks.report(Diag::CountMismatch, location, "a successor",
                    counted(expected.size(), "argument"),
                    "'" + infoOf(instruction->opcode).mnemonic.str() +
                        "' passes at most",
                    most);
    }
  }
}

std::string BodyChecks::spell(ValueId value) const {
  if (!value)
    return "undef";
  LocalName name = body->values[value.index].name;
  return "%" + (name.isNumber() ? llvm::utostr(name.number())
                                : context[name.name()].str());
}

void BodyChecks::reportType(const Operand &given, TypeId expected,
                            StringRef source) {
  if (!checks.diagnostics.isFull())
    checks.report(Diag::ValueType, location, spell(given.value),
                  checks.spellInScope(given.type), source,
                  checks.spellInScope(expected));
}

void BodyChecks::reportKind(StringRef wanted, TypeId actual) {
  checks.report(Diag::OperandKind, location,
                infoOf(instruction->opcode).mnemonic, wanted,
                checks.spellInScope(actual));
}

void BodyChecks::expectTypes(StringRef owner, ArrayRef<Operand> given,
                             ArrayRef<TypeId> expected, StringRef noun,
                             StringRef source) {
  if (given.size() != expected.size()) {
    checks.report(Diag::CountMismatch, location, owner,
                  counted(given.size(), noun), source, expected.size());
    return;
  }
  for (auto [next, type] : llvm::zip(given, expected))
    expectType(next, type, source);
}
