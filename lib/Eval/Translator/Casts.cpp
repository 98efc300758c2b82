// Checked casts: `as?`, `as!` and `is`.

#include "Translator.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;
using namespace witness::eval;
using BlockKind = MemoryBlock::Kind;

namespace {
class Caster {
public:
  explicit Caster(Translator &translator)
      : specializer(translator.specializer), context(specializer.context),
        layouts(translator.layouts), metatypes(translator.metatypes) {}

  /// Yes if the bits stay as they are, and Unknown if the value decides.
  Verdict decideByTypes(TypeId from, TypeId to);
  /// Initializes `target` with a copy, or leaves it alone.
  bool cast(Machine &machine, Place source, TypeId from, Place target,
            TypeId to, unsigned depth = 0);

private:
  bool isOptional(TypeId type) const {
    return context[type].isNamed(names::optional) &&
           layouts.of(type).fields.size() == 2;
  }
  bool isMetatype(TypeId type) const {
    return layouts.of(type).is(MemoryLayout::Kind::Metatype);
  }
  bool isReference(TypeId type) const {
    return layouts.of(type).is(MemoryLayout::Kind::Reference);
  }
  int countOptionals(TypeId type) const {
    return isOptional(type) ? 1 + countOptionals(context[type][0]) : 0;
  }
  bool isRigid(TypeId type, TypeId other);
  Verdict isInstanceOf(TypeId type, TypeId metatype);
  bool castToExistential(Machine &machine, Place source, TypeId from,
                         Place target, TypeId to);
  bool holds(Machine &machine, Verdict verdict, TypeId from, TypeId to);

  Specializer &specializer;
  Context &context;
  MemoryLayouts &layouts;
  Metatypes &metatypes;
};
} // namespace

static constexpr uint32_t none = 0, some = 1;

/// Whether a value of the type can be cast to `other` only if they are the
/// same.
bool Caster::isRigid(TypeId type, TypeId other) {
  TypeNode node = context[type];
  if (isOptional(type) || isReference(type) || isMetatype(type) ||
      layouts.of(type).is(MemoryLayout::Kind::Unknown))
    return false;
  // These are converted part by part.
  if (node.is(TypeKind::Tuple))
    return !context[other].is(TypeKind::Tuple) ||
           context[other].numChildren != node.numChildren;
  if (isFunctionType(context, type))
    return !isFunctionType(context, other);
  StringRef name = node.is(TypeKind::Named) ? context[node.name()] : "";
  return name != "AnyHashable" &&
         !(llvm::is_contained({"Array", "Dictionary", "Set"}, name) &&
           context[other].isNamed(node.name()));
}

Verdict Caster::decideByTypes(TypeId from, TypeId to) {
  return from == to                               ? Verdict::Yes
         : isRigid(from, to) && isRigid(to, from) ? Verdict::No
                                                  : Verdict::Unknown;
}

/// Whether `type.self` is a value of the metatype. `any P.Type` has the types
/// that conform, and `(any P).Type` only `any P`.
Verdict Caster::isInstanceOf(TypeId type, TypeId metatype) {
  TypeId goal = instanceTypeOf(context, metatype);
  if (!type || !goal)
    return Verdict::Unknown;
  bool isExistential = false;
  for (; context[metatype].is(TypeKind::Modified);
       metatype = context[metatype][0])
    isExistential |= context[metatype].is(Modifier::Any);
  auto isNamed = [&](StringRef name) {
    return context[goal].isNamed(context.getName(name));
  };
  // An existential type conforms to nothing, but `any Error` does to `Error`.
  if (isExistential && isReference(type) && !specializer.isClass(type))
    return isNamed("Any")     ? Verdict::Yes
           : isNamed("Error") ? Verdict::Unknown
                              : Verdict::No;
  if (isExistential || specializer.isClass(goal))
    return specializer.conforms(type, goal);
  if (type == goal)
    return Verdict::Yes;
  // Old compilers write no `any`.
  return isReference(goal) && !context[goal].is(Modifier::Any)
             ? Verdict::Unknown
             : Verdict::No;
}

