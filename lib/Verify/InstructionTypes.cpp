// The types that numeric, aggregate and memory instructions take and give.

#include "BodyChecks.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

TypeId BodyChecks::builtin(StringRef name) {
  return context.getMember(context.getNamed(names::builtin),
                           context.getName(name));
}

void BodyChecks::inferResults(const PhraseView &phrase) {
  if (instruction->opcode == Opcode::DestructureTuple ||
      instruction->opcode == Opcode::DestructureStruct)
    return inferDestructured(operand(0).type);
  TypeId result = inferResult(phrase);
  if (instruction->numResults != 1 || !result)
    return;
  if (context[result].depth > limits::typeDepth)
    checks.report(Diag::LimitExceeded, location,
                  "the nesting of the result's type", limits::typeDepth);
  else if (context[result].size > limits::typeSize)
    checks.report(Diag::LimitExceeded, location,
                  "the size of the result's type", limits::typeSize);
  else
    valueTypes[instruction->firstResult] = result;
}

/// The last operand of one of two kinds.
static TypeId lastType(const PhraseView &phrase, OperandKind kind,
                       OperandKind other) {
  for (size_t position = phrase.operands.size(); position-- > 0;)
    if (phrase.isKind(position, kind) || phrase.isKind(position, other))
      return TypeId(phrase.operands[position]);
  return {};
}

TypeId BodyChecks::inferResult(const PhraseView &phrase) {
  TypeId particular = inferParticular(phrase);
  switch (infoOf(instruction->opcode).results) {
  case ResultRule::FirstType:
    return written(phrase.type());
  case ResultRule::LastType:
    return written(lastType(phrase, OperandKind::Type, OperandKind::Type));
  case ResultRule::TypeAddress:
    return addressOf(written(phrase.type()));
  case ResultRule::SymbolType:
    return written(phrase.annotationOf(phrase.find(OperandKind::Symbol)));
  case ResultRule::Operand:
    return operand(0).type;
  case ResultRule::Pointee:
    return pointeeOf(operand(0));
  default:
    return particular;
  }
}

/// Also checks what the opcode demands of its operands.
TypeId BodyChecks::inferParticular(const PhraseView &phrase) {
  switch (instruction->opcode) {
  case Opcode::Apply:
  case Opcode::BeginApply: {
    const Call *call = checkCall(phrase);
    if (!call || instruction->opcode == Opcode::Apply)
      return call ? call->result : TypeId();
    for (auto [index, yielded] : llvm::enumerate(
             ArrayRef(call->yields).take_front(instruction->numResults)))
      valueTypes[instruction->firstResult + index] = yielded;
    return {};
  }
  case Opcode::PartialApply:
    return inferPartialApply(phrase);
  case Opcode::TryApply:
    checkTryApply(phrase);
    return {};
  case Opcode::Return:
  case Opcode::Throw:
  case Opcode::Yield:
  case Opcode::Unwind:
    checkExit();
    return {};

  case Opcode::DifferentiabilityWitnessFunction:
    return inferWitnessFunction(phrase);
  case Opcode::DifferentiableFunction:
    return inferDifferentiableFunction(phrase);
  case Opcode::LinearFunction:
    checkLinearFunction(phrase);
    return {};
  case Opcode::DifferentiableFunctionExtract:
    return inferExtract(phrase);

  case Opcode::Store:
  case Opcode::StoreBorrow:
  case Opcode::Assign:
    expectType(operand(0), pointeeOf(operand(1)), "the address is of");
    return operand(1).type;
  case Opcode::CopyAddr:
  case Opcode::ExplicitCopyAddr:
    if (pointeeOf(operand(1)))
      expectType(operand(0), operand(1).type, "the destination has");
    return {};
  case Opcode::ProjectBox:
    return addressOf(boxFieldOf(operand(0).type, phrase.number()));
  case Opcode::CondBr:
  case Opcode::CondFail:
    expectType(operand(0), builtin("Int1"), "a condition must have");
    return {};

  case Opcode::Tuple:
    return inferTuple(phrase);
  case Opcode::TupleExtract:
    return elementOf(operand(0).type, phrase.number());
  case Opcode::TupleElementAddr:
    return addressOf(elementOf(pointeeOf(operand(0)), phrase.number()));
  case Opcode::Struct:
    checkStruct(written(phrase.type()));
    return {};
  case Opcode::StructExtract:
    return fieldOf(operand(0).type, phrase.member());
  case Opcode::StructElementAddr:
    return addressOf(fieldOf(pointeeOf(operand(0)), phrase.member()));
  case Opcode::RefElementAddr:
    return addressOf(fieldOf(operand(0).type, phrase.member()));
  case Opcode::Enum:
    if (TypeId payload = payloadOf(written(phrase.type()), phrase.member());
        !operands.empty())
      expectType(operand(0), payload, "the case holds");
    return {};
  case Opcode::SwitchEnum:
    checkSwitchEnum(phrase);
    return {};
  case Opcode::UncheckedEnumData:
    return payloadOf(operand(0).type, phrase.member());
  case Opcode::InitEnumDataAddr:
  case Opcode::UncheckedTakeEnumDataAddr:
    return addressOf(payloadOf(pointeeOf(operand(0)), phrase.member()));

  case Opcode::SelectEnum:
  case Opcode::SelectEnumAddr:
  case Opcode::SelectValue:
  case Opcode::WitnessMethod:
    return written(
        lastType(phrase, OperandKind::Type, OperandKind::Annotation));
  case Opcode::RefToUnowned:
  case Opcode::UnownedToRef:
  case Opcode::RefToUnmanaged:
  case Opcode::UnmanagedToRef:
  case Opcode::EndApply:
    return written(phrase.type());
  case Opcode::IntegerLiteral:
  case Opcode::FloatLiteral:
    if (const Nominal *nominal = types.catalog.find(written(phrase.type()));
        nominal && nominal->standard)
      reportKind("a builtin type", nominal->path);
    return {};
  case Opcode::StringLiteral:
    return builtin("RawPointer");
  case Opcode::IsUnique:
    return builtin("Int1");
  default:
    return {};
  }
}

