// The one place where an instruction's record is read for its meaning.

#include "OwnershipDecoder.h"
#include "witness/IR/Typed/TypedModule.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

namespace witness {
class BodyDecoder {
public:
  BodyDecoder(TypedModule &module, TypedBody &typed)
      : module(module), context(module.context), rules(module.rules),
        typed(typed) {}

  void decode(const Symbol &symbol, bool isFunction,
              const Substitution *substitution = nullptr);

private:
  void enter(const Symbol &symbol, bool isFunction);
  void specialize(const Substitution &substitution);
  void defineValues();
  void decodeBlock(BlockId block);
  void decodeOperands(Op &op, const PhraseView &phrase);
  TypeId applyResultRule(const Op &op, const PhraseView &phrase);
  TypeId decodeKind(Op &op, const PhraseView &phrase);

  TypeId decodeOther(const Op &op, const PhraseView &phrase);
  TypeId decodeTuple(const Op &op, const PhraseView &phrase);
  TypeId decodeMember(Op &op, TypeId owner, NameId path);
  void decodeCases(Op &op, const PhraseView &phrase);
  void decodeDestructure(Op &op);
  TypeId decodeCall(Op &op, const PhraseView &phrase);
  TypeId decodeWitnessFunction(Op &op, const PhraseView &phrase);

  const Aggregate *aggregateOf(TypeId type);
  /// A part of the op's first operand is an address if that is one.
  TypeId partOfOperand(const Op &op, TypeId part) {
    return op.info().resultCategory == TypeCategory::Address
               ? rules.addressOf(part)
               : part;
  }
  void setResult(const Op &op, unsigned index, TypeId type) {
    if (index < op.numResults() && type && !context[type].exceedsLimits())
      typed.values[op.result(index).index].type = type;
  }

  TypedModule &module;
  Context &context;
  TypeRules &rules;
  TypedBody &typed;
};
} // namespace witness

void TypedModule::decode(const Function &function, TypedBody &body) {
  BodyDecoder(*this, body).decode(function, /*isFunction=*/true);
}

void TypedModule::decode(const Global &global, TypedBody &body) {
  BodyDecoder(*this, body).decode(global, /*isFunction=*/false);
}

void TypedModule::decode(const Symbol &symbol, const Substitution &substitution,
                         TypedBody &body) {
  BodyDecoder(*this, body)
      .decode(symbol, isFunctionType(context, symbol.type), &substitution);
}

/// A function's type tells an inner `T` from an outer one by calling it `T1`,
/// but its body does not.
static bool mayShadow(const Context &context, TypeId signature) {
  if (!signature || context[signature].numChildren < 2)
    return false;
  llvm::StringSet<> outer;
  for (TypeId list : Signature::decode(context, signature).parameterLists) {
    SmallVector<NameId> own = Signature{{list}}.parameterNames(context);
    if (llvm::any_of(own, [&](NameId name) {
          return outer.contains(context[name].drop_back());
        }))
      return true;
    for (NameId name : own)
      outer.insert(context[name]);
  }
  return false;
}

void BodyDecoder::enter(const Symbol &symbol, bool isFunction) {
  typed.context = &context;
  typed.rules = &rules;
  typed.owner = symbol;
  typed.record = symbol.body ? symbol.body : &TypedBody::noBlocks;
  typed.isOssa = context[symbol.attributes.shape].flags.has(Flag::Ossa);
  typed.kindsPresent = 0;
  typed.substitution = nullptr;
  typed.hasUses = typed.hasLoops = false;

  TypeId signature = isFunction ? signatureOf(context, symbol.type) : TypeId();
  bool isMisleading = bool(module.findMisleadingParameter(symbol.type));
  typed.own = isFunction && !isMisleading
                  ? rules.computeCall(context.canonical(symbol.type))
                  : std::nullopt;
  typed.hasShadowing = isMisleading || mayShadow(context, signature);
  typed.generics = &rules.types.environmentOf(context.canonical(signature));
  // A canonical signature declares no names.
  typed.scope =
      signature == typed.generics->signatureType ? TypeId() : signature;
}

void BodyDecoder::specialize(const Substitution &substitution) {
  typed.substitution = &substitution;
  typed.substituted = &typed.generics->signature;
  typed.generics = &rules.types.environmentOf({});
  typed.isOssa = false;
  if (!typed.own)
    return;
  TypeId type = context.canonical(typed.owner.type);
  typed.own =
      rules.computeCall(substitution.rename ? substitution.rename(type) : type,
                        context.getList(substitution.arguments));
}

