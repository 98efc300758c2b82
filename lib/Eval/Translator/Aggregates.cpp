// Literals, the parts of structs and tuples, enums, and casts of bits.

#include "Translator.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;
using namespace witness::eval;
using LayoutKind = MemoryLayout::Kind;

void Translator::translateLiteral(const Op &op) {
  PhraseView phrase = body().phraseOf(op);
  if (op.is(OpKind::Literal)) {
    std::optional<Scalar> number = Scalar::ofLiteral(context, phrase);
    return define(op, number ? emit.constant(layouts.of(op.type), *number)
                             : emit.refuse("cannot compute with this literal"));
  }
  if (op.opcode() == Opcode::StringLiteral)
    return define(op, phrase.string() && phrase.keyword() != "utf16"
                          ? addressOfText(context[phrase.string()])
                          : refuseInstruction(op));
  if (op.opcode() == Opcode::TypeValue) {
    TypeId number = body().resolve(phrase.formalType());
    int64_t value = 0;
    bool isKnown = number && context[number].is(TypeKind::Integer) &&
                   !context[context[number].name()].getAsInteger(10, value);
    return define(op, isKnown ? emit.constant(layouts.of(op.type), value)
                              : refuseInstruction(op));
  }
  TypeId type = instanceTypeOf(context, op.type);
  if (!type)
    return define(op, refuseInstruction(op));
  TypeId metatype = op.type;
  while (context[metatype].is(Modifier::Thick) ||
         context[metatype].is(Modifier::Thin))
    metatype = context[metatype][0];
  if (!hasDynamicSelf(context, metatype))
    return define(op, emit.constant(layouts.metatype, metatypes.wordOf(type)));
  if (context[metatype].is(Modifier::DynamicSelf))
    return define(op, dynamicSelf());
  define(op, emit.act(layouts.metatype, dynamicSelf(),
                      [this, type](Invocation call) {
                        call.result().write(metatypes.wordOf(replaceDynamicSelf(
                            context, type, metatypes.typeOf(call.word(0)))));
                      }));
}

void Translator::translatePart(const Op &op) {
  Datum whole = operand(op);
  if (op.is(OpKind::Destructure)) {
    for (unsigned index = 0; index < op.numResults(); ++index)
      define(op, emit.part(whole, index), index);
    return;
  }
  TypeId type = rules.objectTypeOf(op.operand(0).type);
  if (op.index == Op::unresolved)
    return define(op, emit.refuse("cannot look into '" +
                                  (type ? spell(context, type) : "?") + "'"));
  if (op.info().resultCategory != TypeCategory::Address)
    return define(op, isNoDerivative(&op) ? freeze(emit.part(whole, op.index))
                                          : emit.part(whole, op.index));
  const MemoryLayout &layout = op.opcode() == Opcode::RefElementAddr
                                   ? layouts.objectOf(type)
                                   : layouts.of(type);
  define(op, addressOfPart(whole, layout, op.index));
}

/// If that is not an enum's layout, the label has been closed.
const MemoryLayout &Translator::enumOf(const Op &op) {
  TypeId type =
      rules.objectTypeOf(op.is(OpKind::Enum) ? op.type : op.operand(0).type);
  const MemoryLayout &layout = requireKnown(layouts.of(type));
  bool hasOneCase = !op.is(OpKind::SwitchEnum) && !op.is(OpKind::SelectEnum);
  if (!layout.is(LayoutKind::Enum) ||
      (hasOneCase && op.index >= layout.fields.size()))
    emit.refuse("cannot tell the cases of '" +
                (type ? spell(context, type) : "?") + "'");
  return layout;
}

Datum Translator::tagOf(Datum subject, bool isAddress,
                        const MemoryLayout &layout) {
  const MemoryLayout::Tag &tag = layout.tag;
  if (!tag.size)
    return emit.unit();
  const MemoryLayout &integer = layouts.integer(8 * tag.size);
  Datum bits = isAddress
                   ? emit.load(emit.displace(subject, tag.offset), integer)
                   : emit.slice(subject, tag.offset, integer);
  // The address of a variable is in no niche.
  return bits.asOne(Piece::Kind::Local) || bits.asOne(Piece::Kind::Global)
             ? emit.constant(integer, UINT64_MAX)
             : bits;
}

Datum Translator::makeCase(const MemoryLayout &layout, uint32_t index,
                           Datum payload) {
  const MemoryLayout &expected = *layout.fields[index].layout;
  Datum value = expected.size
                    ? emit.insert(emit.undefined(layout), 0,
                                  payload ? emit.retype(payload, expected)
                                          : emit.undefined(expected))
                    : emit.constant(layout, 0);
  if (!layout.tag.size || layout.tag.otherwise == index)
    return value;
  return emit.insert(
      value, layout.tag.offset,
      emit.constant(layouts.integer(8 * layout.tag.size),
                    layout.tag.first + layout.tagsOfCases[index]));
}