TypeId BodyChecks::pointeeOf(const Operand &address) {
  if (!address.type)
    return {};
  TypeNode node = context[address.type];
  if (node.is(TypeKind::Address))
    return node[0];
  if (!node.is(Modifier::Some))
    reportKind("an address", address.type);
  return {};
}

static TypeId withoutLabel(const Context &context, TypeId element) {
  return context[element].is(TypeKind::Labeled) ? context[element][0] : element;
}

static TypeId withoutWrappers(const Context &context, TypeId type) {
  while (type && (context[type].is(Modifier::MoveOnly) ||
                  context[type].is(Modifier::DynamicSelf)))
    type = context[type][0];
  return type;
}

TypeId BodyChecks::inferTuple(const PhraseView &phrase) {
  SmallVector<TypeId, 8> elements;
  if (TypeId type = written(phrase.type())) {
    if (TypeNode node = context[type];
        node.is(TypeKind::Tuple) && !node.has(HasPack)) {
      for (TypeId element : node.children())
        elements.push_back(withoutLabel(context, element));
      expectTypes("the tuple", operands, elements, "element", "its type has");
    }
    return type;
  }
  for (const Operand &element : operands)
    elements.push_back(element.type);
  return llvm::is_contained(elements, TypeId()) || elements.size() == 1
             ? TypeId()
             : context.getTuple(elements);
}

TypeId BodyChecks::elementOf(TypeId tuple, std::optional<uint32_t> index) {
  if (!(tuple = withoutWrappers(context, tuple)))
    return {};
  TypeNode node = context[types.reduce(tuple, *environment)];
  if (node.has(HasPack))
    return {};
  if (!node.is(TypeKind::Tuple)) {
    if (!node.has(HasOpaque | HasParameter | HasLocalArchetype))
      reportKind("a tuple", tuple);
    return {};
  }
  if (index && *index < node.numChildren)
    return withoutLabel(context, node[*index]);
  checks.report(Diag::UnknownMember, location, checks.spellInScope(tuple),
                index ? "element " + llvm::utostr(*index) : "such element");
  return {};
}