void BodyDecoder::defineValues() {
  const Body &body = typed.body();
  typed.values.resize(body.values.size());
  typed.allOps.resize(body.instructions.size());
  Op *op = typed.allOps.data();
  TypedBody::ValueInfo *value = typed.values.data();
  for (auto [index, block] : llvm::enumerate(body.blocks)) {
    BlockId id(index);
    for (const Value &argument : body.argumentsOf(block))
      *value++ = {nullptr, typed.resolve(argument.type), id};
    for (const Instruction &instruction : body.instructionsOf(block)) {
      *op = {.source = &instruction,
             .block = id,
             .kind = infoOf(instruction.opcode).kind};
      typed.kindsPresent |= TypedBody::maskOf(op->kind);
      value = std::fill_n(value, instruction.numResults,
                          TypedBody::ValueInfo{op++, {}, id});
    }
  }
  assert(value == typed.values.data() + typed.values.size() &&
         "values are numbered in layout order");
}

void BodyDecoder::decode(const Symbol &symbol, bool isFunction,
                         const Substitution *substitution) {
  enter(symbol, isFunction);
  if (substitution)
    specialize(*substitution);
  defineValues();
  typed.graph.compute(context, typed.body());
  typed.tree.compute(typed.graph);
  typed.cases.clear();
  typed.operands.clear();
  // Ops point into it, so it must not move.
  typed.operands.reserve(typed.body().operands.size());

  // In this order, a value has its type before it is used.
  for (BlockId block : typed.tree.reachableBlocks())
    decodeBlock(block);
  for (uint32_t index = 0; index < typed.numBlocks(); ++index)
    if (!typed.tree.isReachable(BlockId(index)))
      decodeBlock(BlockId(index));
  if (typed.isOssa)
    decodeOwnership(typed);
}

void BodyDecoder::decodeBlock(BlockId block) {
  for (Op &op : llvm::MutableArrayRef(typed.allOps)
                    .slice(typed[block].firstInstruction,
                           typed[block].numInstructions)) {
    PhraseView phrase = typed.phraseOf(op);
    op.flags = phrase.shape.flags;
    decodeOperands(op, phrase);
    TypeId particular = decodeKind(op, phrase);
    op.type = particular ? particular : applyResultRule(op, phrase);
    setResult(op, 0, op.type);
  }
}

void BodyDecoder::decodeOperands(Op &op, const PhraseView &phrase) {
  size_t first = typed.operands.size();
  bool readsAnnotations = !op.info().annotatesFormally || phrase.type(1);
  for (size_t position = 0; position < phrase.operands.size(); ++position) {
    if (phrase.shape.kinds[position] != OperandKind::Value)
      continue;
    ValueId value(phrase.operands[position]);
    TypeId written =
        readsAnnotations ? phrase.annotationOf(position) : TypeId();
    typed.operands.push_back(
        {value, written ? typed.resolve(written) : typed.typeOf(value)});
  }
  op.operands = ArrayRef(typed.operands).drop_front(first);
  if (op.info().ownership == OwnershipRule::EndScope && !op.operands.empty())
    typed.operands[first].use = UseKind::EndScope;
}

/// The last operand of one of two kinds.
static TypeId lastType(const PhraseView &phrase, OperandKind kind,
                       OperandKind other) {
  for (size_t position = phrase.operands.size(); position-- > 0;)
    if (phrase.isKind(position, kind) || phrase.isKind(position, other))
      return TypeId(phrase.operands[position]);
  return {};
}

TypeId BodyDecoder::applyResultRule(const Op &op, const PhraseView &phrase) {
  using enum OperandKind;
  switch (op.info().results) {
  case ResultRule::FirstType:
    return typed.resolve(phrase.type());
  case ResultRule::LastType:
    return typed.resolve(lastType(phrase, Type, Type));
  case ResultRule::WrittenLast:
    return typed.resolve(lastType(phrase, Type, Annotation));
  case ResultRule::TypeAddress:
    return rules.addressOf(typed.resolve(phrase.type()));
  case ResultRule::SymbolType:
    return typed.resolve(phrase.annotationOf(phrase.find(Symbol)));
  case ResultRule::Operand:
    return op.operand(0).type;
  case ResultRule::Destination:
    return op.operand(1).type;
  case ResultRule::Pointee:
    return rules.pointeeOf(op.operand(0).type);
  case ResultRule::Category:
    return op.info().resultCategory == TypeCategory::Condition
               ? rules.condition
               : rules.rawPointer;
  default:
    return {};
  }
}

