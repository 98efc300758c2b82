// Holds an instruction against its row in Opcodes.def.

#include "BodyChecks.h"
#include "BodyReports.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

static StringRef describe(TypeCategory category) {
  switch (category) {
  case TypeCategory::Any:
    return "anything";
  case TypeCategory::Address:
    return "an address";
  case TypeCategory::Object:
    return "a value that is not an address";
  case TypeCategory::Trivial:
    return "a trivial value";
  case TypeCategory::NonTrivial:
    return "a value that is not trivial";
  case TypeCategory::Reference:
    return "a reference";
  case TypeCategory::Function:
    return "a function";
  case TypeCategory::Metatype:
    return "a metatype with a representation, such as '@thick'";
  case TypeCategory::BuiltinInteger:
    return "a builtin integer";
  case TypeCategory::BuiltinFloat:
    return "a builtin float";
  case TypeCategory::Condition:
    return "a 'Builtin.Int1'";
  case TypeCategory::RawPointer:
    return "a 'Builtin.RawPointer'";
  case TypeCategory::BridgeObject:
    return "a 'Builtin.BridgeObject'";
  case TypeCategory::Box:
    return "a box";
  case TypeCategory::Class:
    return "an instance of a class";
  case TypeCategory::Existential:
    return "an existential";
  case TypeCategory::Opened:
    return "an '@opened' type";
  case TypeCategory::Storage:
    return "a weak, unowned or unmanaged reference";
  case TypeCategory::ExistentialAddress:
    return "the address of an existential";
  case TypeCategory::OpenedAddress:
    return "the address of an '@opened' type";
  case TypeCategory::StorageAddress:
    return "the address of a weak or unowned reference";
  }
  llvm_unreachable("Opcodes.def has no other letters");
}

bool BodyChecks::mayBe(TypeId type, TypeCategory category) {
  using enum TypeCategory;
  if (category == Any || !rules.isKnown(type))
    return true;
  if (llvm::isUpper(char(category)))
    return rules.isAddress(type) &&
           mayBe(rules.pointeeOf(type),
                 TypeCategory(llvm::toLower(char(category))));
  if (bool isAddress = rules.isAddress(type);
      isAddress || category == Address || category == Object)
    return isAddress == (category == Address);
  if (category == Trivial || category == NonTrivial)
    return rules.trivialityOf(type, body.environment()) !=
           (category == Trivial ? Triviality::NonTrivial : Triviality::Trivial);

  type = checks.types.reduce(rules.objectTypeOf(type), body.environment());
  TypeNode node = context[type];
  if (node.has(HasOpaque) && !node.has(HasLowering))
    return true;
  std::optional<BuiltinType> builtin =
      BuiltinType::parse(builtinNameOf(context, type));
  auto isBuiltin = [&](BuiltinType::Kind kind) {
    return builtin && builtin->kind == kind;
  };
  switch (category) {
  case Function:
    return isFunctionType(context, type) || !rules.isKnown(type);
  case Metatype:
    return node.has(HasLowering) && !isFunctionType(context, type) &&
           !node.is(TypeKind::Metatype);
  case BuiltinInteger:
    return isBuiltin(BuiltinType::Kind::Integer);
  case BuiltinFloat:
    return isBuiltin(BuiltinType::Kind::Float);
  case Condition:
    return type == rules.condition;
  case RawPointer:
    return type == rules.rawPointer;
  case BridgeObject:
    return builtinNameOf(context, type) == "BridgeObject";
  case Box:
    return node.is(TypeKind::Box) || node.is(TypeKind::Modified) ||
           node.is(TypeKind::Generic);
  // Before Swift 5.7, an existential was written like any other name.
  case Existential:
    return !builtin && !node.is(TypeKind::Tuple) && !rules.aggregateOf(type);
  case Opened:
    return !rules.aggregateOf(type);
  case Storage:
    return node.is(TypeKind::Modified) && !node.is(Modifier::Any);
  case Class:
    return !node.isNamed(names::optional) && mayBe(type, Reference);
  default:
    if (builtin)
      return isBuiltin(BuiltinType::Kind::Reference);
    if (node.has(HasLowering) && isFunctionType(context, type))
      return mayBe(type, NonTrivial);
    const Aggregate *aggregate = rules.aggregateOf(type);
    return !node.is(TypeKind::Tuple) &&
           (!aggregate || aggregate->kind == DeclarationKind::Class ||
            node.isNamed(names::optional));
  }
}