bool Caster::holds(Machine &machine, Verdict verdict, TypeId from, TypeId to) {
  if (verdict == Verdict::Unknown)
    machine.refuse("cannot tell whether '" + spell(context, from) +
                   "' can be cast to '" + spell(context, to) + "'");
  return verdict == Verdict::Yes;
}

bool Caster::castToExistential(Machine &machine, Place source, TypeId from,
                               Place target, TypeId to) {
  bool isObject = specializer.isClass(from);
  TypeId bound = context[to].is(Modifier::Any) ? context[to][0] : to;
  // Swift would wrap any other value in an object.
  bool isWrapped = !isObject && context[bound].isNamed(names::anyObject);
  if (!holds(machine,
             isWrapped ? Verdict::Unknown : specializer.conforms(from, to),
             from, to))
    return false;
  const MemoryLayout &layout = layouts.of(from);
  machine.retain(source, layout);
  if (isObject && !context[bound].isNamed(context.getName("Error"))) {
    target.write(source.read());
    return true;
  }
  target.write(machine.allocateCopy(BlockKind::Existential, source, layout));
  return true;
}

bool Caster::cast(Machine &machine, Place source, TypeId from, Place target,
                  TypeId to, unsigned depth) {
  const MemoryLayout &given = layouts.of(from), &wanted = layouts.of(to);
  if (depth > limits::valueDepth || given.is(MemoryLayout::Kind::Unknown) ||
      wanted.is(MemoryLayout::Kind::Unknown))
    return holds(machine, Verdict::Unknown, from, to);
  if (Verdict verdict = decideByTypes(from, to); verdict != Verdict::Unknown) {
    if (verdict == Verdict::Yes) {
      target.copyFrom(source, wanted.size);
      machine.retain(target, wanted);
    }
    return verdict == Verdict::Yes;
  }
  auto retry = [&](Place place, TypeId inner, TypeId goal) {
    return cast(machine, place, inner, target, goal, depth + 1);
  };

  // An existential is cast as what it holds, and an object as its own class.
  if (isReference(from)) {
    MemoryBlock *block = machine.objectAt(source.read());
    // A key path is a box, which does not know its class.
    if (block && block->kind == BlockKind::Box)
      return holds(machine, Verdict::Unknown, from, to);
    TypeId actual = machine.dynamicTypeOf(source.read());
    if (!actual)
      return false;
    if (block->kind == BlockKind::Existential)
      return retry(block->place, actual, to);
    if (!specializer.isClass(actual))
      return holds(machine, Verdict::Unknown, from, to);
    if (actual != from)
      return retry(source, actual, to);
  }
  bool isNil = isOptional(from) && source.readCase(given) == none;
  if (isOptional(to)) {
    // The innermost levels of the two correspond.
    int excess = countOptionals(from) - countOptionals(to);
    if (excess > 0 && !isNil)
      return retry(source, context[from][0], to);
    bool givesNil = isNil && excess >= 0;
    if (givesNil)
      std::memset(target.bytes, 0, wanted.size);
    else if (!retry(source, excess < 0 ? from : context[from][0],
                    context[to][0]))
      return false;
    target.writeCase(wanted, givesNil ? none : some);
    return true;
  }
  if (isReference(to) && !specializer.isClass(to) &&
      (!isOptional(from) || specializer.conforms(from, to) == Verdict::Yes))
    return castToExistential(machine, source, from, target, to);
  if (isOptional(from))
    return !isNil && retry(source, context[from][0], to);

  Verdict verdict = Verdict::No;
  if (isMetatype(from) && isMetatype(to)) {
    verdict = isInstanceOf(metatypes.typeOf(source.read()), to);
  } else if (isReference(from) && isReference(to)) {
    verdict = specializer.conforms(from, to);
  } else if (llvm::any_of(std::array{from, to}, [&](TypeId type) {
               return !isReference(type) && !isMetatype(type) &&
                      !isRigid(type, type == from ? to : from);
             })) {
    verdict = Verdict::Unknown;
  }
  if (!holds(machine, verdict, from, to))
    return false;
  target.write(source.read());
  machine.retain(target, wanted);
  return true;
}