/// Resolves what the op refers to, and gives its first result's type unless
/// the opcode's ResultRule does.
TypeId BodyDecoder::decodeKind(Op &op, const PhraseView &phrase) {
  switch (op.kind) {
  case OpKind::Builtin:
    if (NameId name = phrase.string())
      if (const auto &signature = rules.builtinOf(name); signature.ok())
        op.builtin = &*signature;
    return {};
  case OpKind::FunctionRef:
    op.index = module.module.findFunction(phrase.symbol()).index;
    return {};

  case OpKind::Tuple:
    return decodeTuple(op, phrase);
  case OpKind::Struct: {
    TypeId type = typed.resolve(phrase.type());
    op.aggregate = aggregateOf(type);
    return type;
  }
  case OpKind::Enum:
    decodeMember(op, typed.resolve(phrase.type()), phrase.member());
    return {};
  case OpKind::InjectEnum:
    decodeMember(op, op.operand(0).type, phrase.member());
    return {};
  case OpKind::Field:
  case OpKind::Payload:
    return partOfOperand(op,
                         decodeMember(op, op.operand(0).type, phrase.member()));
  case OpKind::TupleElement: {
    TypeId tuple = rules.objectTypeOf(op.operand(0).type);
    op.index = phrase.number().value_or(Op::unresolved);
    if (tuple && !context[tuple].is(TypeKind::Tuple))
      tuple = rules.types.reduce(tuple, typed.environment());
    return partOfOperand(op, rules.elementOf(tuple, op.index));
  }
  case OpKind::ProjectBox:
    op.index = phrase.number().value_or(Op::unresolved);
    return rules.addressOf(rules.boxFieldOf(op.operand(0).type, op.index));
  case OpKind::SwitchEnum:
  case OpKind::SelectEnum:
    decodeCases(op, phrase);
    return {};
  case OpKind::Destructure:
    decodeDestructure(op);
    return {};

  case OpKind::Apply:
  case OpKind::BeginApply:
  case OpKind::TryApply:
  case OpKind::PartialApply:
    return decodeCall(op, phrase);

  case OpKind::WitnessFunction:
    return decodeWitnessFunction(op, phrase);
  case OpKind::Bundle: {
    std::optional<FunctionType> original = module.originalOf(typed, op);
    return original
               ? rules.bundleOf(*original, configurationOf(context, phrase))
               : TypeId();
  }
  case OpKind::Unbundle:
    return phrase.type()
               ? typed.resolve(phrase.type())
               : rules.unbundle(op.operand(0).type, derivativeKindOf(op.flags),
                                typed.environment());
  case OpKind::Other:
    return decodeOther(op, phrase);
  default:
    return {};
  }
}

TypeId BodyDecoder::decodeOther(const Op &op, const PhraseView &phrase) {
  TypeId first = op.operand(0).type;
  // The `T` of `@sil_weak T` or `@moveOnly T`.
  auto unwrap = [&](TypeId type) {
    return type && isAttribute(context[type]) &&
                   !context[type].is(Modifier::Any)
               ? context[type][0]
               : TypeId();
  };
  auto lowered = [&](TypeId formal) {
    return formal ? rules.lowerFormal(typed.resolve(formal)) : formal;
  };
  using enum Opcode;
  switch (op.opcode()) {
  case InitExistentialAddr:
  case ProjectExistentialBox:
  case TailAddr:
    return rules.addressOf(lowered(phrase.type()));
  case UnconditionalCheckedCast:
    return lowered(
        lastType(phrase, OperandKind::FormalType, OperandKind::Type));
  case LoadWeak:
  case LoadUnowned:
    return unwrap(rules.pointeeOf(first));
  case StrongCopyUnownedValue:
  case StrongCopyUnmanagedValue:
  case MoveonlywrapperToCopyable:
    return unwrap(first);
  case MoveonlywrapperToCopyableAddr:
    return rules.addressOf(unwrap(rules.pointeeOf(first)));
  case CopyableToMoveonlywrapper:
    return first ? context.getModified(Modifier::MoveOnly, first) : first;
  case CopyableToMoveonlywrapperAddr:
    return rules.isAddress(first)
               ? rules.addressOf(context.getModified(Modifier::MoveOnly,
                                                     rules.pointeeOf(first)))
               : TypeId();
  case BeginCowMutation:
    setResult(op, 1, first);
    return rules.condition;
  case RefToBridgeObject:
  case ValueToBridgeObject:
    return builtinType(context, "BridgeObject");
  case ClassifyBridgeObject:
    return context.getTuple({rules.condition, rules.condition});
  case VectorBaseAddr: {
    TypeId row = rules.pointeeOf(first);
    return row && builtinNameOf(context, row) == "FixedArray" &&
                   context[row].numChildren == 3
               ? rules.addressOf(rules.lowerFormal(context[row][2]))
               : TypeId();
  }
  default:
    return {};
  }
}