void BodyChecks::checkUse(const OpOperand &operand) {
  Ownership ownership = body.ownershipOf(operand);
  if (operand.use == UseKind::Consume &&
      (ownership == Ownership::Guaranteed || ownership == Ownership::Unowned))
    reportOwnership(operand, "'" + mnemonic().str() + "' consumes it");
  else if (ownership == Ownership::Owned
               ? operand.use == UseKind::Project ||
                     operand.use == UseKind::EndScope
               : ownership == Ownership::Unowned &&
                     op->info().ownership == OwnershipRule::Interior)
    reportOwnership(operand,
                    "'" + mnemonic().str() + "' needs a borrowed value");
}

void BodyChecks::checkOperands() {
  const Dominators &dominators = body.dominators();
  for (auto [index, operand] : llvm::enumerate(op->operands)) {
    if (ValueId value = operand) {
      BlockId defining = body.blockOf(value);
      if (!(defining == op->block
                ? value.index < op->source->firstResult
                : dominators.dominates(defining, op->block)) &&
          dominators.isReachable(op->block))
        checks.noteAt(report(Diag::NotDominated, spell(context, body, value)),
                      locationOfDefinition(body, value), "it is defined here");
      expectType({value, body.typeOf(value)}, operand.type,
                 "it is written here with");
    }
    TypeCategory category = op->info().categoryOfOperand(index);
    if (category == TypeCategory::Condition)
      expectType(operand, rules.condition, "a condition must have");
    else if (!mayBe(operand.type, category))
      reportKind(describe(category), operand.type);
    if (operand.use != UseKind::Use)
      checkUse(operand);
  }
}

void BodyChecks::checkResult() {
  if (!op->type)
    return;
  if (TypeNode node = context[op->type]; node.depth > limits::typeDepth)
    report(Diag::LimitExceeded, "the nesting of the result's type",
           limits::typeDepth);
  else if (node.size > limits::typeSize)
    report(Diag::LimitExceeded, "the size of the result's type",
           limits::typeSize);
  else if (!mayBe(op->type, op->info().resultCategory))
    reportResultKind(describe(op->info().resultCategory));
}

void BodyChecks::checkSymbols() {
  PhraseView phrase = body.phraseOf(*op);
  for (auto [position, kind] : llvm::enumerate(phrase.shape.kinds)) {
    if (kind != OperandKind::Symbol)
      continue;
    FunctionRef reference{NameId(phrase.operands[position]),
                          phrase.annotationOf(position), location};
    // In the 2019 spelling, a witness's original need not be declared.
    if (op->is(OpKind::Global))
      checks.checkGlobalRef(reference, op->opcode() == Opcode::GlobalAddr);
    else
      checks.checkFunctionRef(reference, op->is(OpKind::WitnessFunction));
  }
}

void BodyChecks::checkPlacement() {
  const OpcodeInfo &info = op->info();
  if (info.takesSymbols && !op->is(OpKind::Unknown))
    checkSymbols();

  if (info.habitat == Habitat::Raw && checks.module.isCanonical())
    report(Diag::MisplacedInstruction, mnemonic(), "raw SIL");
  else if (info.habitat == Habitat::Ossa && !body.hasOwnership())
    report(Diag::MisplacedInstruction, mnemonic(), "an '[ossa]' function");
  else if (info.habitat == Habitat::NoOssa && body.hasOwnership())
    report(Diag::MisplacedInstruction, mnemonic(),
           "a function that is not '[ossa]'");

  std::pair key(op->opcode(), op->source->shape);
  if ((op->flags.empty() && !info.requiresFlag) || checkedShapes.contains(key))
    return;
  std::string fault = findFlagFault(key.first, context[key.second].text,
                                    checks.options.allowUnknownInstructions);
  if (fault.empty())
    checkedShapes.insert(key);
  else
    report(Diag::WrongFlag, mnemonic(), fault);
}