Datum Translator::isCase(Datum tag, const MemoryLayout &layout,
                         uint32_t index) {
  if (std::optional<uint64_t> known = tag.asConstant())
    return emit.constant(layouts.flag, layout.tag.caseOf(*known) == index);
  return emit.act(
      layouts.flag, tag, [of = &layout.tag, index](Invocation call) {
        call.result().write(of->caseOf(call[0].readInteger(of->size)) == index);
      });
}

/// Swift counts the cases that have payloads first.
Datum Translator::numberCase(Datum address, const MemoryLayout &layout) {
  if (!layout.is(LayoutKind::Enum))
    return emit.constant(layouts.integer(32), 0);
  return emit.act(layouts.integer(32), emit.load(address, layout),
                  [&layout](Invocation call) {
                    std::optional<uint32_t> index = call[0].readCase(layout);
                    call.result().write<uint32_t>(
                        !index || index == layout.tag.otherwise
                            ? 0
                            : layout.tagsOfCases[*index] +
                                  layout.tag.otherwise.has_value());
                  });
}

void Translator::translateEnum(const Op &op) {
  const MemoryLayout &layout = enumOf(op);
  if (!emit.isOpen())
    return;
  if (op.is(OpKind::Enum))
    return define(op, makeCase(layout, op.index,
                               op.operands.empty() ? Datum() : operand(op)));
  // A payload is at the start of its enum.
  if (op.is(OpKind::Payload))
    return define(op,
                  op.opcode() == Opcode::UncheckedEnumData
                      ? emit.part(emit.retype(operand(op), layout), op.index)
                      : operand(op));
  Datum value = makeCase(layout, op.index);
  if (!layout.fields[op.index].layout->size)
    emit.store(value, operand(op));
  else if (layout.tag.otherwise != op.index)
    emit.store(tagOf(value, /*isAddress=*/false, layout),
               emit.displace(operand(op), layout.tag.offset));
}

void Translator::selectEnum(const Op &op) {
  const MemoryLayout &layout = enumOf(op);
  Datum tag = tagOf(operand(op), op.opcode() == Opcode::SelectEnumAddr, layout);
  // The last operand is the default, or the case that is left.
  Datum result =
      valueOf(op.operands.empty() ? OpOperand() : op.operands.back());
  for (auto [n, written] : llvm::enumerate(body().casesOf(op)))
    if (n + 2 < op.operands.size())
      result = select(isCase(tag, layout, written.index), operand(op, n + 1),
                      result);
  define(op, result);
}

/// Swift takes the first bytes of a larger value.
Datum Translator::reinterpret(Datum value, const MemoryLayout &layout) {
  const MemoryLayout &from = value.layout();
  auto holdsWord = [](const MemoryLayout &each) {
    return each.size == wordSize &&
           (each.is(LayoutKind::Reference) || each.is(LayoutKind::Metatype));
  };
  // Where a layout is not Swift's, only the same parts have the same bits.
  bool isAlike = from.size == layout.size &&
                 from.counted.size() == layout.counted.size() &&
                 (from.kind == layout.kind || from.numParts() == 1 ||
                  layout.numParts() == 1 ||
                  from.is(LayoutKind::Enum) != layout.is(LayoutKind::Enum)) &&
                 from.isExact == layout.isExact;
  bool isSameFunction = from.size == layout.size && from.type && layout.type &&
                        isFunctionType(context, from.type) &&
                        isFunctionType(context, layout.type);
  if (layout.size > from.size ||
      !((from.isExact && layout.isExact) || isAlike || isSameFunction ||
        holdsWord(from) || holdsWord(layout)))
    return layout.is(LayoutKind::Unknown)
               ? emit.undefined(layout)
               : emit.refuse("cannot reinterpret bits that Swift lays out in "
                             "another way");
  if (from.hasFloat && !layout.hasFloat && !value.asConstant())
    emit.act(layouts.unit, value, [&from](Invocation call) {
      if (call.machine.hasSlope(call[0], from))
        call.machine.note(&Trace::roundedSlope);
    });
  Datum result = emit.slice(value, 0, layout);
  if (!layout.hasFloat || from.hasFloat || result.asConstant())
    return result;
  // The register of an integer has no shadow to speak of.
  return emit.act(layout, result, [size = layout.size](Invocation call) {
    call.result().copyFrom({call[0].bytes}, size);
  });
}