TypeId BodyDecoder::decodeTuple(const Op &op, const PhraseView &phrase) {
  if (phrase.type())
    return typed.resolve(phrase.type());
  SmallVector<TypeId, 8> elements;
  for (const OpOperand &element : op.operands)
    elements.push_back(element.type);
  // One element alone has a label, which is written only with the type.
  return llvm::is_contained(elements, TypeId()) || elements.size() == 1
             ? TypeId()
             : context.getTuple(elements);
}

const Aggregate *BodyDecoder::aggregateOf(TypeId type) {
  type = rules.objectTypeOf(type);
  if (const Aggregate *aggregate = rules.aggregateOf(type); aggregate || !type)
    return aggregate;
  return rules.aggregateOf(rules.types.reduce(type, typed.environment()));
}

/// Gives the member's type.
TypeId BodyDecoder::decodeMember(Op &op, TypeId owner, NameId path) {
  if (!(op.aggregate = aggregateOf(owner)))
    return {};
  op.index = rules.findMember(*op.aggregate, path).value_or(Op::unresolved);
  return op.index == Op::unresolved ? TypeId()
                                    : op.aggregate->members[op.index].type;
}

void BodyDecoder::decodeCases(Op &op, const PhraseView &phrase) {
  op.aggregate = aggregateOf(op.operand(0).type);
  typed.cases.emplace_back();
  op.index = typed.cases.size();
  for (auto [kind, operand] : llvm::zip(phrase.shape.kinds, phrase.operands)) {
    if (kind != OperandKind::Member)
      continue;
    std::optional<uint32_t> index =
        op.aggregate ? rules.findMember(*op.aggregate, NameId(operand))
                     : std::nullopt;
    typed.cases.push_back({NameId(operand), index.value_or(Op::unresolved)});
  }
  typed.cases[op.index - 1].index = typed.cases.size() - op.index;
}

void BodyDecoder::decodeDestructure(Op &op) {
  TypeId whole = rules.objectTypeOf(op.operand(0).type);
  SmallVector<TypeId, 8> parts;
  if (!rules.getElements(whole, parts) && (op.aggregate = aggregateOf(whole)))
    for (const StoredMember &member : op.aggregate->members)
      parts.push_back(member.type);
  if (parts.size() == op.numResults())
    for (auto [index, part] : llvm::enumerate(parts))
      setResult(op, index, part);
}

TypeId BodyDecoder::decodeCall(Op &op, const PhraseView &phrase) {
  op.call = rules.callOf(typed.resolve(phrase.type()),
                         typed.resolve(phrase.substitutions()));
  if (!op.call || op.operands.empty() || op.is(OpKind::TryApply))
    return {};
  if (op.is(OpKind::PartialApply))
    return rules.closureOf(*op.call, op.operands.size() - 1, op.flags);
  if (op.is(OpKind::Apply))
    return op.call->result;
  for (auto [index, yielded] : llvm::enumerate(op.call->yields))
    setResult(op, index, yielded.type);
  setResult(op, op.call->yields.size(), builtinType(context, "SILToken"));
  return {};
}

TypeId BodyDecoder::decodeWitnessFunction(Op &op, const PhraseView &phrase) {
  WitnessId id =
      module.findWitness({phrase.symbol(), configurationOf(context, phrase)},
                         phrase.annotationOf(phrase.find(OperandKind::Symbol)));
  op.index = id.index;
  std::optional<DerivativeKind> kind = derivativeKindOf(op.flags);
  if (phrase.type() || !id || !kind)
    return typed.resolve(phrase.type());
  return module.derivativeTypeOf(module.module[id], *kind);
}