std::pair<Datum, Datum> Translator::cast(Datum source, TypeId from, TypeId to,
                                         bool isExact) {
  Datum result = emit.undefined(layouts.of(to));
  if (!emit.isOpen())
    return {result, result};
  bool needsSelf = hasDynamicSelf(context, from) || hasDynamicSelf(context, to);
  if (Verdict verdict = Caster(*this).decideByTypes(from, to);
      verdict != Verdict::Unknown && !isExact && !needsSelf) {
    if (verdict == Verdict::Yes)
      emit.retain(result = source);
    return {result, emit.constant(layouts.flag, verdict == Verdict::Yes)};
  }
  const MemoryLayout &both =
      layouts.recordOf({&result.layout(), &layouts.flag});
  Datum outcome = emit.act(
      both,
      {source, needsSelf ? dynamicSelf() : emit.constant(layouts.metatype, 0)},
      [=, this, flag = both.part(1).offset](Invocation call) {
        Machine &machine = call.machine;
        TypeId self = metatypes.typeOf(call.word(1)),
               given = replaceDynamicSelf(context, from, self),
               wanted = replaceDynamicSelf(context, to, self);
        bool mayFit =
            !isExact || (specializer.isClass(wanted)
                             ? machine.dynamicTypeOf(call.word(0)) == wanted
                             : metatypes.typeOf(call.word(0)) ==
                                   instanceTypeOf(context, wanted));
        (call.result() + flag)
            .write(mayFit && Caster(*this).cast(machine, call[0], given,
                                                call.result(), wanted));
      });
  return {emit.part(outcome, 0), emit.part(outcome, 1)};
}

void Translator::translateCast(const Op &op) {
  PhraseView phrase = body().phraseOf(op);
  bool isAddress = op.opcode() == Opcode::CheckedCastAddrBr ||
                   op.opcode() == Opcode::UnconditionalCheckedCastAddr;
  // Older compilers write no source type, and SIL types for formal ones.
  SmallVector<TypeId, 2> written;
  for (auto [kind, operand] : llvm::zip(phrase.shape.kinds, phrase.operands))
    if (kind == OperandKind::FormalType || kind == OperandKind::Type) {
      TypeId type = body().resolve(TypeId(operand));
      bool isSelf = type && context[type].is(Modifier::DynamicSelf);
      written.push_back(isSelf ? type : rules.objectTypeOf(type));
    }
  TypeId from = written.size() > 1 ? written[0]
                                   : rules.objectTypeOf(op.operand(0).type),
         to = written.empty() ? TypeId() : written.back();
  Datum source = isAddress ? emit.load(operand(op), layouts.of(from))
                           : emit.retype(operand(op), layouts.of(from));
  auto [result, succeeds] = cast(source, from, to, op.has(Flag::Exact));
  if (!emit.isOpen())
    return;

  Datum target = isAddress ? operand(op, 1) : Datum();
  bool keepsSource = op.has(Flag::CopyOnSuccess, Flag::Copy);
  auto finish = [=, this] {
    if (isAddress)
      emit.store(result, target);
    if (!keepsSource)
      emit.release(source);
  };
  if (!op.info().isTerminator()) {
    emit.trapIf(
        computeInteger(Builtin::Xor, succeeds, emit.constant(layouts.flag, 1)),
        "a value cannot be cast to '" + spell(context, to) + "'");
    finish();
    return define(op, result);
  }
  bool isDecided = succeeds.asConstant().has_value();
  emit.branch(
      succeeds,
      [=, next = edge(0, isDecided)] {
        finish();
        next(result);
      },
      [=, this, next = edge(1, isDecided), isTaken = op.has(Flag::TakeAlways)] {
        if (isTaken)
          emit.release(source);
        next(source);
      });
}