std::optional<BodyChecks::Members> BodyChecks::computeMembers(TypeId type) {
  const Nominal *nominal = types.catalog.find(type);
  if (!nominal || !nominal->isKnown() || nominal->mayHideAnother)
    return std::nullopt;
  std::optional<StoredMembers> stored;
  if (!nominal->standard)
    stored = types.storedMembersOf(*nominal, type);
  else if (!nominal->standard->storage.empty())
    stored = StoredMembers{{"_value", builtin(nominal->standard->storage)}};
  if (!stored)
    return std::nullopt;

  Members found;
  for (const StoredMember &member : *stored) {
    bool isLowered =
        member.isBoxed || context[member.type].has(HasLowering | HasPack);
    found.inOrder.push_back(isLowered ? TypeId() : member.type);
    found.byName[member.name] = found.inOrder.back();
  }
  return found;
}

const BodyChecks::Members *BodyChecks::membersOf(TypeId type) {
  auto [entry, isNew] = members.try_emplace(type);
  if (isNew)
    entry->second = computeMembers(type);
  if (const Nominal *nominal =
          entry->second ? nullptr : types.catalog.find(type);
      nominal && nominal->isAmbiguous)
    checks.unchecked.add(Unchecked::Subject::Instruction, location,
                         checks.spell(nominal->path),
                         Unchecked::Cause::Members);
  return entry->second ? &*entry->second : nullptr;
}

/// The `b` of `A.b!enumelt`.
static StringRef baseNameOf(StringRef member) {
  member = member.split('!').first;
  return unquoted(member.substr(member.rfind('.') + 1));
}

TypeId BodyChecks::fieldOf(TypeId type, NameId member) {
  const Members *known =
      type && member ? membersOf(withoutWrappers(context, type)) : nullptr;
  if (!known)
    return {};
  auto found = known->byName.find(baseNameOf(context[member]));
  if (found != known->byName.end())
    return found->second;
  checks.report(Diag::UnknownMember, location, checks.spellInScope(type),
                "member '#" + context[member].str() + "'");
  return {};
}

TypeId BodyChecks::payloadOf(TypeId type, NameId member) {
  type = withoutWrappers(context, type);
  if (type && context[type].isNamed(names::optional) &&
      context[type].numChildren == 1)
    return context[type][0];
  return fieldOf(type, member);
}

void BodyChecks::checkSwitchEnum(const PhraseView &phrase) {
  for (auto [position, kind] : llvm::enumerate(phrase.shape.kinds)) {
    if (kind != OperandKind::Member ||
        !phrase.isKind(position + 1, OperandKind::Block))
      continue;
    TypeId payload =
        payloadOf(operand(0).type, NameId(phrase.operands[position]));
    if (const Block &target = body->blocks[phrase.operands[position + 1]];
        target.numArguments == 1)
      expectType({target.argument(0), valueTypes[target.firstArgument]},
                 payload, "the case holds");
  }
}

void BodyChecks::checkStruct(TypeId type) {
  if (const Members *fields = type ? membersOf(type) : nullptr)
    expectTypes("the struct", operands, fields->inOrder, "field",
                "its declaration has");
}

void BodyChecks::inferDestructured(TypeId aggregate) {
  if (!(aggregate = withoutWrappers(context, aggregate)))
    return;
  SmallVector<TypeId, 8> parts;
  if (TypeNode node = context[aggregate];
      node.is(TypeKind::Tuple) && !node.has(HasPack)) {
    for (TypeId element : node.children())
      parts.push_back(withoutLabel(context, element));
  } else if (const Members *fields = membersOf(aggregate)) {
    parts.append(fields->inOrder);
  } else {
    return;
  }
  if (parts.size() == instruction->numResults)
    llvm::copy(parts, valueTypes.begin() + instruction->firstResult);
  else
    checks.report(Diag::CountMismatch, location, "the instruction",
                  counted(instruction->numResults, "result"),
                  "its operand's parts number", parts.size());
}

TypeId BodyChecks::boxFieldOf(TypeId box, std::optional<uint32_t> index) {
  if (!box || !index || !context[box].is(TypeKind::Box))
    return {};
  TypeNode node = context[box];
  ArrayRef<TypeId> fields = context[node[1]].children();
  if (*index >= fields.size() ||
      !context[fields[*index]].is(TypeKind::Modified))
    return {};
  TypeId field = context[fields[*index]][0];
  if (!node[0])
    return field;
  if (!node[2] || context[node[2]].has(HasLowering | HasPack))
    return {};
  return types.instantiate(field, Signature::decode(context, node[0]),
                           context[node[2]].children());
}
